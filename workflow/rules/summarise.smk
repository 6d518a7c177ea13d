rule dataset:
    """Everything about one dataset."""
    localrule: True
    input:
        checks=expand(rules.check.output, method=plan.method_settings, allow_missing=True),
        fits=expand(rules.fit.output, method=plan.method_settings, allow_missing=True),
    output:
        "results/datasets/{dataset}.csv",
    log:
        "results/logs/dataset/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        lost=lost_files,
    shell:
        "run_job files.join_tables --inputs {input.checks} --output {output} &> {log}"


rule summarise:
    localrule: True
    input:
        expand(rules.dataset.output, dataset=plan.datasets),
    output:
        table="results/summary.csv",
        headline="results/headline.txt",
    log:
        "results/logs/summarise.log",
    conda:
        ENVIRONMENT
    shell:
        "run_job summarise.summarise --inputs {input}"
        " --summary {output.table} --headline {output.headline} &> {log}"
