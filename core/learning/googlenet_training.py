"""Training GoogLeNet from scratch on chips, each of which has its cell's score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..runner import Runner
from .chip_file import ChipFile
from .folds import deal_folds
from .predictors.googlenet import GoogLeNet, batches, device, new_network, settled_torch, standardised, tensors_of

BATCH = 64
LEARNING_RATE, WEIGHT_DECAY = 1e-3, 0.05
# Epochs without a better loss on the watched cells, after which the rate is halved, and after which training stops.
HALVE_AFTER, STOP_AFTER = 2, 6
# One in so many cells is watched and not trained on. With so many fields or more, they are whole fields.
WATCHED = 7
# How far augmentation changes a chip's contrast and level, in spreads of the channel.
JITTER = 0.1


@dataclass(frozen=True)
class Lesson:
    # For each cell, its score or −1 when it is not to be seen, and its field.
    ranks: np.ndarray
    fields: np.ndarray
    outputs: int
    balanced: bool
    epochs: int
    seed: int


def train_googlenet(chips: ChipFile, lesson: Lesson, title: str, runner: Runner) -> tuple[GoogLeNet, dict[str, Any]]:
    """The network of the best epoch, and each epoch's losses."""
    taught, watched = split_chips(chips.cells, lesson)
    targets = lesson.ranks[chips.cells]
    means = chips.means[taught].mean(axis=0)
    spreads = np.sqrt(chips.variances[taught].mean(axis=0) + chips.means[taught].var(axis=0)).clip(1e-6)
    scale = means.astype(np.float32), spreads.astype(np.float32)
    counts, chance = np.bincount(targets[taught], minlength=lesson.outputs), np.random.default_rng(lesson.seed)
    weights = np.where(counts > 0, 1 / np.maximum(counts, 1), 0) if lesson.balanced else (counts > 0).astype(float)
    history: dict[str, Any] = {"training": [], "watched": []}
    with settled_torch(runner.resources.threads, lesson.seed):
        network = new_network(chips.shape[0], lesson.outputs)
        optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
        runner.info(f"Training GoogLeNet on the {'processor' if device().type == 'cpu' else 'GPU'}.")
        for epoch, step in enumerate(runner.split(*[1] * lesson.epochs)):
            learning, watching = step.split(20, 1)
            order = chance.choice(taught, len(taught), lesson.balanced, _as_chances(weights[targets[taught]]))
            history["training"].append(_epoch(network, optimiser, chips, order, targets, scale, learning))
            losses = _losses(network, chips, watched, targets, scale, watching)
            history["watched"].append(float(np.average(losses, weights=weights[targets[watched]] + 1e-12)))
            runner.info(
                f"{title}, epoch {epoch + 1}: loss {history['training'][-1]:.3f} in training, and "
                f"{history['watched'][-1]:.3f} on cells set aside."
            )
            stale = epoch - int(np.argmin(np.nan_to_num(history["watched"], nan=np.inf)))
            if not stale:
                best = torch.cat([tensor.flatten() for tensor in tensors_of(network)]).cpu().numpy()
                history["best_epoch"] = epoch + 1
            elif stale == STOP_AFTER:
                break
            elif stale % HALVE_AFTER == 0:
                optimiser.param_groups[0]["lr"] /= 2
    return GoogLeNet(*scale, best), history


def split_chips(cells: np.ndarray, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
    """The chips to train on, and those that say when to stop. A cell's chips stay together."""
    seen = np.unique(cells[lesson.ranks[cells] >= 0])
    units = lesson.fields[seen] if len(np.unique(lesson.fields[seen])) >= WATCHED else seen
    watched = deal_folds(units, lesson.ranks[seen], WATCHED) == 0
    return np.flatnonzero(np.isin(cells, seen[~watched])), np.flatnonzero(np.isin(cells, seen[watched]))


def _as_chances(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum())


def _epoch(
    network: Any,
    optimiser: Any,
    chips: ChipFile,
    order: np.ndarray,
    targets: np.ndarray,
    scale: tuple[np.ndarray, np.ndarray],
    runner: Runner,
) -> float:
    network.train()
    # Of even sizes, because batch normalisation fails on a last batch of one chip.
    parts, total = np.array_split(np.resize(order, max(len(order), 2)), len(order) // BATCH + 1), 0.0
    for done, batch in enumerate(parts):
        runner.progress.advance(done / len(parts))
        scores = network(_augmented(standardised(chips.read(batch), *scale)))
        loss = torch.nn.functional.cross_entropy(scores, torch.from_numpy(targets[batch]).to(device()))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.item()
    return total / len(parts)


def _augmented(pixels: Any) -> Any:
    """Each chip in one of its eight orientations, with another contrast and level."""
    chips, channels = pixels.shape[:2]
    across, down, swap = (torch.rand(3, chips, 1, 1, 1) < 0.5).to(device())
    pixels = torch.where(across, pixels.flip(3), pixels)
    pixels = torch.where(down, pixels.flip(2), pixels)
    pixels = torch.where(swap, pixels.transpose(2, 3), pixels)
    contrast, level = JITTER * torch.randn(2, chips, channels, 1, 1).to(device())
    return (pixels * (1 + contrast) + level).contiguous(memory_format=torch.channels_last)


def _losses(
    network: Any,
    chips: ChipFile,
    chosen: np.ndarray,
    targets: np.ndarray,
    scale: tuple[np.ndarray, np.ndarray],
    runner: Runner,
) -> np.ndarray:
    network.eval()
    found = []
    with torch.no_grad():
        for batch in batches(chips, chosen):
            runner.progress.advance(0)
            logs = network(standardised(chips.read(batch), *scale)).log_softmax(1).cpu().numpy()
            found.append(-logs[np.arange(len(batch)), targets[batch]])
    return np.concatenate(found)
