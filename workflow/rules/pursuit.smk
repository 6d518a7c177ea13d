# These three rules serve both the per-dataset method, under results/, and the study of black
# boxes, under results/pursuit/. In the study, `method` is the kind of black box.
wildcard_constraints:
    place="results(/pursuit)?",


rule train_black_box:
    input:
        "{place}/data/{dataset}.npz",
    output:
        "{place}/black_boxes/{method}/{dataset}.pickle",
    log:
        "{place}/logs/train_black_box/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=pursuit_settings("train"),
    group:
        method_group
    resources:
        **needs(method_work),
    shell:
        "run_job explain.train --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --data {input} --output {output}"
        " --minutes {resources.runtime} --gpus {resources.gpu} &> {log}"


rule mixup:
    input:
        data="{place}/data/{dataset}.npz",
        black_boxes=rules.train_black_box.output,
    output:
        "{place}/mixup/{method}/{dataset}.npz",
    log:
        "{place}/logs/mixup/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=pursuit_settings("mix"),
    group:
        method_group
    resources:
        **needs(method_work),
    shell:
        "run_job explain.mix --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --data {input.data} --black-boxes {input.black_boxes} --output {output}"
        " --minutes {resources.runtime} &> {log}"


rule pursue:
    input:
        rules.mixup.output,
    output:
        "{place}/fits/{method}/{dataset}.jsonl",
    log:
        "{place}/logs/fit/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=pursuit_settings("pursue"),
    group:
        method_group
    resources:
        **needs(method_work),
    shell:
        "run_job explain.pursue --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --method {wildcards.method} --data {input} --output {output}"
        " --minutes {resources.runtime} &> {log}"


ruleorder: fit > pursue
