"""The network: circular convolutions along a contour, pooled into one vector. Only training imports this."""

import torch
from torch import Tensor, nn

from benchbox_plugins.contour_net.inputs import CHANNELS

EMBEDDING_SIZE = 128


class CircularBlock(nn.Module):
    """A residual block in which each point sees itself and the points `dilation` steps before and after it."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, points: Tensor) -> Tensor:
        normalised = self.norm(points)
        neighbourhood = [rotate(normalised, self.dilation), normalised, rotate(normalised, -self.dilation)]
        change: Tensor = self.mix(torch.cat(neighbourhood, dim=2))
        return points + change


class Downsample(nn.Module):
    """Halves the number of points, after a blur that makes the starting point matter less."""

    def __init__(self, input_width: int, output_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(input_width, output_width)

    def forward(self, points: Tensor) -> Tensor:
        even, odd = points[:, ::2], points[:, 1::2]
        projected: Tensor = self.project(0.5 * even + 0.25 * (odd + rotate(odd, -1)))
        return projected


def rotate(points: Tensor, steps: int) -> Tensor:
    """Start each contour `steps` points later."""
    return torch.cat([points[:, steps:], points[:, :steps]], dim=1)


class ContourNetwork(nn.Module):
    """Maps `(N, anchors, CHANNELS)` to embeddings `(N, EMBEDDING_SIZE)`."""

    def __init__(self, narrow: int = 64, wide: int = 96) -> None:
        super().__init__()
        self.input_norm = nn.BatchNorm1d(CHANNELS, affine=False)
        self.trunk = nn.Sequential(
            nn.Linear(CHANNELS, narrow),
            nn.ReLU(),
            CircularBlock(narrow, 1),
            Downsample(narrow, narrow),
            CircularBlock(narrow, 1),
            CircularBlock(narrow, 3),
            Downsample(narrow, wide),
            CircularBlock(wide, 2),
            CircularBlock(wide, 4),
            nn.LayerNorm(wide),
            nn.Linear(wide, 2 * wide),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.BatchNorm1d(4 * wide), nn.Linear(4 * wide, EMBEDDING_SIZE))

    def forward(self, features: Tensor) -> Tensor:
        points = self.trunk(self.input_norm(features.flatten(0, 1)).view_as(features))
        embeddings: Tensor = self.head(torch.cat([points.mean(dim=1), points.max(dim=1).values], dim=1))
        return embeddings
