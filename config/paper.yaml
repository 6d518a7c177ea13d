# The paper's protocol in full, on top of config.yaml. The peers need an extra:
#   .venv/bin/pip install -e '.[peers]'
#   ./run --configfile config/paper.yaml
methods: [ginnlp, ensemble, pursuit, operon, gplearn]
trials: 5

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
  # The peers get 30 seconds, which is more than the ensemble's budget of work comes to.
  operon:
    parameters: { time_limit: 30 }
  gplearn:
    parameters: { time_limit: 30 }
