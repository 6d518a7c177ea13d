rule generate:
    output:
        "results/data/{dataset}.npz",
    log:
        "results/logs/generate/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.data_settings_for(wildcards.dataset)),
    shell:
        "run_job generate.generate --settings {params.settings:q}"
        " --dataset {wildcards.dataset} --output {output} &> {log}"
