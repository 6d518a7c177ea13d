"""What happens around a GPU, with mocks in its place."""

from unittest.mock import MagicMock, Mock

import numpy as np
import pytest

from lawsmith import GINNLP
from lawsmith.research.pipeline.devices import NO_GPU, device_for

torch = pytest.importorskip("torch")

from lawsmith.adam.epochs import GraphedEpochs, Rows  # noqa: E402
from lawsmith.adam.network import PowerTermNetwork  # noqa: E402

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def card(monkeypatch):
    """torch sees one GPU. The mock makes the tensors on it."""
    for name, answer in {"is_available": True, "device_count": 1, "get_device_name": "M1"}.items():
        monkeypatch.setattr(torch.cuda, name, Mock(return_value=answer))
    monkeypatch.setattr(torch, "ones", ones := Mock(return_value=torch.ones(2, 2)))
    device_for.cache_clear()
    yield ones
    device_for.cache_clear()


def test_a_job_takes_a_card_that_computes(card, capsys):
    assert device_for(1, True) == "cuda"
    assert capsys.readouterr().out == "GPU: M1\n"


@pytest.mark.parametrize("kind", [RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError])
def test_a_job_on_a_card_without_kernels_says_so_and_takes_the_cpu(card, capsys, kind):
    card.side_effect = kind(f"{NO_KERNEL}\nFor debugging, consider more lines.")
    assert device_for(1, True) == "cpu"
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith(f"{NO_GPU} Cause: {NO_KERNEL}.")


def test_an_estimator_that_is_told_to_use_such_a_card_names_the_cause(card):
    card.side_effect = RuntimeError(NO_KERNEL)
    x = np.linspace(1, 2, 20)
    with pytest.raises(ValueError, match=f'{NO_KERNEL}. Use "cpu"'):
        GINNLP(solver="adam", device="cuda").fit(x[:, None], x)


def test_a_graph_is_captured_on_a_stream_of_its_rows_device(monkeypatch):
    monkeypatch.setattr(torch, "cuda", cuda := MagicMock())
    network = PowerTermNetwork(torch.ones(1, 1, 1, 2), torch.ones(1, 1, 1), torch.ones(1, 1))
    rows = Rows(torch.ones(1, 4, 2), torch.ones(1, 4), torch.ones(1, 4))
    epochs = GraphedEpochs(network, rows, 4, np.ones((1, 1), bool))
    cuda.graph.assert_called_once_with(epochs.graph, stream=cuda.Stream.return_value)
    calls = [name for name, _, _ in cuda.mock_calls]
    assert calls.index("device().__enter__") < calls.index("Stream")
    assert calls.index("graph().__exit__") < calls.index("device().__exit__")
