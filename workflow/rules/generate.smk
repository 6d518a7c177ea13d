rule download:
    localrule: True
    output:
        touch("results/downloads/{dataset}"),
    log:
        "results/logs/download/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(plan.pmlb),
        lost=lost_download,
    shell:
        "run_job download.download --settings {params.settings:q}"
        " --dataset {wildcards.dataset} &> {log}"


rule generate:
    input:
        pmlb_rows,
    output:
        "results/data/{dataset}.npz",
    log:
        "results/logs/generate/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.data_settings_for(wildcards.dataset)),
    group:
        "tiny"
    resources:
        **needs(small_work),
    shell:
        "run_job generate.generate --settings {params.settings:q}"
        " --dataset {wildcards.dataset} --output {output}"
        " --minutes {resources.runtime} &> {log}"
