"""One epoch of Adam for a batch of networks: in torch, as a CUDA graph, or compiled for a CPU."""

from typing import Any, NamedTuple

import numpy as np
import torch

from lawsmith.adam.kernel import train_epoch
from lawsmith.adam.network import PowerTermNetwork
from lawsmith.adam.recipe import BETA_1, BETA_2, EPSILON
from lawsmith.arrays import Indices, Mask, Vector


class Rows(NamedTuple):
    logs: torch.Tensor  # [fit, row, feature]; zero for a feature that the fit lacks.
    y: torch.Tensor  # [fit, row]
    weights: torch.Tensor  # [fit, row], with a mean of 1.

    def take(self, fits: Any = slice(None), rows: Any = slice(None)) -> "Rows":
        return Rows(*(part[fits][:, rows] for part in self))


def mean_squared_errors(network: PowerTermNetwork, rows: Rows) -> torch.Tensor:
    """[fit, instance]"""
    misses = network.on_logarithms(rows.logs[:, None]) - rows.y[:, None]
    return (rows.weights[:, None] * misses.square()).mean(-1)


class TorchEpochs:
    """The networks share no weight, so the gradient of their summed loss trains each alone."""

    def __init__(self, network: PowerTermNetwork, rows: Rows, batch_size: int, _: Mask) -> None:
        self.network, self.rows, self.batch_size = network, rows, batch_size
        self.weights = list(network.parameters())
        self.means = [torch.zeros_like(w) for w in self.weights]
        self.squares = [torch.zeros_like(w) for w in self.weights]
        # What differs between epochs lives in tensors, so that a captured graph can be replayed.
        self.order = torch.arange(rows.y.shape[1], device=rows.y.device)
        self.sizes = rows.y.new_zeros(-(-len(self.order) // batch_size))
        self.penalties = rows.y.new_zeros(2)

    def run(self, order: Indices, sizes: Vector, penalties: tuple[float, float]) -> None:
        self.order.copy_(torch.as_tensor(order))
        self.sizes.copy_(torch.as_tensor(sizes))
        self.penalties.copy_(torch.tensor(penalties))
        self._epoch()

    def _epoch(self) -> None:
        shuffled = (part[:, self.order].split(self.batch_size, 1) for part in self.rows)
        for size, *batch in zip(self.sizes, *shuffled, strict=True):
            loss = mean_squared_errors(self.network, Rows(*batch)).sum()
            slopes = torch.autograd.grad(loss + self.network.penalty(*self.penalties), self.weights)
            with torch.no_grad():
                for w, slope, mean, square in zip(
                    self.weights, slopes, self.means, self.squares, strict=True
                ):
                    mean.lerp_(slope, 1 - BETA_1)
                    square.lerp_(slope.square(), 1 - BETA_2)
                    w.addcdiv_(size * mean, square.sqrt() + EPSILON, value=-1)


class GraphedEpochs(TorchEpochs):
    """An epoch is thousands of tiny kernels. As a CUDA graph it is one launch."""

    def __init__(
        self, network: PowerTermNetwork, rows: Rows, batch_size: int, wanted: Mask
    ) -> None:
        super().__init__(network, rows, batch_size, wanted)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(rows.y.device):
            # Capture needs a warm-up on a side stream. Its step sizes are zero, so no weight moves.
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                super()._epoch()
            torch.cuda.current_stream().wait_stream(side)
            # torch's default stream for capture stays on the first GPU that the process used.
            with torch.cuda.graph(self.graph, stream=side):
                super()._epoch()
        for moment in (*self.means, *self.squares):
            moment.zero_()

    def _epoch(self) -> None:
        self.graph.replay()


class CompiledEpochs:
    """The same steps on the module's own memory. On a CPU, torch's cost is all call overhead."""

    def __init__(
        self, network: PowerTermNetwork, rows: Rows, batch_size: int, wanted: Mask
    ) -> None:
        self.weights: Any = tuple(w.detach().numpy() for w in network.parameters())
        fits, instances, blocks, features = network.exponents.shape
        self.moments = np.zeros((fits, instances, 2, blocks * (features + 1) + 1), np.float32)
        self.rows: Any = tuple(part.contiguous().numpy() for part in rows)
        used = self.rows[0].any(axis=1) | self.weights[0].any(axis=(1, 2))
        self.widths = (used * np.arange(1, features + 1)).max(axis=1)
        self.batch_size, self.wanted = batch_size, wanted

    def run(self, order: Indices, sizes: Vector, penalties: tuple[float, float]) -> None:
        settings = np.array([*penalties, BETA_1, BETA_2, EPSILON], np.float32)
        train_epoch(
            *self.weights, self.moments, *self.rows, self.widths, self.wanted, order,
            self.batch_size, sizes.astype(np.float32), settings,
        )  # fmt: skip


def epochs_for(device: torch.device) -> type[TorchEpochs] | type[CompiledEpochs]:
    if device.type == "cpu":
        return CompiledEpochs
    return GraphedEpochs if device.type == "cuda" else TorchEpochs
