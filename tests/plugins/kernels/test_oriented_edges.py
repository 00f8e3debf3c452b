import numpy as np
import pytest

from benchbox_plugins.geometry.alignment import clear_border
from benchbox_plugins.kernels.oriented_edges import (
    MIN_GRADIENT,
    autocovariance,
    chord_length_histograms,
    oriented_edge_energy,
)

pytestmark = pytest.mark.slow  # They compile kernels.

ONE = np.ones(1, np.float32)


@pytest.mark.parametrize("directions", [4, 12, 16])
def test_orient_is_its_literal_formula(directions):
    frames = clear_border(np.random.default_rng(0).integers(0, 4, (4, 12, 10)).astype(np.float32) / 3)
    weights = np.array([0.1, 0.5, 0, 0.4], np.float32)
    padded = np.pad(frames, ((0, 0), (1, 1), (1, 1)))
    dx, dy = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    sizes = np.where(np.hypot(dx, dy) > MIN_GRADIENT, np.hypot(dx, dy), 0)
    sizes[:, [0, -1]] = 0
    turns = np.where(dy < 0, -1, 1) * (1 - dx / np.maximum(abs(dx) + abs(dy), 1e-9)) / 4
    apart = abs((turns[..., None] - np.arange(directions) / directions + 0.5) % 1 - 0.5)
    energy = sizes[..., None] * np.maximum(1 - apart * directions, 0)
    change = frames[[1, 2, 3, 3]] - frames[[0, 0, 1, 2]]
    signed = np.maximum(np.stack([change, -change], axis=-1), 0)

    edges, motion, trace = oriented_edge_energy(frames, weights, directions, 3)
    np.testing.assert_allclose(edges, np.einsum("t,tyxk->yxk", weights, energy), atol=1e-5)
    np.testing.assert_allclose(motion, np.einsum("t,tyxs,tyxk->yxsk", weights, signed, energy), atol=1e-5)
    np.testing.assert_allclose(trace, energy.reshape(4, 3, 4, 2, 5, -1).sum(axis=(2, 4)), atol=1e-4)


def test_a_rectangles_sides_face_inward_with_twice_their_length():
    frame = np.pad(np.ones((1, 20, 6), np.float32), ((0, 0), (3, 3), (3, 3)))
    edges = oriented_edge_energy(frame, ONE, 4, 1)[0]
    np.testing.assert_allclose(edges[4:22, :6].sum(axis=(0, 1)), [36, 0, 0, 0], atol=1e-4)
    np.testing.assert_allclose(edges[:12, 4:8].sum(axis=(0, 1)), [0, 8, 0, 0], atol=1e-4)


def test_chords_count_runs_and_gaps_by_the_root_of_their_length():
    row = np.array([0, *[1] * 4, *[0] * 9, 1, 1, 0.75, 0, 0], np.float32)
    runs, gaps = chord_length_histograms(row[None, None], ONE, 4, 16.0)[0]
    root = np.sqrt(2.5 + 1 / 3)
    np.testing.assert_allclose(runs, [2 - root, root, 0, 0], atol=1e-5)
    np.testing.assert_allclose(gaps, [0, 0, 1, 0], atol=1e-5)


def test_autocovariance_is_numpys_correlation():
    signals = np.random.default_rng(0).standard_normal((2, 6, 3)).astype(np.float32)
    for signal, actual in zip(signals, autocovariance(signals, 8), strict=True):
        sums = sum(np.correlate(column, column, "full")[5:] for column in signal.T)
        np.testing.assert_allclose(actual, [*sums / np.arange(6, 0, -1), 0, 0, 0], atol=1e-5)
