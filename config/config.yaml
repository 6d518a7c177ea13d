# The default run. config/README.md explains each key.
datasets: [feynman]
methods: [ginnlp, ensemble]
samples: null # A sample sheet of your own tables.

source: generated
pmlb_cache: resources/pmlb
pmlb_url: https://github.com/EpistasisLab/pmlb/raw/master/datasets
rows: 10000
noise: [0, 0.001, 0.01, 0.1]
trials: 1
irrelevant_inputs: 0
seed: 0
check_seconds: 10
experiments: {}
srbench_results: null
reference_data: resources/reference # Public tables, for the scoreboard.

# Where jobs go under a profile such as profiles/slurm. null leaves the choice to the cluster.
cluster:
  account: null
  partition: null
  gpu_partition: gpu
gpu: auto # On a cluster, the methods that gain from a GPU ask for one. Or: all, none.
job_minutes: null # In place of each job's estimated time limit.

dynamics: # For the suite odebench.
  methods: [lawsmith] # Also pysindy and pysindy_weak.
  noise: [0, 0.01, 0.05]

pursuit:
  tables: [diabetes, feynman_I_6_2, feynman_I_10_7, feynman_I_12_11]
  files: {}
  black_boxes: [mlp, svr]
  splits: 1
  parameters: {}
  lime: false
  linear_functions: 20

method_settings:
  ginnlp:
    estimator: GINNLP
  ensemble:
    estimator: Ensemble
    noise: [0] # Under noise it takes several times longer.
  ensemble_units:
    estimator: Ensemble
    parameters: { units: true } # Each law's own, where its suite has them.
    noise: [0]
  ginnlp_adam:
    estimator: GINNLP
    parameters: { solver: adam }
  ensemble_adam:
    estimator: Ensemble
    first: ginnlp_adam
    parameters: { gate: exponents }
    noise: [0]
  nested:
    estimator: NestedGINN
  pursuit:
    estimator: SymbolicPursuit
    black_box: mlp
    noise: [0]
  operon:
    estimator: OperonRegressor
    parameters: { time_limit: 10 }
  gplearn:
    estimator: GplearnRegressor
    parameters: { time_limit: 10 }
