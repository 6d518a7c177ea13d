from itertools import product

import numpy as np
import pytest

X = np.array([0.7, 1.9, 2.4, 3.85, 4.1, 5.6, 7.3, 8.05, 9.9])
BODY = np.column_stack([X, (3 * X**2 + 1).round(4)])
STATISTICS = {
    "Somme": np.sum,
    "Moyenne": np.mean,
    "Médiane": np.median,
    "Écart type": lambda column: np.std(column, ddof=1),
    "分散": np.var,
    "Fehler": lambda column: np.std(column, ddof=1) / np.sqrt(len(column)),
}


def summary(name, body=BODY, digits=12):
    return [name, *(round(float(STATISTICS[name](column)), digits) for column in body.T)]


def labelled(body=BODY):
    return [["id", "x", "y"], *([f"run {k}", *row] for k, row in enumerate(body.tolist()))]


@pytest.mark.parametrize("digits", [2, 12])
@pytest.mark.parametrize("name", sorted(set(STATISTICS) - {"Médiane"}))
def test_a_labelled_statistic_is_left_out_in_any_language(read, name, digits):
    selection = read([*labelled(), summary(name, digits=digits)])
    assert list(selection.y) == list(BODY[:, 1])
    assert "statistics of the other rows: line 11" in selection.notes[0]


NAMES = ["Ada", "Bo", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal", "Ivy"]
NAMED = [["id", "x", "y"], *([name, *row] for name, row in zip(NAMES, BODY.tolist(), strict=True))]
BARE = [["x", "y"], *BODY.tolist()]
EXTREMES = [["kleinster", *BODY[0]], ["größter", *BODY[-1]]]
TABLES = {
    "a block": [*labelled(), [], *map(summary, STATISTICS), *EXTREMES],
    "extremes alone": [*labelled(), *EXTREMES],
    "extremes first": [*labelled(), *EXTREMES, summary("Moyenne")],
    "one unknown": [*labelled(), summary("Moyenne"), ["Schiefe", 0.21, 0.83]],
    "a count": [*labelled(), ["Anzahl", 9, 9], summary("Somme")],
    "a sum beside a mean": [*labelled(), ["Gesamt", summary("Moyenne")[1], summary("Somme")[2]]],
    "an empty label": [*labelled(), ["", *summary("Moyenne", digits=3)[1:]]],
    "a sum among names": [*NAMED, summary("Somme")],
    "a mean among names": [*NAMED, summary("Moyenne", digits=2)],
    "a block among names": [*NAMED, *EXTREMES, summary("Moyenne"), summary("Écart type")],
    "no label": [*BARE, summary("Somme")[1:]],
    "no labels": [*BARE, summary("Moyenne")[1:], summary("Écart type")[1:]],
    "a gap and no label": [*BARE, [], summary("Écart type", digits=3)[1:]],
    "a label among numbers": [*BARE, ["Summe", summary("Somme")[2]]],
    "a label to the right": [["x", "y", "note"], *BARE[1:], [*summary("Moyenne")[1:], "Mittel"]],
    "at the top": [labelled()[0], summary("Somme"), summary("Moyenne"), *labelled()[1:]],
    "subtotals": [
        *labelled()[:5],
        summary("Somme", BODY[:4]),
        *labelled()[5:],
        summary("Somme", BODY[4:]),
        ["Tout", *summary("Somme")[1:]],
    ],
}


@pytest.mark.parametrize("table", TABLES)
def test_statistics_are_left_out_however_they_are_set_out(read, table):
    assert list(read(TABLES[table]).y) == list(BODY[:, 1])


@pytest.mark.parametrize("name", ["Somme", "Moyenne"])
@pytest.mark.parametrize("rows", [5, 12, 5000])
def test_statistics_of_a_straight_line_are_left_out(read, name, rows):
    body = np.arange(1, rows + 1)[:, None] * [1, 2]
    assert len(read([*labelled(body), summary(name, body)]).y) == rows


def test_a_sum_of_digits_that_the_file_does_not_show_is_left_out(read, rng):
    body = rng.uniform(1, 9, (40, 2))
    assert len(read([*labelled(body.round(2)), summary("Somme", body, 2)]).y) == 40


@pytest.mark.parametrize("law", [lambda x: 2 * x, lambda x: x**3, lambda x: x * x + 1])
@pytest.mark.parametrize(
    "x", [[1, 2, 3], [1, 2, 3, 6], [1, 2, 3, 4, 10], [1, 1, 2, 4, 8, 16], [-2, -1, 1, 2, 0],
          [1, 2, 3, 4, 2.5], [1, 2, 3, 1, 2, 3], [3, 1, 2, 4, 4], [10, 5, 3, 2], [1, 5, 9, 1, 9]],
)  # fmt: skip
def test_a_row_that_equals_a_statistic_by_chance_is_kept(read, x, law):
    body = np.array([[value, law(value)] for value in x])
    assert len(read([["x", "y"], *body.tolist()]).y) == len(read(labelled(body)).y) == len(x)


@pytest.mark.parametrize("label", ["corner", "centre"])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("centres", [1, 3])
def test_the_centre_point_of_a_design_is_kept(read, rng, label, noise, centres):
    for factors in (2, 3):
        points = np.array([*product([10, 30], repeat=factors), *[[20] * factors] * centres])
        y = (points @ [0.37, 1.21, 0.5][:factors] + rng.normal(0, noise, len(points))).round(2)
        labels = ["corner"] * 2**factors + [label] * centres
        rows = [[own, *point, value] for own, point, value in zip(labels, points, y, strict=True)]
        assert list(read([["kind", *"abc"[:factors], "y"], *rows]).y) == list(y)


def test_a_median_that_is_no_repeat_of_a_row_is_left_out(read):
    body = np.column_stack([X, np.sin(X).round(3)])
    assert len(read([*labelled(body), summary("Médiane", body)]).y) == len(X)


def test_a_blank_above_the_sum_is_kept(read):
    assert list(read([*labelled(), ["blank", 0, 0], summary("Somme")]).y) == [*BODY[:, 1], 0]


def test_a_doubtful_row_is_kept_and_named(read):
    notes = read([["x", "y"], *([x, 2 * x] for x in (1, 2, 3, 4, 10))]).notes
    assert "Line 6 equals a statistic" in notes[0]


@pytest.mark.parametrize("seed", range(40))
def test_random_rows_are_all_kept(read, seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(4, 30), rng.integers(1, 6)
    body = rng.uniform(0, rng.choice([1, 5, 100]), (rows, columns + 1)).round(rng.integers(3))
    labels = [f"s{k}" for k in range(rows - 1)] + [rng.choice(["s99", "control"])]
    table = [[label, *row] for label, row in zip(labels, body.tolist(), strict=True)]
    assert len(read([["id", *"abcde"[:columns], "y"], *table]).y) == rows
