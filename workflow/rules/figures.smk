FIGURES = [
    "figure_4_solution_rate",
    "figure_5a_noise",
    "figure_5b_complexity",
    "figure_7_solution_rate",
    "figure_8_accuracy",
    "figure_10_confusion",
    "solution_rate_by_time",
]


rule figures:
    localrule: True
    input:
        rules.summarise.output.table,
    output:
        expand("results/figures/{figure}.{ending}", figure=FIGURES, ending=["png", "pdf"]),
    log:
        "results/logs/figures.log",
    conda:
        ENVIRONMENT
    params:
        code=code_hash("figures"),
    shell:
        "run_job draw.draw --summary {input} --outputs {output} &> {log}"
