from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.fitting.leaderboard import Leaderboard, front, simpler_and_richer

ROWS = 40


def model(key, size, loss, terms=None, shape=None):
    """Its misses have a pattern of their own, unless it shares another's `shape`."""
    pattern = np.random.default_rng(ord(shape or key)).normal(size=ROWS)
    misses = pattern * np.sqrt(loss / np.mean(pattern**2))
    own = {"length": ROWS / 2 * np.log(loss) + size, "terms": frozenset(terms or key)}
    return SimpleNamespace(key=key, size=size, loss=loss, rows=ROWS, misses=misses, **own)


def always(_):
    return True


def never(_):
    return False


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1))
def test_the_front_is_what_nothing_else_beats(pairs):
    unbeaten = {
        a for a in pairs if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in pairs)
    }
    assert front(pairs, size=lambda a: a[0], loss=lambda a: a[1]) == sorted(unbeaten)


@given(st.permutations([("a", 5, 1.0), ("a", 5, 0.5), ("b", 9, 0.7), ("c", 3, np.inf)]))
def test_each_form_keeps_its_best_fit_in_any_order(entries):
    board = Leaderboard(model(*each) for each in entries)
    assert [(each.key, each.loss) for each in board.ranked()] == [("a", 0.5), ("b", 0.7)]


def test_the_best_is_allowed_and_leaves_no_pattern_if_a_close_one_does_not():
    a, b, c = model("a", 5, 1.0), model("b", 7, 1.0), model("c", 20, 1.0)
    board = Leaderboard([c, b, a])
    assert board.best(always, never) is a
    assert board.best(always, lambda each: each is a) is b
    assert board.best(always, lambda each: each is not c) is a
    assert board.best(lambda each: each is c, never) is c
    assert board.best(never, never) is None


def test_a_toss_up_goes_to_the_plainer():
    plain, long = model("a", 5, 1.0), model("b", 7, 0.9)
    assert long.length < plain.length
    assert Leaderboard([plain, long]).best(always, never) is plain


def test_the_front_on_either_side_is_listed():
    best = model("a", 10, 1.0)
    others = [model("e", 13, 0.9), model("w", 3, 1.6), model("x", 10.5, 0.8), model("z", 12, 1.1)]
    found = simpler_and_richer(best, others, lambda each: each.key != "x")
    assert [(kind, each.key) for kind, each in found] == [("simpler", "w"), ("richer", "e")]
