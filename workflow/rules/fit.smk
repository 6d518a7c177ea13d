rule compile_kernels:
    """Fill Numba's cache once, so that the fits do not all compile at the same time."""
    output:
        touch("results/fits/.compiled"),
    log:
        "results/logs/compile_kernels.log",
    priority: 1
    conda:
        ENVIRONMENT
    params:
        code=code_hash("fitting"),
    shell:
        "run_job fit.load_kernels &> {log}"


rule fit:
    input:
        data=rules.generate.output,
        compiled=ancient(rules.compile_kernels.output),
    output:
        "results/fits/{method}/{dataset}.jsonl",
    log:
        "results/logs/fit/{method}/{dataset}.log",
    wildcard_constraints:
        method=one_of(plan.direct_methods),
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda wildcards: plan.method_settings[wildcards.method]),
    shell:
        "run_job fit.fit --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --method {wildcards.method} --data {input.data} --output {output} &> {log}"
