# What the jobs import, at the versions of constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - filelock==4.7.0
      - gplearn==0.4.3
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - lime==0.2.0.1
      - matplotlib==3.11.2
      - mpmath==1.3.0
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pint==0.25.3
      - pyarrow==27.0.0
      - pyoperon==0.6.2
      - pysindy==2.1.0
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - sympy==1.14.0
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - typer==0.29.5
