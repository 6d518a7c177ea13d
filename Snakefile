from snakemake.utils import min_version

from lawsmith.cli.workflow import unmet_need

min_version("9.27")
if need := unmet_need():
    raise WorkflowError(need)


configfile: f"{workflow.basedir}/config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/generate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/pursuit.smk"
include: "workflow/rules/check.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/samples.smk"
include: "workflow/rules/odebench.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/scoreboard.smk"
include: "workflow/rules/reruns.smk"


rule all:
    default_target: True
    localrule: True
    input:
        headlines=[rules.summarise_pursuit.output.headline] * bool(plan.study.tables and RUNS_BENCHMARK)
        + [rules.summarise.output.headline] * RUNS_BENCHMARK
        + [rules.odebench.output.headline] * bool(plan.systems)
        + [rules.tables.output.headline] * bool(plan.samples),
        figures=pictures(FIGURES) * RUNS_BENCHMARK,
    log:
        "results/logs/all.log",
    conda:
        ENVIRONMENT
    shell:
        "(for table in {input.headlines}; do echo; cat $table; done; echo;"
        ' echo "Results are in $PWD/results") | tee {log}'
