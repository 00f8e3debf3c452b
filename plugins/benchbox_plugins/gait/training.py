"""Training a strip network on disguised runs of frames, and embedding whole walks with it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from threadpoolctl import threadpool_limits

import benchbox
from benchbox import Array
from benchbox_plugins.gait.augmentation import add_random_coat_and_bags, random_row_warp
from benchbox_plugins.gait.bands import band_features, unpack_frames
from benchbox_plugins.gait.network import StripNetwork, contrastive_loss

Weights = dict[str, Array]

SNIPPET_FRAMES = np.arange(16) * 2
"""The frames of a run, from its first: about one cycle of a walk."""
SNIPPETS_PER_WALK = 8
"""How many runs, evenly spread, a walk's embedding is made from."""
PEOPLE, WALKS = 12, 6
"""A batch holds a run from each of this many walks of this many people."""
RATE, DECAY = 0.004, 0.3


def train_network(walks_by_person: Sequence[Sequence[Array]], rng: Generator, *, steps: int, disguise: bool) -> Weights:
    middles = np.stack([walk[len(walk) // 2] for walks in walks_by_person for walk in walks])
    network = StripNetwork(band_features(unpack_frames(middles)).mean(axis=0), rng)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    draw = partial(random_batch, walks_by_person, rng, disguise=disguise)
    # Drawing a batch takes about as long as learning from it, so a second thread draws the next one meanwhile.
    with limit_to_one_thread(), ThreadPoolExecutor(1) as drawer:
        coming = drawer.submit(draw)
        for step in benchbox.progress(range(steps), steps, "training steps"):
            runs, coming = torch.from_numpy(coming.result()), drawer.submit(draw)
            people = torch.arange(len(runs)) // WALKS
            optimiser.param_groups[0]["lr"] = learning_rate((step + 0.5) / steps)
            optimiser.zero_grad()
            torch.autograd.backward(contrastive_loss(network(runs), people))
            optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def learning_rate(done: float) -> float:
    """It rises for the first tenth of the training, and falls as a cosine."""
    return float(RATE * min(10 * done, 1) * (1 + np.cos(np.pi * done)) / 2)


def random_batch(walks_by_person: Sequence[Sequence[Array]], rng: Generator, *, disguise: bool) -> Array:
    chosen = rng.permutation(len(walks_by_person))[:PEOPLE].tolist()
    runs = [run for person in chosen for run in random_snippets(walks_by_person[person], rng, disguise=disguise)]
    return np.stack([band_features(run) for run in runs])


def random_snippets(walks: Sequence[Array], rng: Generator, *, disguise: bool) -> Iterator[Array]:
    """Runs of one person, who keeps one build in all of them."""
    rows = random_row_warp(walks[0].shape[1], rng)
    for number in np.resize(rng.permutation(len(walks)), WALKS).tolist():
        walk = walks[number]
        run = walk.take(rng.integers(last_snippet_start(walk) + 1) + SNIPPET_FRAMES, axis=0, mode="wrap")
        yield add_random_coat_and_bags(unpack_frames(run.take(rows, axis=1)), rng) if disguise else unpack_frames(run)


def last_snippet_start(walk: Array) -> int:
    """A walk that is shorter than a run is repeated."""
    return max(len(walk) - 1 - int(SNIPPET_FRAMES[-1]), 0)


def embed_walks(weights: Weights, walks: Sequence[Array]) -> Array:
    """As `(walks, STRIPS, D)`. Runs are as long as in training, since a maximum grows with the length."""
    network, pooled = network_from_weights(weights), []
    with limit_to_one_thread(), torch.no_grad():
        for walk in walks:
            starts = np.linspace(0, last_snippet_start(walk), SNIPPETS_PER_WALK).astype(int)
            runs = band_features(unpack_frames(walk)).take(starts[:, None] + SNIPPET_FRAMES, axis=0, mode="wrap")
            pooled.append(network.pooled(torch.from_numpy(runs)).mean(dim=0))
        return network.embedded(torch.stack(pooled)).numpy()


def network_from_weights(weights: Weights) -> StripNetwork:
    network = StripNetwork(weights["mean_frame"], np.random.default_rng(0))
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return network.eval()


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Sums then come in one order, so that a seed gives the same network on any number of cores."""
    torch.get_num_threads()  # PyTorch sets a thread's count at its first use, which would undo the limit.
    with threadpool_limits(1):
        yield
