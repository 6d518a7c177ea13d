from snakemake.utils import min_version

min_version("9.0")


configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/generate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/check.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/figures.smk"


rule all:
    default_target: True
    localrule: True
    input:
        headline=rules.summarise.output.headline,
        figures=rules.figures.output,
    log:
        "results/logs/all.log",
    conda:
        ENVIRONMENT
    shell:
        "(echo; cat {input.headline}; echo; echo \"Results are in $PWD/results:"
        ' summary.csv, datasets/, fits/, figures/") | tee {log}'
