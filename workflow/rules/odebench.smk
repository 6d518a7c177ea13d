# Differential equations from time series.
rule compile_integrator:
    input:
        ancient(rules.compile_kernels.output),
    output:
        touch(INTEGRATOR),
    log:
        "results/logs/compile_integrator.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(lambda wildcards: Work(seconds_each=60)),
    shell:
        "run_job rates.load_kernels --minutes {resources.runtime} &> {log}"


rule fit_system:
    input:
        ancient(rules.compile_integrator.output),
    output:
        "results/odebench/scores/{method}/{dataset}.csv",
    log:
        "results/logs/fit_system/{method}/{dataset}.log",
    wildcard_constraints:
        method=one_of(plan.dynamics["methods"]),
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.system_settings(wildcards.dataset)),
    resources:
        **needs(lambda wildcards: Work(len(plan.dynamics["noise"]) * plan.data_settings["trials"], 60)),
    shell:
        "run_job rates.fit --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --method {wildcards.method} --output {output} --minutes {resources.runtime} &> {log}"


rule odebench:
    localrule: True
    input:
        expand(rules.fit_system.output, method=plan.dynamics["methods"], dataset=plan.systems or systems()),
    output:
        table="results/odebench/summary.csv",
        headline="results/odebench/headline.txt",
    log:
        "results/logs/odebench.log",
    conda:
        ENVIRONMENT
    shell:
        "run_job rates.summarise --inputs {input}"
        " --summary {output.table} --headline {output.headline} &> {log}"
