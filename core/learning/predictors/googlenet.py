"""The black-grass study's network, as a predictor. Only predicting needs PyTorch; checking and storing it do not."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...runner import Runner
from ..chip_file import ChipFile
from .base import Predictor, expect, require

# The numbers in torchvision's network: apart from its first and last layer, for each channel, and for each output.
BODY, PER_CHANNEL, PER_OUTPUT = 5_605_056, 64 * 7 * 7, 1024 + 1
# A batch that takes a processor about a second at most, so that a cancel is noticed.
PIXELS_AT_ONCE = 2**18


def new_network(channels: int, outputs: int) -> Any:
    import torch
    from torchvision.models import GoogLeNet as Architecture

    network = Architecture(outputs, aux_logits=False, init_weights=False)
    network.conv1.conv = torch.nn.Conv2d(channels, 64, 7, stride=2, padding=3, bias=False)
    return network.to(device(), memory_format=torch.channels_last)


def device() -> Any:
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


def tensors_of(network: Any) -> list[Any]:
    """In the order of their names, which is how they are stored."""
    return [tensor for _, tensor in sorted(network.state_dict().items()) if tensor.is_floating_point()]


@contextmanager
def settled_torch(threads: int, seed: int = 0) -> Iterator[None]:
    """Seeded and repeatable, and afterwards as QGIS's other plugins had it."""
    import torch

    theirs = torch.get_num_threads()
    with (
        torch.random.fork_rng(range(torch.cuda.device_count())),
        torch.backends.cudnn.flags(True, False, deterministic=True),
    ):
        torch.set_num_threads(threads)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(theirs)


@dataclass(frozen=True)
class GoogLeNet(Predictor):
    """Its features are chips, as (chip, channel, row, column)."""

    kind = "googlenet"

    # Of each channel in training.
    means: np.ndarray
    spreads: np.ndarray
    weights: np.ndarray

    @cached_property
    def _network(self) -> Any:
        import torch

        network = new_network(len(self.means), (len(self.weights) - BODY - PER_CHANNEL * len(self.means)) // PER_OUTPUT)
        tensors = tensors_of(network)
        for tensor, values in zip(tensors, torch.from_numpy(self.weights).split([part.numel() for part in tensors])):
            tensor.copy_(values.view(tensor.shape))
        return network.eval()

    def predict(self, features: np.ndarray) -> np.ndarray:
        import torch

        with torch.no_grad():
            scores = self._network(standardised(features, self.means, self.spreads))
        return np.nan_to_num(scores.cpu().double().softmax(1).numpy())

    def predict_file(self, chips: ChipFile, chosen: np.ndarray, runner: Runner) -> np.ndarray:
        parts = batches(chips, chosen)
        with settled_torch(runner.resources.threads):
            found: list[np.ndarray] = []
            for batch in parts:
                runner.progress.advance(len(found) / len(parts))
                found.append(self.predict(chips.read(batch)))
        return np.concatenate(found)

    def check(self, features: int, outputs: int) -> None:
        expect(self.means, np.float32, features)
        expect(self.spreads, np.float32, features)
        expect(self.weights, np.float32, BODY + PER_CHANNEL * features + PER_OUTPUT * outputs)
        require({"a network's spreads": self.spreads > 0})


def batches(chips: ChipFile, chosen: np.ndarray) -> list[np.ndarray]:
    return np.array_split(chosen, len(chosen) * chips.shape[1] ** 2 // PIXELS_AT_ONCE + 1)


def standardised(pixels: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> Any:
    import torch

    # An index has wild values where its bands are near 0.
    values = ((pixels - means[:, None, None]) / spreads[:, None, None]).clip(-10, 10)
    return torch.from_numpy(values).to(device(), memory_format=torch.channels_last)
