# Snakemake checks no job behind an `ancient` input whose own job must rerun, so that run would end
# with stale results. A missing marker is made only for the jobs that need it.
KERNELS, INTEGRATOR = "results/fits/.kernels", "results/odebench/.integrator"
forget_if_changed([KERNELS, INTEGRATOR], code_hash("lawsmith.GINNLP"))


rule compile_kernels:
    """Fill Numba's cache once, so that the fits do not all compile at the same time."""
    output:
        touch(KERNELS),
    log:
        "results/logs/compile_kernels.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **needs(lambda wildcards: Work(seconds_each=90)),
    shell:
        "run_job fit.load_kernels --minutes {resources.runtime} &> {log}"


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
    group:
        method_group
    resources:
        **needs(method_work),
    shell:
        "run_job fit.fit --settings {params.settings:q} --dataset {wildcards.dataset}"
        " --method {wildcards.method} --data {input.data} --output {output}"
        " --minutes {resources.runtime} --gpus {resources.gpu} &> {log}"
