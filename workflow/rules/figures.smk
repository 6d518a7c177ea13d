# Each figure of this config, with the tables that it is drawn from.
SUMMARY = [str(rules.summarise.output.table)]
TABLE_4 = "table_4_ensembles"
FIGURES = {
    "figure_4_solution_rate": SUMMARY,
    "figure_5a_noise": SUMMARY,
    "figure_5b_complexity": SUMMARY,
    "figure_7_solution_rate": SUMMARY,
    "figure_8_accuracy": SUMMARY,
    "figure_9_search_space": [],
    "figure_10_confusion": SUMMARY,
    "figure_11_noisy_accuracy": SUMMARY,
    "solution_rate_by_time": SUMMARY,
    TABLE_4: SUMMARY,
}
EXPERIMENT_FIGURES = {
    "irrelevant_inputs": "figure_6a_irrelevant_inputs",
    "train_rows": "figure_6b_train_rows",
    "epochs": "figure_12a_epochs",
    "n_instances": "figure_12b_instances",
}
FIGURES |= {EXPERIMENT_FIGURES[e]: [f"results/experiments/{e}.csv"] for e in plan.experiments}
STUDY_FIGURES = {
    "pursuit_figure_1_importances": [str(rules.summarise_pursuit.output.importances)],
    "pursuit_figure_2_loss_surface": [*map(str, rules.loss_surface.output)],
    "pursuit_fidelity": [str(rules.summarise_pursuit.output.table)],
    "pursuit_linear_functions": [*map(str, rules.linear_functions.output)],
}
# Until the study is summed up, these two are drawn from the parts that it has.
STUDY_PARTS = {
    "pursuit_figure_1_importances": for_each_black_box(rules.score_pursuit.output.importances),
    "pursuit_fidelity": for_each_black_box(rules.score_pursuit.output.scores),
}
if not plan.study.tables:
    STUDY_FIGURES = STUDY_PARTS = {}
FIGURES |= STUDY_FIGURES


rule figure:
    localrule: True
    input:
        lambda wildcards: FIGURES[wildcards.figure],
        lambda wildcards: (wildcards.figure == TABLE_4 and plan.srbench_results) or [],
    output:
        report(
            "results/figures/{figure}.png",
            caption="../report/figure.rst",
            category=lambda w: "Symbolic Pursuit" if w.figure in STUDY_FIGURES else "GINN-LP",
            labels={"figure": "{figure}"},
        ),
        "results/figures/{figure}.pdf",
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    conda:
        ENVIRONMENT
    params:
        settings=as_json(lambda w: {"inputs": FIGURES[w.figure]} | plan.figure_settings),
    shell:
        "run_job draw.draw --settings {params.settings:q} --outputs {output} &> {log}"


rule figures:
    """Redraw from the results that exist. Only a folder with none is fitted first."""
    localrule: True
    input:
        [] if Path("results/fits").exists() else pictures(FIGURES),
    log:
        "results/logs/figures.log",
    conda:
        ENVIRONMENT
    params:
        settings=as_json(
            {
                "figures": FIGURES,
                "parts": STUDY_PARTS,
                "expected": plan.expected(),
                **plan.figure_settings,
            }
        ),
    shell:
        "run_job draw.redraw --settings {params.settings:q} 2>&1 | tee {log}"


rule pursuit:
    """The study alone."""
    localrule: True
    input:
        pictures(STUDY_FIGURES),
