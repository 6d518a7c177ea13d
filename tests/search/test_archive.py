import pytest

from lawsmith.fitting.least_squares import Fit
from lawsmith.search import tuning
from lawsmith.search.archive import Archive
from lawsmith.search.sampling import Sample


@pytest.fixture
def archive(rows_of):
    return Archive(Sample(rows_of("a*exp(-b) + 0.01*c")), tuning.HASTY)


@pytest.fixture
def entry(archive, rows_of, equation):
    rows = rows_of("a*exp(-b) + 0.01*c")
    return lambda text: archive.entry(Fit(equation(text, rows), rows), True)


def test_a_function_is_filed_once(archive, entry):
    assert [archive.add(entry(text)) for text in ("a/b", "a/b", "a")] == [True, False, True]


def test_the_front_holds_what_no_smaller_equation_beats(archive, entry):
    entries = [entry(text) for text in ("a", "c*sin(d)", "a*exp(-b)")]
    assert all(map(archive.add, entries))
    assert archive.front(1) == [entries[0].fit, entries[2].fit]


def test_turns_move_on_from_the_best_and_never_return_to_the_retired(archive, entry, rng):
    assert all(archive.add(entry(text)) for text in ("a", "a/b", "a*exp(-b)"))
    archive.retire(1)
    turns = []
    for _ in range(60):
        turns.append(archive.choose(rng, 1e9))
        archive.note_turn(turns[-1])
    assert (turns[0], set(turns)) == (2, {0, 2})
    assert archive.choose(rng, 0) is None
