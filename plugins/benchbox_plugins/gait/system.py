"""The gait system of `oriented-strips`: a trained network and whitened oriented energy, joined in each strip."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.descriptors import oriented_energy
from benchbox_plugins.descriptors.oriented_energy import STRIPS
from benchbox_plugins.gait.bands import align_and_pack_frames
from benchbox_plugins.transforms.linear_algebra import UsesScipy, normalise_rows
from benchbox_plugins.transforms.whiten import Whiten

TRUNK_STRIPS = slice(1, 5)
"""The strips from the shoulders to the thighs, which coats and bags change most."""


@dataclass(kw_only=True)
class GaitSystem(UsesScipy):
    """For each strip of the body, a network trained on augmented walks, joined with the whitened oriented energy.

    steps: the number of training steps; by default, 80 times the square root of the number of training walks
    disguise: whether to draw synthetic bags and coats on the training walks, and to vary people's proportions
    energy: the fraction of the similarity that comes from the whitened energy; the rest comes from the network
    trunk: the weight of the strips from the shoulders to the thighs, where the other strips have a weight of 1
    """

    steps: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    disguise: bool = True
    energy: Annotated[float, Meta(ge=0, le=1)] = 0.5
    trunk: Annotated[float, Meta(ge=0, le=10)] = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        self.random_state: int | None = None
        try:
            import torch  # noqa: F401
        except ImportError:
            raise benchbox.InputError(
                'gait needs PyTorch: in your clone of benchbox, run pip install ".[learn]"; oriented-energy needs none'
            ) from None

    def fit(self, windows: Sequence[Masks], labels: Array, *, parallel_map: Callable[..., Iterable[Any]] = map) -> Self:
        from benchbox_plugins.gait.training import train_network

        if len(set(labels)) < 2:
            raise benchbox.InputError("it needs training walks of at least two people")
        prepared = parallel_map(partial(energy_and_packed_frames, windows), range(len(windows)))
        energies, walks = zip(*benchbox.progress(prepared, len(windows), "training walks"), strict=True)
        self.parts_ = make_whitening().fit(np.stack(energies), labels, parallel_map=parallel_map).parts_
        walks_by_person = [[walks[row] for row in np.flatnonzero(labels == person)] for person in np.unique(labels)]
        steps = self.steps or round(80 * len(walks) ** 0.5)
        self.weights_ = train_network(
            walks_by_person, np.random.default_rng(self.random_state), steps=steps, augment=self.disguise
        )
        return self

    def transform(self, windows: Sequence[Masks]) -> Array:
        """Return rows of unit length, whose dot product is a weighted mean of the strips' cosine similarities."""
        from benchbox_plugins.gait.training import embed_walks

        energies, walks = zip(*(energy_and_packed_frames(windows, row) for row in range(len(windows))), strict=True)
        whitening = make_whitening()
        whitening.parts_ = self.parts_
        whitened = whitening.transform(np.stack(energies)).reshape(len(walks), STRIPS, -1) * STRIPS**0.5
        learned = embed_walks(self.weights_, walks)
        strips = np.concatenate([whitened * self.energy**0.5, learned * (1 - self.energy) ** 0.5], axis=2)
        strips[:, TRUNK_STRIPS] *= self.trunk**0.5
        return normalise_rows(strips.reshape(len(walks), -1))


def energy_and_packed_frames(windows: Sequence[Masks], row: int) -> tuple[Array, Array]:
    """Return the oriented energy of one walk, and its aligned frames for the network."""
    masks = windows[row]
    return oriented_energy.gait_features(masks, **oriented_energy.GAIT_PARAMETERS).astype(
        np.float32
    ), align_and_pack_frames(masks)


def make_whitening() -> Whiten:
    """Create the transform that whitens each strip's oriented energy."""
    return Whiten(parts=STRIPS, components=40, ridge=0.001, curvature=0.6, landmarks=2048)
