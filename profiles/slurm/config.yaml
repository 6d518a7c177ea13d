# The account and partitions are set under `cluster` in config/config.yaml.
executor: slurm
jobs: 200
local-cores: 2
retries: 2 # Each doubles a job's time and memory.
latency-wait: 60
