from snakemake.utils import min_version

min_version("9.0")


configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/generate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/pursuit.smk"
include: "workflow/rules/check.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/study.smk"


rule all:
    default_target: True
    localrule: True
    input:
        headlines=[rules.summarise_pursuit.output.headline] * bool(STUDY)
        + [rules.summarise.output.headline],
        figures=[*rules.figures.output, *STUDY],
    log:
        "results/logs/all.log",
    conda:
        ENVIRONMENT
    shell:
        "(for table in {input.headlines}; do echo; cat $table; done; echo;"
        ' echo "Results are in $PWD/results: summary.csv, datasets/, fits/, figures/") | tee {log}'
