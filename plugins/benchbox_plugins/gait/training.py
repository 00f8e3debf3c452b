"""Training the strip network on augmented snippets of walks, and embedding whole walks with it."""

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
"""The frames of a snippet, counted from its first. They cover about one cycle of a walk."""
SNIPPETS_PER_WALK = 8
"""The number of evenly spaced snippets that a walk's embedding is made from."""
PEOPLE_PER_BATCH = 12
SNIPPETS_PER_PERSON = 6
"""Each comes from a different walk, if the person has that many."""
PEAK_LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.3


def train_network(walks_by_person: Sequence[Sequence[Array]], rng: Generator, *, steps: int, augment: bool) -> Weights:
    """Train a new network on the packed frames of each person's walks, and return its weights."""
    middle_frames = np.stack([walk[len(walk) // 2] for walks in walks_by_person for walk in walks])
    network = StripNetwork(band_features(unpack_frames(middle_frames)).mean(axis=0), rng)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    draw_batch = partial(random_batch, walks_by_person, rng, augment=augment)
    # Drawing a batch takes about as long as learning from it, so a second thread draws the next one meanwhile.
    with limit_to_one_thread(), ThreadPoolExecutor(1) as executor:
        next_batch = executor.submit(draw_batch)
        for step in benchbox.progress(range(steps), steps, "training steps"):
            snippets = torch.from_numpy(next_batch.result())
            next_batch = executor.submit(draw_batch)
            people = torch.arange(len(snippets)) // SNIPPETS_PER_PERSON
            optimiser.param_groups[0]["lr"] = learning_rate((step + 0.5) / steps)
            optimiser.zero_grad()
            torch.autograd.backward(contrastive_loss(network(snippets), people))
            optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def learning_rate(progress: float) -> float:
    """Return the rate at a `progress` from 0 to 1. It warms up in the first tenth, and decays along a cosine."""
    return float(PEAK_LEARNING_RATE * min(10 * progress, 1) * (1 + np.cos(np.pi * progress)) / 2)


def random_batch(walks_by_person: Sequence[Sequence[Array]], rng: Generator, *, augment: bool) -> Array:
    """Return the band features of random snippets of some random people, person by person."""
    people = rng.permutation(len(walks_by_person))[:PEOPLE_PER_BATCH].tolist()
    snippets = [
        snippet for person in people for snippet in random_snippets(walks_by_person[person], rng, augment=augment)
    ]
    return np.stack([band_features(snippet) for snippet in snippets])


def random_snippets(walks: Sequence[Array], rng: Generator, *, augment: bool) -> Iterator[Array]:
    """Yield snippets of one person. With `augment`, the person has the same random proportions in all of them."""
    rows = random_row_warp(walks[0].shape[1], rng)
    for index in np.resize(rng.permutation(len(walks)), SNIPPETS_PER_PERSON).tolist():
        walk = walks[index]
        snippet = walk.take(rng.integers(last_snippet_start(walk) + 1) + SNIPPET_FRAMES, axis=0, mode="wrap")
        if augment:
            yield add_random_coat_and_bags(unpack_frames(snippet.take(rows, axis=1)), rng)
        else:
            yield unpack_frames(snippet)


def last_snippet_start(walk: Array) -> int:
    """Return the last frame at which a snippet can start. A walk that is shorter than a snippet is repeated."""
    return max(len(walk) - 1 - int(SNIPPET_FRAMES[-1]), 0)


def embed_walks(weights: Weights, walks: Sequence[Array]) -> Array:
    """Return `(walks, STRIPS, D)` embeddings. Snippets keep their training length, which a maximum depends on."""
    network, pooled = network_from_weights(weights), []
    with limit_to_one_thread(), torch.no_grad():
        for walk in walks:
            starts = np.linspace(0, last_snippet_start(walk), SNIPPETS_PER_WALK).astype(int)
            snippets = band_features(unpack_frames(walk)).take(starts[:, None] + SNIPPET_FRAMES, axis=0, mode="wrap")
            pooled.append(network.pool_over_time(torch.from_numpy(snippets)).mean(dim=0))
        return network.embed_pooled_features(torch.stack(pooled)).numpy()


def network_from_weights(weights: Weights) -> StripNetwork:
    """Rebuild a trained network, ready for inference."""
    network = StripNetwork(weights["mean_frame"], np.random.default_rng(0))
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return network.eval()


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Add up sums in a fixed order, so that a seed gives the same network on any number of cores."""
    torch.get_num_threads()  # PyTorch sets a thread's count at its first use, which would undo the limit.
    with threadpool_limits(1):
        yield
