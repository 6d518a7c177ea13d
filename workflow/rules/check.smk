rule check:
    input:
        data=rules.generate.output,
        fits="results/fits/{method}/{dataset}.jsonl",
    output:
        "results/checks/{method}/{dataset}.csv",
    log:
        "results/logs/check/{method}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(plan.check_settings),
        code=code_hash("benchmark"),
    shell:
        "run_job check.check --settings {params.settings:q}"
        " --data {input.data} --fits {input.fits} --output {output} &> {log}"
