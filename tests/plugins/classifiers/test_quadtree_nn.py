import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import benchbox
from benchbox_plugins.classifiers.quadtree_nn import QuadtreeNearest, require_square


def check(probes, gallery, partition="quadtree"):
    """Hold the search to scipy's exhaustive one, and give its share of the operations."""
    probes, gallery = np.float32(probes), np.float32(gallery)
    rows, share = QuadtreeNearest(partition=partition).fit(gallery, np.arange(len(gallery))).search(probes)
    assert rows.tolist() == cdist(probes, gallery, "cityblock").argmin(axis=1).tolist()
    return share


@given(
    seed=st.integers(0, 999),
    level=st.integers(0, 5),
    density=st.sampled_from([0, 0.02, 0.3, 1]),
    lowest=st.sampled_from([0, -2]),
    scale=st.sampled_from([2.0**-140, 1, 2.0**126]),
    partition=st.sampled_from(["quadtree", "uniform"]),
)
def test_returns_the_first_row_that_exhaustive_search_returns(seed, level, density, lowest, scale, partition):
    rng = np.random.default_rng(seed)
    rows = rng.integers(lowest, 3, (90, 4**level)) * (rng.random((90, 4**level)) < density) * scale
    check(rows[:40], np.concatenate([rows[30:], rows[30:]]), partition)


def test_differences_in_the_last_bit_are_not_lost_in_the_sums():
    rng = np.random.default_rng(0)
    base = rng.uniform(1, 2, 256).astype(np.float32)
    rows = base + np.spacing(base) * (rng.random((200, 256)) < 0.03)
    check(rows[:50], rows[50:])


def test_distant_histograms_are_discarded_early():
    y, x = np.indices((64, 64)).reshape(2, 1, -1)
    centres = np.random.default_rng(0).uniform(8, 56, (2, 420, 1))
    discs = np.hypot(y - centres[0], x - centres[1]) < 8
    assert check(discs[:20], discs[20:]) < 0.03


@pytest.mark.parametrize(("partition", "blocks"), [("quadtree", 1 + 4 + 4 + 4), ("uniform", 1 + 4 + 16 + 64)])
def test_a_match_costs_the_partitions_blocks_and_one_exact_comparison(partition, blocks):
    dot = np.eye(1, 64)
    assert check(dot, dot, partition) == (blocks + 64) / 64


@pytest.mark.parametrize("length", [0, 2, 8, 9, 36, 2048, 4097])
def test_other_shapes_are_refused(length):
    with pytest.raises(benchbox.InputError, match="power of two"):
        require_square(length)


def test_agrees_with_exhaustive_search_on_weizmann(real_data):
    histograms = benchbox.features("meh", dataset="weizmann", data=real_data("weizmann"), jobs=1).features
    assert check(histograms[:100], histograms[100:]) < 0.2
