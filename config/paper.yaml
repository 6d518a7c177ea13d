# The paper's protocol in full, on top of config.yaml: ./run --configfile config/paper.yaml
trials: 5
