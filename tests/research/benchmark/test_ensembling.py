import pandas as pd

from lawsmith.research.benchmark.ensembling import ensembling_table


def test_the_ensemble_takes_the_first_stage_only_where_it_says_laurent():
    columns = ["dataset", "is_laurent", "srbench", "r2_test"]
    first = [
        ("a", True, True, 1),
        ("b", True, False, 0),
        ("c", False, False, 1),
        ("d", None, False, None),
    ]
    second = [(name, None, name != "a", 0.995) for name in "abcd"]
    summary = pd.concat(
        [
            pd.DataFrame(first, columns=columns).assign(method="first", estimator="GINNLP"),
            pd.DataFrame(second, columns=columns).assign(method="op", estimator="OperonRegressor"),
        ]
    ).assign(noise=0, suite="feynman", trial=0)
    srbench = pd.DataFrame(
        [("AIFeynman", "a", 0.2, 1), ("AIFeynman", "c", 0.6, 0), ("FFX", "b", 1, 1)],
        columns=["algorithm", "dataset", "solved", "accurate"],
    )
    table = ensembling_table(summary, srbench).set_index("secondary").round(1)
    rates = ["laws", "solved_alone", "solved_ensembled", "accurate_ensembled", "paper_solved_alone"]
    assert list(table.loc["op", rates]) == [4, 75, 50, 50, 17.7]
    assert list(table.loc["AI Feynman", rates]) == [3, 26.7, 53.3, 33.3, 54.9]
