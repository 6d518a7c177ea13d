# Snakemake applies this under every other profile too, so it holds no cluster settings.
cores: all
scheduler: greedy # The default scheduler takes longer than these jobs do.
keep-going: true
rerun-incomplete: true
nolock: true # workflow/rules/common.smk holds a lock that a killed run gives up.
quiet: [rules, host]
show-failed-logs: true
