channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e ../.. # Snakemake builds the environment two folders down, in .snakemake/conda.
