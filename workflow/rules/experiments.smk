# Figures 6 and 12. A job makes its own rows, fits and checks them, for every value and trial.
rule experiment:
    input:
        ancient(rules.compile_kernels.output),
        pmlb_rows,
    output:
        "results/experiments/{experiment}/{method}/{dataset}.csv",
    log:
        "results/logs/experiment/{experiment}/{method}/{dataset}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),
        method=r"[\w-]+",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda w: plan.experiment_settings(w.experiment, w.method)),
    resources:
        **needs(lambda w: plan.experiment_work(w.experiment, w.method)),
    shell:
        "run_job experiment.experiment --settings {params.settings:q}"
        " --experiment {wildcards.experiment} --dataset {wildcards.dataset}"
        " --method {wildcards.method} --output {output}"
        " --minutes {resources.runtime} --gpus {resources.gpu} &> {log}"


rule summarise_experiment:
    localrule: True
    input:
        lambda wildcards: expand(
            rules.experiment.output,
            experiment=wildcards.experiment,
            method=plan.experiments[wildcards.experiment]["methods"],
            dataset=plan.laurent_datasets,
        ),
    output:
        "results/experiments/{experiment}.csv",
    log:
        "results/logs/experiment/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),
    conda:
        ENVIRONMENT
    shell:
        "run_job files.join_tables --inputs {input} --output {output} &> {log}"
