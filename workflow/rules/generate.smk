rule generate:
    output:
        "results/data/{dataset}.npz",
    log:
        "results/logs/generate/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(plan.data_settings),
    shell:
        "run_job generate.generate --settings {params.settings:q}"
        " --dataset {wildcards.dataset} --output {output} &> {log}"
