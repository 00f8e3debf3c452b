"""The figures of docs/statistics.md: `python tests/leaderboard/simulation.py`.

A method is synthetic features and a real nearest neighbour, under leave-subject-out.
"""

import numpy as np

from benchbox.leaderboard import statistics
from benchbox.leaderboard.standing import leading, standings

CLASSES = 10
MEANS = np.random.default_rng(5).normal(size=(CLASSES, 6))
METHODS = {
    "96": {"noise": 0.3},
    "87": {"noise": 0.42},
    "72": {"noise": 0.55},
    "64": {"noise": 0.62},
    "44": {"noise": 0.85},
    "skewed": {"noise": 0.3, "failing": 0.1},
    "very skewed": {"noise": 0.3, "failing": 0.2},
}
"""By their accuracy with nine people. A skewed one has four times the noise for a share of the people."""


def trial(rng, people, noise, failing=0):
    """One method's sample, on new people who each do every class once."""
    spread = noise * rng.lognormal(0, 0.15, people) * np.where(rng.random(people) < failing, 4, 1)
    style, own = rng.normal(size=(people, 1, 6)), rng.normal(size=(people, CLASSES, 6))
    features = (MEANS + spread[:, None, None] * (0.6 * style + own)).reshape(-1, 6).astype(np.float32)
    person, label = np.divmod(np.arange(len(features)), CLASSES)
    distances = (features**2).sum(axis=1) - 2 * features @ features.T
    distances[person[:, None] == person] = np.inf
    correct = (label[distances.argmin(axis=1)] == label).reshape(people, -1).sum(axis=1)
    return statistics.Sample(correct, np.full(people, CLASSES), people * CLASSES, overlapping=True)


def pool(rng, people, method, size):
    return [trial(rng, people, **METHODS[method]) for _ in range(size)]


def truth(samples):
    return np.mean([sample.accuracy for sample in samples])


def coverage(samples):
    true = truth(samples)
    return np.mean([low <= true <= high for low, high in map(statistics.interval, samples)])


def gap_coverage(rng, first, second, trials):
    true = truth(first) - truth(second)
    gaps = [statistics.paired_gap(rng.choice(first), rng.choice(second)) for _ in range(trials)]
    return np.mean([gap.low <= true <= gap.high for gap in gaps])


def behind(rng, pools, trials):
    """Whether each entry is called behind in each trial. An entry is drawn from each pool."""
    tables = ([own[rng.integers(len(own))] for own in pools] for _ in range(trials))
    return np.array([[one.behind for one in standings(table, leading(table))] for table in tables])


def main(trials=1000):
    rng = np.random.default_rng(0)
    for people in (9, 50):
        pools = {method: pool(rng, people, method, 2 * trials) for method in METHODS}
        print(people, "people; accuracy, and its coverage")
        for method, own in pools.items():
            print(f"  {method}: {truth(own):.1%}, {coverage(own):.1%}")
        for first, second in [("72", "72"), ("44", "44"), ("96", "72"), ("skewed", "96"), ("very skewed", "96")]:
            print(f"  gap of {first} and {second}: {gap_coverage(rng, pools[first], pools[second], 2 * trials):.1%}")
        for method in ("96", "72", "44", "skewed"):
            print(
                f"  some of 15 behind, all {method}: {behind(rng, [pools[method]] * 15, trials).any(axis=1).mean():.1%}"
            )
        for method in ("87", "72", "64"):
            field = [pools["96"]] * 8 + [pools["72"]] * 6
            among, alone = (behind(rng, [*own, pools[method]], trials // 2)[:, -1] for own in (field, field[:1]))
            print(f"  power for {method} against 96: {among.mean():.0%} among 15, {alone.mean():.0%} alone")


if __name__ == "__main__":
    main()
