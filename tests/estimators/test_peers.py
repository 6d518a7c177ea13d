import numpy as np
import pandas as pd
import pytest
import sympy

from lawsmith import Ensemble, GplearnRegressor, OperonRegressor

PEERS = pytest.mark.parametrize("peer", [OperonRegressor, GplearnRegressor])


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.uniform(1, 3, (300, 2)), columns=["I", "T (K)"])


@PEERS
def test_a_peer_gets_our_clean_up_and_the_frames_names(peer, X):
    pytest.importorskip(peer.package, reason="the extra `peers` is not installed")
    model = peer(time_limit=2, random_state=0).fit(X, X["I"] * X["T (K)"] / (4 * np.pi))
    assert model.sympy() == sympy.Symbol("I") * sympy.Symbol("T (K)") / (4 * sympy.pi)


@PEERS
def test_a_peer_serves_as_the_secondary(peer, X):
    pytest.importorskip(peer.package, reason="the extra `peers` is not installed")
    y = X["I"] * np.sin(X["T (K)"])
    model = Ensemble(peer(time_limit=1), random_state=0).fit(X, y)
    assert isinstance(model.secondary_, peer)
    assert model.score(X, y) > 0.99


@PEERS
def test_a_missing_package_says_how_to_install_it(peer, X, monkeypatch):
    monkeypatch.setattr("lawsmith.estimators.peers.base.find_spec", lambda _: None)
    with pytest.raises(ImportError, match=r"\[peers\]"):
        peer().fit(X, X["I"])
