# The paper's protocol in full, on top of config.yaml. The peers need an extra:
#   .venv/bin/pip install -e '.[peers]'
#   ./run --configfile config/paper.yaml
methods: [ginnlp, ensemble, operon, gplearn]
trials: 5

method_settings:
  ensemble:
    noise: [0, 0.001, 0.01, 0.1]
  # The peers get 30 seconds, which is more than the ensemble's budget of work comes to.
  operon:
    parameters: { time_limit: 30 }
  gplearn:
    parameters: { time_limit: 30 }
