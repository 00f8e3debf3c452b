"""A small network for each strip of the body, over runs of frames. Importing this loads PyTorch."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from benchbox import Array
from benchbox_plugins.descriptors.oriented_energy import STRIPS

BANDS_PER_STRIP = 6
"""How many bands a strip sees: its own four, and one of each neighbour's."""
WIDTHS = 96, 128, 96
"""Of the layer on frames, the layer on pairs of frames, and the embedding."""
FEATURE_DEVIATION = 0.2
"""About the standard deviation of the bands' features."""
TEMPERATURE = 0.1


class PerStripLinear(nn.Module):
    """A linear layer for each strip, from `(STRIPS, ..., inputs)` to `(STRIPS, ..., outputs)`."""

    def __init__(self, inputs: int, outputs: int, rng: Generator) -> None:
        super().__init__()
        # numpy draws the weights, since PyTorch's generator is shared by all threads.
        weights = rng.standard_normal((STRIPS, inputs, outputs), np.float32) * 0.5 / inputs**0.5
        self.weights = nn.Parameter(torch.from_numpy(weights))
        self.biases = nn.Parameter(torch.zeros(STRIPS, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        outputs = torch.baddbmm(self.biases, rows.flatten(1, -2), self.weights)
        return outputs.reshape(*rows.shape[:-1], -1)


class StripNetwork(nn.Module):
    """From runs of frames `(B, T, bands, features)` to an embedding of length 1 for each strip, `(B, STRIPS, D)`."""

    def __init__(self, mean_frame: Array, rng: Generator) -> None:
        super().__init__()
        self.mean_frame = nn.Parameter(torch.tensor(mean_frame), requires_grad=False)
        frame, pair, embedding = WIDTHS
        self.on_frames = PerStripLinear(BANDS_PER_STRIP * mean_frame.shape[1], frame, rng)
        self.on_pairs = PerStripLinear(2 * frame, pair, rng)
        self.on_runs = PerStripLinear(2 * pair, embedding, rng)
        self.before, self.after = nn.BatchNorm1d(STRIPS * 2 * pair), nn.BatchNorm1d(STRIPS * embedding, affine=False)

    def forward(self, runs: Tensor) -> Tensor:
        return self.embedded(self.pooled(runs))

    def pooled(self, runs: Tensor) -> Tensor:
        features = runs.shape[3]
        scaled = (runs - self.mean_frame).div_(FEATURE_DEVIATION)
        strips = (
            scaled.flatten(2)
            .unfold(2, BANDS_PER_STRIP * features, (BANDS_PER_STRIP - 2) * features)
            .permute(2, 0, 1, 3)
        )
        frames = self.on_frames(strips).relu()
        pairs = self.on_pairs(torch.cat([frames[:, :, :-1], frames[:, :, 1:]], dim=3)).relu()
        return torch.cat([pairs.mean(dim=2), pairs.max(dim=2).values], dim=2).transpose(0, 1)

    def embedded(self, pooled: Tensor) -> Tensor:
        pooled = self.before(pooled.flatten(1)).reshape(pooled.shape)
        mapped = self.on_runs(pooled.transpose(0, 1)).transpose(0, 1)
        return functional.normalize(self.after(mapped.flatten(1)).reshape(mapped.shape), dim=2)


def contrastive_loss(embeddings: Tensor, people: Tensor) -> Tensor:
    """In each strip, how badly each other run of a person stands out from all the runs of other people."""
    strips = embeddings.transpose(0, 1)
    similarities = strips @ strips.mT / TEMPERATURE
    same = people[:, None] == people
    impostors = similarities.masked_fill(same, -torch.inf).logsumexp(dim=2, keepdim=True)
    genuine = same & ~torch.eye(len(same), dtype=torch.bool)
    return functional.softplus(impostors - similarities)[:, genuine].mean()
