# Every figure of docs/results.md.
from lawsmith.research.pipeline.scoreboard import benchmarks_of, lacking

BENCHMARKS = benchmarks_of(ROOT / "docs/results.md")
FOLDERS = {"DATA": config["reference_data"], "PMLB": plan.pmlb["cache"]}


rule measure:
    input:
        ancient(rules.compile_integrator.output),
    output:
        "results/scoreboard/parts/{benchmark}.md",
    log:
        "results/logs/scoreboard/{benchmark}.log",
    wildcard_constraints:
        benchmark=one_of(BENCHMARKS),
    conda:
        ENVIRONMENT
    params:
        settings=as_json(
            lambda w: {"root": str(ROOT), "command": BENCHMARKS[w.benchmark], "folders": FOLDERS}
        ),
        measured=measured_code,
        lacking=lambda wildcards: lacking(BENCHMARKS[wildcards.benchmark], FOLDERS),
    # Whole commands are timed by the clock, so nothing runs beside them.
    threads: lambda wildcards: workflow.cores if wildcards.benchmark == "release" else 1
    resources:
        **needs(lambda wildcards: Work(seconds_each=3600, uses_torch=False, extra_mb=2000)),
    shell:
        "run_job scoreboard.measure --settings {params.settings:q} --output {output}"
        " --minutes {resources.runtime} &> {log}"


rule scoreboard:
    localrule: True
    input:
        parts=expand(rules.measure.output, benchmark=BENCHMARKS),
        page=ROOT / "docs/results.md",
    output:
        "results/scoreboard/results.md",
    log:
        "results/logs/scoreboard.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json({"root": str(ROOT)}),
    shell:
        "run_job scoreboard.assemble --settings {params.settings:q} --inputs {input.parts}"
        " --output {output} 2>&1 | tee {log}"
