"""The figures of docs/statistics.md: `python tests/leaderboard/simulation.py`."""

import numpy as np

from benchbox.leaderboard import statistics

PEOPLE = 9
CLIPS = 10
"""Of each person."""


def abilities(rng, mean, spread, shape):
    """Accuracies from a beta distribution. `spread` is the correlation between two answers that share one."""
    return rng.beta(mean * (1 / spread - 1), (1 - mean) * (1 / spread - 1), shape)


def right(rng, accuracy, windows):
    """Each person's count of right answers. Windows of one clip tend to be right or wrong together."""
    accuracy = np.clip(accuracy, 1e-6, 1 - 1e-6)[..., None]
    by_clip = abilities(rng, accuracy, 0.3, (*accuracy.shape[:-1], CLIPS))
    return rng.binomial(windows, by_clip).sum(axis=-1)


def coverage(rng, trials, mean, spread, windows):
    """How often the interval holds the truth, and its mean width."""
    correct = right(rng, abilities(rng, mean, spread, (trials, PEOPLE)), windows)
    total = np.full(PEOPLE, CLIPS * windows)
    low, high = np.array([statistics.interval(own, total, PEOPLE * CLIPS) for own in correct]).T
    return np.mean((low <= mean) & (mean <= high)), np.mean(high - low)


def told(correct, windows):
    return statistics.against_best(correct, np.full(correct.shape, CLIPS * windows)) <= statistics.ALPHA


def false_alarms(rng, trials, entries, mean, windows, people=PEOPLE):
    """How often any of several equal methods, each of which suits other people, is called worse than the best."""
    accuracy = abilities(
        rng, abilities(rng, mean, 0.1, (trials, 1, people)).clip(0.01, 0.99), 0.05, (trials, entries, people)
    )
    return np.mean([told(correct, windows).any() for correct in right(rng, accuracy, windows)])


def power_of_steady_gap(rng, trials, gap, noise, entries=14):
    """The last entry loses `gap` of each person's 90 windows; every entry varies by `noise` from person to person."""
    shares = rng.uniform(0.8, 0.97, (trials, 1, PEOPLE)) + rng.normal(0, noise, (trials, entries, PEOPLE))
    shares[:, -1] -= gap
    return np.mean([told(correct, 9)[-1] for correct in np.round(90 * shares.clip(0, 1))])


def power_of_chance_gap(rng, trials, gap, windows, entries=14):
    """The last entry's chance is `gap` lower for each person, and every entry errs on clips of its own."""
    accuracy = np.repeat(rng.uniform(0.85, 0.99, (trials, 1, PEOPLE)), entries, axis=1)
    accuracy[:, -1] -= gap
    return np.mean([told(correct, windows)[-1] for correct in right(rng, accuracy, windows)])


def main(trials=2000):
    rng = np.random.default_rng(0)
    print("truth, correlation: coverage and width for clips, then for windows")
    for mean in (0.6, 0.8, 0.9, 0.93, 0.99):
        for spread in (0.02, 0.1, 0.3):
            found = [figure for windows in (1, 9) for figure in coverage(rng, trials, mean, spread, windows)]
            print(mean, spread, *(f"{100 * figure:.1f}" for figure in found))
    print("entries, accuracy: false alarms for clips and windows")
    for entries in (2, 5, 14):
        for mean in (0.7, 0.9):
            print(entries, mean, *(f"{false_alarms(rng, trials, entries, mean, windows):.1%}" for windows in (1, 9)))
    print("entries, gap: power for a steady gap (noise 1, 2, 3 points), then a gap in chance (clips, windows)")
    for entries in (2, 14):
        for gap in (0.05, 0.1, 0.2):
            steady = [power_of_steady_gap(rng, trials, gap, noise, entries) for noise in (0.01, 0.02, 0.03)]
            chance = [power_of_chance_gap(rng, trials, gap, windows, entries) for windows in (1, 9)]
            print(entries, gap, *(f"{power:.0%}" for power in steady + chance))


if __name__ == "__main__":
    main()
