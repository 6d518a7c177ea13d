# Users' own tables, from the sample sheet.
rule search_table:
    input:
        table=lambda wildcards: plan.sample(wildcards.dataset)["file"],
        compiled=ancient(rules.compile_kernels.output),
    output:
        r"results/tables/{dataset}/searches/{part,\d+}/search.json",
    log:
        "results/logs/search_table/{dataset}/{part}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.fit_settings_for(wildcards.dataset)),
        content=sample_content,
    threads: table_threads
    resources:
        **needs(table_work),
    shell:
        "run_job samples.fit --settings {params.settings:q} --outputs {output} --part {wildcards.part}"
        " --threads {threads} --minutes {resources.runtime} &> {log}"


rule fit_table:
    input:
        table=lambda wildcards: plan.sample(wildcards.dataset)["file"],
        searches=table_searches,
        compiled=ancient(rules.compile_kernels.output),
    output:
        model="results/tables/{dataset}/model.json",
        report="results/tables/{dataset}/report.html",
    log:
        "results/logs/fit_table/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.fit_settings_for(wildcards.dataset)),
        content=sample_content,
    threads: table_threads
    resources:
        **needs(table_work),
    shell:
        "run_job samples.fit --settings {params.settings:q} --outputs {output}"
        " --inputs {input.searches} --threads {threads} --minutes {resources.runtime} &> {log}"


rule check_table:
    input:
        rules.fit_table.output.model,
    output:
        "results/tables/{dataset}/check.csv",
    log:
        "results/logs/check_table/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(
            lambda wildcards: {"sample": plan.sample(wildcards.dataset), **plan.check_settings}
        ),
    resources:
        **needs(table_work),
    shell:
        "run_job samples.check --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --fits {input} --output {output}"
        " --minutes {resources.runtime} &> {log}"


rule tables:
    localrule: True
    input:
        expand(rules.check_table.output, dataset=plan.samples),
    output:
        table="results/tables/summary.csv",
        headline="results/tables/headline.txt",
    log:
        "results/logs/tables.log",
    conda:
        ENVIRONMENT
    shell:
        "run_job samples.summarise --inputs {input}"
        " --summary {output.table} --headline {output.headline} &> {log}"
