# The Symbolic Pursuit study. Its black boxes are trained and pursued by pursuit.smk.
rule split_table:
    input:
        lambda wildcards: plan.study.source_of(wildcards.dataset).get("path", []),
        lambda wildcards: downloaded(plan.study.source_of(wildcards.dataset).get("pmlb")),
    output:
        "results/pursuit/data/{dataset}.npz",
    log:
        "results/pursuit/logs/split_table/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.study.split_settings(wildcards.dataset)),
        content=study_content,
    resources:
        **needs(small_work),
    shell:
        "run_job study.split --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --output {output}"
        " --minutes {resources.runtime} &> {log}"


rule score_pursuit:
    input:
        data=rules.split_table.output,
        black_boxes="results/pursuit/black_boxes/{method}/{dataset}.pickle",
        queries="results/pursuit/mixup/{method}/{dataset}.npz",
        fits="results/pursuit/fits/{method}/{dataset}.jsonl",
    output:
        scores="results/pursuit/scores/{method}/{dataset}.csv",
        importances="results/pursuit/importances/{method}/{dataset}.csv",
    log:
        "results/pursuit/logs/score/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json({"lime": plan.study.lime}),
    resources:
        **needs(lambda wildcards: Work(plan.study.splits, 5, uses_torch=True)),
    shell:
        "run_job study.score --settings {params.settings:q} --data {input.data}"
        " --black-boxes {input.black_boxes} --queries {input.queries} --fits {input.fits}"
        " --outputs {output}"
        " --minutes {resources.runtime} &> {log}"


rule summarise_pursuit:
    localrule: True
    input:
        scores=for_each_black_box(rules.score_pursuit.output.scores),
        importances=for_each_black_box(rules.score_pursuit.output.importances),
    output:
        table="results/pursuit/summary.csv",
        importances="results/pursuit/importances.csv",
        headline="results/pursuit/headline.txt",
    log:
        "results/pursuit/logs/summarise.log",
    conda:
        ENVIRONMENT
    shell:
        "(run_job study.summarise --inputs {input.scores} --summary {output.table}"
        " --headline {output.headline};"
        " run_job files.join_tables --inputs {input.importances} --output {output.importances})"
        " &> {log}"


rule linear_functions:
    output:
        "results/pursuit/linear_functions.csv",
    log:
        "results/pursuit/logs/linear_functions.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(plan.study.linear_settings),
    resources:
        **needs(lambda wildcards: Work(plan.study.linear_settings["count"])),
    shell:
        "run_job study.linear_functions --settings {params.settings:q} --output {output}"
        " --minutes {resources.runtime} &> {log}"


rule loss_surface:
    output:
        "results/pursuit/loss_surface.csv",
    log:
        "results/pursuit/logs/loss_surface.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(lambda wildcards: Work(seconds_each=60)),
    shell:
        "run_job study.losses --output {output}"
        " --minutes {resources.runtime} &> {log}"
