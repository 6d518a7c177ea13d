# Every figure and table of the papers, on top of config.yaml, sized for a laptop:
#   ./run --configfile config/paper.yaml
# docs/paper.md says which keys to raise for the paper's full protocol.
methods: [ginnlp, ginnlp_adam, ensemble, ensemble_adam, nested, operon, gplearn]
trials: 1

# Figures 6a, 6b, 12a and 12b, on the Laurent laws among the datasets.
experiments:
  irrelevant_inputs: { values: [0, 1, 2], methods: [ginnlp, ginnlp_adam, operon] }
  train_rows: { values: [10, 100, 1000, 7500], methods: [ginnlp, ginnlp_adam, operon] }
  epochs: { values: [50, 100, 250, 500, 1000], methods: [ginnlp_adam] }
  n_instances: { values: [1, 2, 3, 4, 5], methods: [ginnlp, ginnlp_adam] }
# For Table 4's other secondaries, name SRBench's results for each dataset:
# srbench_results: srbench_feynman.csv

pursuit:
  # The UCI tables need files. Only `wine` can be added to `tables` instead, as a download.
  # files:
  #   wine: { path: winequality-red.csv, target: quality }
  #   yacht: { path: yacht.csv, target: residuary_resistance }
  #   energy: { path: energy_efficiency.csv, target: heating_load, ignore: [cooling_load] }
  #   concrete: { path: concrete.csv, target: strength }
  black_boxes: [mlp, svr, torch_mlp]
  splits: 5
  lime: true
  linear_functions: 100

# A peer uses all the time that it is given, so these limits set much of the cost.
# Under noise the figures show SRBench's published results for the peers.
method_settings:
  nested:
    noise: [0]
  operon:
    parameters: { time_limit: 2 }
    noise: [0]
  gplearn:
    parameters: { time_limit: 3 }
    noise: [0]
