rule check:
    input:
        data=rules.generate.output,
        fits="results/fits/{method}/{dataset}.jsonl",
    output:
        "results/checks/{method}/{dataset}.csv",
    log:
        "results/logs/check/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.check_settings_for(wildcards.method)),
    group:
        method_group
    resources:
        **needs(check_work),
    shell:
        "run_job check.check --settings {params.settings:q}"
        " --data {input.data} --fits {input.fits} --output {output}"
        " --minutes {resources.runtime} &> {log}"
