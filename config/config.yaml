# The default run. config/README.md explains each key.
datasets: [feynman]
methods: [ginnlp]

source: generated
pmlb_cache: resources/pmlb
rows: 10000
noise: [0, 0.001, 0.01, 0.1]
trials: 1
irrelevant_inputs: 0
seed: 0
check_seconds: 10

method_settings:
  ginnlp:
    estimator: GINNLP
