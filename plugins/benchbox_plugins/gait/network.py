"""A small network for each horizontal strip of the body. Importing this module loads PyTorch.

It describes a snippet: a short sequence of frames from one walk.
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from benchbox import Array
from benchbox_plugins.descriptors.oriented_energy import STRIPS

BANDS_PER_STRIP = 6
"""A strip sees its own four bands, and one band of each of its neighbours."""
FRAME_UNITS, PAIR_UNITS, EMBEDDING_SIZE = 96, 128, 96
"""The number of outputs of the layer on frames, of the layer on pairs of frames, and of the last layer."""
FEATURE_DEVIATION = 0.2
"""The approximate standard deviation of the bands' features."""
TEMPERATURE = 0.1


class PerStripLinear(nn.Module):
    """A separate linear layer for each strip, from `(STRIPS, ..., n_inputs)` to `(STRIPS, ..., n_outputs)`."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: Generator) -> None:
        super().__init__()
        # numpy draws the weights, since PyTorch's generator is shared by all threads.
        weights = rng.standard_normal((STRIPS, n_inputs, n_outputs), np.float32) * 0.5 / n_inputs**0.5
        self.weights = nn.Parameter(torch.from_numpy(weights))
        self.biases = nn.Parameter(torch.zeros(STRIPS, 1, n_outputs))

    def forward(self, rows: Tensor) -> Tensor:
        outputs = torch.baddbmm(self.biases, rows.flatten(1, -2), self.weights)
        return outputs.reshape(*rows.shape[:-1], -1)


class StripNetwork(nn.Module):
    """Maps snippets `(B, T, bands, features)` to an embedding of unit length for each strip, `(B, STRIPS, D)`.

    Saved models store the weights under the names of these attributes, so they must not be renamed.
    """

    def __init__(self, mean_frame: Array, rng: Generator) -> None:
        super().__init__()
        self.mean_frame = nn.Parameter(torch.tensor(mean_frame), requires_grad=False)
        self.on_frames = PerStripLinear(BANDS_PER_STRIP * mean_frame.shape[1], FRAME_UNITS, rng)
        self.on_pairs = PerStripLinear(2 * FRAME_UNITS, PAIR_UNITS, rng)
        self.on_runs = PerStripLinear(2 * PAIR_UNITS, EMBEDDING_SIZE, rng)  # The last layer, on whole snippets.
        # The batch normalisations before and after the last layer.
        self.before = nn.BatchNorm1d(STRIPS * 2 * PAIR_UNITS)
        self.after = nn.BatchNorm1d(STRIPS * EMBEDDING_SIZE, affine=False)

    def forward(self, snippets: Tensor) -> Tensor:
        return self.embed_pooled_features(self.pool_over_time(snippets))

    def pool_over_time(self, snippets: Tensor) -> Tensor:
        """Apply the layers on frames and on pairs of frames, and take the mean and the maximum over each snippet."""
        band_size = snippets.shape[3]
        scaled = (snippets - self.mean_frame).div_(FEATURE_DEVIATION)
        strip_size, strip_step = BANDS_PER_STRIP * band_size, (BANDS_PER_STRIP - 2) * band_size
        strips = scaled.flatten(2).unfold(2, strip_size, strip_step).permute(2, 0, 1, 3)
        frames = self.on_frames(strips).relu()
        pairs = self.on_pairs(torch.cat([frames[:, :, :-1], frames[:, :, 1:]], dim=3)).relu()
        return torch.cat([pairs.mean(dim=2), pairs.max(dim=2).values], dim=2).transpose(0, 1)

    def embed_pooled_features(self, pooled: Tensor) -> Tensor:
        """Apply the last layer, and scale each strip's embedding to unit length."""
        pooled = self.before(pooled.flatten(1)).reshape(pooled.shape)
        embeddings = self.on_runs(pooled.transpose(0, 1)).transpose(0, 1)
        return functional.normalize(self.after(embeddings.flatten(1)).reshape(embeddings.shape), dim=2)


def contrastive_loss(embeddings: Tensor, people: Tensor) -> Tensor:
    """Return the InfoNCE loss of each pair of one person's snippets against other people's, averaged over strips."""
    strips = embeddings.transpose(0, 1)
    similarities = strips @ strips.mT / TEMPERATURE
    is_same_person = people[:, None] == people
    impostor_similarity = similarities.masked_fill(is_same_person, -torch.inf).logsumexp(dim=2, keepdim=True)
    is_genuine_pair = is_same_person & ~torch.eye(len(is_same_person), dtype=torch.bool)
    return functional.softplus(impostor_similarity - similarities)[:, is_genuine_pair].mean()
