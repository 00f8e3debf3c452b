import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import benchbox
from benchbox_plugins.classifiers.quadtree_nn import QuadtreeNearest, require_square_histogram
from benchbox_plugins.descriptors.meh import CANVAS_SIZE, quadtree_leaves

pytestmark = pytest.mark.slow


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
        require_square_histogram(length)


def test_agrees_with_exhaustive_search_on_weizmann(real_data):
    histograms = benchbox.features("meh", dataset="weizmann", data=real_data("weizmann"), jobs=1).features
    assert check(histograms[:100], histograms[100:]) < 0.2


def bins(histogram, level):
    """The quadtree's leaves down to `level`: each block that is split adds three."""
    side = int(len(histogram) ** 0.5)
    blocks = [histogram.reshape(2**above, side >> above, 2**above, -1) for above in range(level)]
    return 1 + 3 * sum(each.any(axis=(1, 3)).sum() for each in blocks)


@pytest.mark.parametrize("level", range(6))
def test_bins_are_the_leaves_that_meh_draws(level):
    histogram = np.random.default_rng(0).random((32, 32)) < 0.02
    assert bins(histogram.ravel(), level) == len(list(quadtree_leaves(histogram, 0, 0, 32, 32 >> level)))


@pytest.mark.parametrize(
    ("dataset", "where", "windows", "level"),
    [("weizmann", "label!=bend,pjump,skip", "cycle", 5), ("casia-b", ["view=090", "condition=nm"], "clip", 7)],
)
def test_the_quadtree_costs_less_than_a_uniform_partition(real_data, dataset, where, windows, level):
    """With -s, this prints the figures in docs/published.md, and others for the paper's Tables 7 to 10.

    On Weizmann, each person's cycles are sought among the other people's; the paper has 168 to 268 bins, by action.
    On CASIA-B, each person's first walk is sought among everyone's other five.
    """
    histograms, table = benchbox.features(
        f"meh:level={level}", dataset=dataset, data=real_data(dataset), where=where, windows=windows, jobs=1
    )
    if dataset == "weizmann":
        splits = [table.subject == person for person in table.subject.unique()]
    else:
        splits = [~table.subject.duplicated()]
    costs = []
    for held in splits:
        gallery = histograms[~held]
        searches = [
            QuadtreeNearest(partition=name).fit(gallery, table.label[~held]) for name in ("quadtree", "uniform")
        ]
        for person in table.subject[held].unique():
            probes = histograms[held & (table.subject == person)]
            (ours, quadtree), (theirs, uniform) = (each.search(probes) for each in searches)
            assert ours.tolist() == theirs.tolist() == cdist(probes, gallery, "cityblock").argmin(axis=1).tolist()
            counts = {f"bins at level {n}": np.mean([bins(one, n) for one in probes]) for n in range(1, level + 1)}
            shares = {
                "bins, of uniform's": counts[f"bins at level {level}"] / 4**level,
                "quadtree's comparisons, of exhaustive search's": quadtree,
                "uniform's comparisons, of exhaustive search's": uniform,
                "quadtree's comparisons, of uniform's": quadtree / uniform,
                "quadtree's comparisons, of the whole image's": quadtree * 4**level / CANVAS_SIZE**2,
                "uniform's comparisons, of the whole image's": uniform * 4**level / CANVAS_SIZE**2,
            }
            costs.append(counts | {f"{name}, %": 100 * share for name, share in shares.items()})
            assert quadtree < uniform
    for name in costs[0]:
        own = [cost[name] for cost in costs]
        print(f"{name}: {np.mean(own):.3f} ± {stats.sem(own) * stats.t.ppf(0.975, len(own) - 1):.3f}")
