# The paper's protocol in full, on top of config.yaml. The peers need an extra:
#   .venv/bin/pip install -e '.[peers]'
#   ./run --configfile config/paper.yaml
methods: [ginnlp, ginnlp_adam, ensemble, ensemble_adam, nested, pursuit, operon, gplearn]
trials: 5

# Figures 6a, 6b, 12a and 12b, on the Laurent laws among the datasets.
experiments:
  irrelevant_inputs: { values: [0, 1, 2], methods: [ginnlp, ginnlp_adam, operon] }
  train_rows: { values: [10, 100, 1000, 7500], methods: [ginnlp, ginnlp_adam, operon] }
  epochs: { values: [50, 100, 250, 500, 1000], methods: [ginnlp_adam] }
  n_instances: { values: [1, 2, 3, 4, 5], methods: [ginnlp, ginnlp_adam] }
# For Table 4's other secondaries, name SRBench's results for each dataset:
# srbench_results: srbench_feynman.csv

pursuit:
  tables: [wine, diabetes, feynman_I_6_2, feynman_I_10_7, feynman_I_12_11]
  # Wine comes from PMLB unless it has a file here. The other UCI tables need one:
  # files:
  #   yacht: { path: yacht.csv, target: residuary_resistance }
  #   energy: { path: energy_efficiency.csv, target: heating_load, ignore: [cooling_load] }
  #   concrete: { path: concrete.csv, target: strength }
  black_boxes: [mlp, svr, torch_mlp]
  splits: 5
  lime: true
  linear_functions: 100

method_settings:
  ensemble:
    noise: [0, 0.001, 0.01, 0.1]
  nested:
    noise: [0]
  # The peers get 30 seconds, which is more than the ensemble's budget of work comes to.
  operon:
    parameters: { time_limit: 30 }
  gplearn:
    parameters: { time_limit: 30 }
