import pytest


def column(read, cells, separator=";", **options):
    return read([["x", "y"], *enumerate(cells)], separator=separator, **options)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5 %", "20\u00a0%", "-0,25%", "0"], [0.015, 0.2, -0.0025, 0]),
        (["1.125%", "2.250 %", "3.5%"], [0.01125, 0.0225, 0.035]),
        (["1,125%", "2,250%", "7,375%"], [0.01125, 0.0225, 0.07375]),
        (["2‰", "5 ‰", "9‰"], [0.002, 0.005, 0.009]),
        (["$1.50", "-$2.25", "$-3", "($4.10)", "$ 1,200.00", "7"], [1.5, -2.25, -3, -4.1, 1200, 7]),
        (["$1,500", "$900", "$12,250"], [1500, 900, 12250]),
        (["1,50 €", "1.200,00 €", "3 €"], [1.5, 1200, 3]),
        (["CHF 1'200.50", "CHF 3.20", "CHF 7"], [1200.5, 3.2, 7]),
        (["21.5 °C", "-3°C", "8 °C"], [21.5, -3, 8]),
        (["5 m/s²", "2.5 m/s²", "9 m/s²"], [5, 2.5, 9]),
        (["5 mg", "2.5 mg", "1e3 mg"], [5, 2.5, 1000]),
    ],
)
def test_a_number_may_carry_its_unit(read, cells, numbers):
    selection = column(read, cells)
    assert list(selection.y) == pytest.approx(numbers)
    assert 'in "y"' in selection.notes[0]


@pytest.mark.parametrize(
    "cells",
    [["5%", "7%", "9", "4%"], ["5", "7", "9%", "4"], ["$5", "$7", "€9", "$4"],
     ["5 g", "7 g", "9 kg", "4 g"], ["5", "7", "9 g", "4"], ["5", "7", "(9)", "4"]],
)  # fmt: skip
def test_a_cell_in_another_unit_is_refused(read, cells):
    with pytest.raises(ValueError, match='line 4, column "y"'):
        column(read, cells)


@pytest.mark.parametrize(
    ("form", "scale"),
    [("{} ± {}", 1), ("{}±{}", 1), ("{}+/-{}", 1), ("{} +- {} kg", 1), ("{}% ± {}%", 0.01)],
)
@pytest.mark.parametrize("mark", ".,")
def test_the_second_part_of_a_target_is_its_uncertainty(read, form, scale, mark):
    pairs = [(1.5, 0.1), (-2, 0.25), (30.25, 2)]
    selection = column(read, ["NA", *(form.format(*pair).replace(".", mark) for pair in pairs)])
    assert list(selection.y) == pytest.approx([scale * y for y, _ in pairs])
    assert list(selection.sigma) == pytest.approx([scale * sigma for _, sigma in pairs])
    assert 'What follows ± in "y" is its uncertainty.' in selection.notes


def test_a_named_sigma_comes_before_the_targets_own(read):
    rows = [["x", "y", "s"], *([f"{k} ± 1", f"{k * k} ± 2", 0.5] for k in range(4))]
    selection = read(rows, sigma="s")
    assert (list(selection.X.x), list(selection.sigma)) == ([0, 1, 2, 3], [0.5] * 4)
    assert 'What follows ± in "y" is not used.' in selection.notes
    assert list(selection.input_sigmas["x"]) == [1] * 4


@pytest.mark.parametrize("cell", ["3.5", "3.5 ± 0", "3.5 ± a", "3.5 ± 2%"])
def test_an_uncertainty_that_cannot_be_used_is_refused(read, cell):
    with pytest.raises(ValueError, match='line 4, column "y"'):
        column(read, ["1.5 ± 0.1", "2.5 ± 0.1", cell, "4.5 ± 0.1"])


@pytest.mark.parametrize("separator", ["\t", " ", ",", "|"])
@pytest.mark.parametrize("cells", [["80", "720", "2.000"], ["333", "999", "1.332"]])
def test_points_that_may_mark_thousands_are_asked_about(read, cells, separator):
    with pytest.raises(ValueError, match=r"line 4.* could be \d{4} or .*--decimal"):
        column(read, cells, separator)
    assert column(read, cells, separator, decimal="comma").y[4] == int(cells[2].replace(".", ""))


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "1.125", "4"],
        ["1.125", "700", "2500"],
        ["0.5", "1.250", "800"],
    ],
)
def test_three_decimals_are_no_thousands(read, cells):
    assert list(column(read, cells, "\t").y) == list(map(float, cells))


@pytest.mark.parametrize("first", ["0", "1.250"])
@pytest.mark.parametrize("separator", ["\t", " ", "|"])
def test_a_reading_that_nothing_confirms_is_asked_about(read, first, separator):
    with pytest.raises(ValueError, match="--decimal point or --decimal comma"):
        column(read, [first, "2.500", "9.000"], separator)
    assert column(read, [first, "2.500", "9.000"], ",").y.iloc[-1] == 9
