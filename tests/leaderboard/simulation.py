"""Measure the coverage, false alarms and power in docs/statistics.md: `python tests/leaderboard/simulation.py`.

A simulated method is a real nearest-neighbour classifier on synthetic features. Each person performs each of ten
classes once. A method's true accuracy is its mean over thousands of simulated datasets.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchbox.leaderboard import significance
from benchbox.leaderboard.compared_scores import compare_pooled_scores, compare_scores

CLASS_COUNT, FEATURE_COUNT = 10, 6
CLASS_MEANS = np.random.default_rng(5).normal(size=(CLASS_COUNT, FEATURE_COUNT))
FIXED_TRAINING_PEOPLE = 10


class Method(NamedTuple):
    noise: float
    failure_rate: float = 0
    """The share of people for whom the noise is four times as large."""


class Design(NamedTuple):
    people: int
    leave_subject_out: bool = True
    """If false, all the people are tested against one fixed training set, as in the gait protocols."""


METHODS = {
    "96": Method(0.3),
    "87": Method(0.42),
    "72": Method(0.55),
    "44": Method(0.85),
    "skewed": Method(0.3, failure_rate=0.1),
    "very skewed": Method(0.3, failure_rate=0.2),
}
"""The even methods are named after their accuracy with nine people."""
SINGLE_DESIGNS = {"9 people": Design(9), "50 people": Design(50), "10 people, fixed training set": Design(10, False)}
POOLED_DESIGNS = {
    "9, 10 and 8 people": [Design(9), Design(10), Design(8)],
    "10 and 50 people, fixed training sets": [Design(10, False), Design(50, False)],
}
EVEN_PAIRS = [("72", "72"), ("44", "44"), ("96", "72")]
EQUAL_METHODS = ["96", "72", "44", "skewed"]


def draw_features(rng, people, method):
    """Return a row for each person and class. A person's style shifts all their rows alike."""
    noise = method.noise * rng.lognormal(0, 0.15, people) * np.where(rng.random(people) < method.failure_rate, 4, 1)
    styles = rng.normal(size=(people, 1, FEATURE_COUNT))
    variations = rng.normal(size=(people, CLASS_COUNT, FEATURE_COUNT))
    features = CLASS_MEANS + noise[:, None, None] * (0.6 * styles + variations)
    return features.reshape(-1, FEATURE_COUNT).astype(np.float32)


def simulate_datasets(rng, design, method, count):
    """Return a method's counts of correct answers on each of `count` new datasets."""
    fixed_gallery = draw_features(rng, FIXED_TRAINING_PEOPLE, method)
    person, label = np.divmod(np.arange(design.people * CLASS_COUNT), CLASS_COUNT)
    same_person = person[:, None] == person
    datasets = []
    for _ in range(count):
        probes = draw_features(rng, design.people, method)
        gallery = probes if design.leave_subject_out else fixed_gallery
        distances = (gallery**2).sum(axis=1) - 2 * probes @ gallery.T
        if design.leave_subject_out:
            distances[same_person] = np.inf
        correct = (distances.argmin(axis=1) % CLASS_COUNT == label).reshape(design.people, -1).sum(axis=1)
        total = np.full(design.people, CLASS_COUNT)
        datasets.append(significance.UnitCounts(correct, total, len(probes), design.leave_subject_out))
    return datasets


class Simulation:
    """Many simulated datasets for each method and design, from which tables are drawn at random."""

    def __init__(self, rng, designs, methods=METHODS, size=3000):
        self.rng, self.designs = rng, designs
        self.datasets = {
            name: [simulate_datasets(rng, design, METHODS[name], size) for design in designs] for name in methods
        }
        self.true_accuracy = {
            name: np.mean([[counts.accuracy for counts in datasets] for datasets in by_design])
            for name, by_design in self.datasets.items()
        }

    def draw(self, method):
        """Return one method's counts on one dataset of each design."""
        return [datasets[self.rng.integers(len(datasets))] for datasets in self.datasets[method]]

    def draw_gaps(self, first, second):
        return list(map(significance.paired_gap, self.draw(first), self.draw(second)))

    def score_coverage(self, method):
        [datasets] = self.datasets[method]
        intervals = map(significance.accuracy_interval, datasets)
        return np.mean([low <= self.true_accuracy[method] <= high for low, high in intervals])

    def gap_coverage(self, first, second, trials):
        """The share of intervals that hold the true gap. The pooled interval of one dataset is the corrected t."""
        true_gap = self.true_accuracy[first] - self.true_accuracy[second]
        gaps = (significance.pool_gaps(self.draw_gaps(first, second)) for _ in range(trials))
        return np.mean([gap.low <= true_gap <= gap.high for gap in gaps])

    def pair_verdict_rate(self, first, second, verdicts, trials, margin=None):
        """The share of comparisons of two methods that end in one of these verdicts."""
        outcomes = (significance.pooled_verdict(self.draw_gaps(first, second), margin) for _ in range(trials))
        return np.mean([verdict in verdicts for verdict in outcomes])

    def table_verdicts(self, methods, trials, reference=None):
        """Return the verdict on each of some methods, in each of many tables."""
        verdicts = []
        for _ in range(trials):
            counts = [self.draw(method) for method in methods]
            if len(self.designs) == 1:
                scores = compare_scores([on_dataset for [on_dataset] in counts], reference)
            else:
                scores = compare_pooled_scores(counts, reference)
            verdicts.append([score.verdict for score in scores])
        return np.array(verdicts)

    def false_alarm_rate(self, method, trials, reference=None):
        """The share of tables of 15 equal methods in which any is called behind or ahead."""
        return np.isin(self.table_verdicts([method] * 15, trials, reference), ["behind", "ahead"]).any(axis=1).mean()

    def false_alarm_rate_ignoring_selection(self, method, trials):
        """The same for pooled gaps, if Holm's correction covered only the 14 gaps to the method that came out best."""
        alarms = []
        for _ in range(trials):
            counts = [self.draw(method) for _ in range(15)]
            best = int(np.argmax([sum(on_dataset.accuracy for on_dataset in of_method) for of_method in counts]))
            alarms.append(any(score.verdict == "behind" for score in compare_pooled_scores(counts, reference=best)))
        return np.mean(alarms)


def print_range(title, rates):
    print(f"  {title}: {min(rates):.1%} to {max(rates):.1%}", flush=True)


def report(simulation, trials):
    is_single_dataset = len(simulation.designs) == 1
    accuracy = simulation.true_accuracy
    if is_single_dataset:
        print_range("a score's interval covers", [simulation.score_coverage(name) for name in ("96", "87", "72", "44")])
    print_range("a gap's interval covers", [simulation.gap_coverage(*pair, 4 * trials) for pair in EVEN_PAIRS])
    for method in ("skewed", "very skewed"):
        print(f"  a gap's interval covers, {method}: {simulation.gap_coverage(method, '96', 4 * trials):.1%}")
    print_range(
        "one of two equal methods is behind",
        [simulation.pair_verdict_rate(name, name, ("ahead", "behind"), 4 * trials) for name in EQUAL_METHODS],
    )
    print_range(
        "any of 15 equal methods is behind", [simulation.false_alarm_rate(name, trials) for name in EQUAL_METHODS]
    )
    if not is_single_dataset:
        print(f"  the same with --reference: {simulation.false_alarm_rate('72', trials, reference=0):.1%}")
        ignoring_selection = simulation.false_alarm_rate_ignoring_selection("72", trials)
        print(f"  the same if the choice of the best were ignored: {ignoring_selection:.1%}")
    margin = accuracy["96"] - accuracy["87"]
    false_equivalence = simulation.pair_verdict_rate("87", "96", ("equivalent",), 4 * trials, margin)
    print(f"  a gap as large as the margin is called equivalent: {false_equivalence:.1%}")
    for method in ("87", "72"):
        among_two = simulation.pair_verdict_rate(method, "96", ("behind",), trials)
        among_many = simulation.table_verdicts(["96"] * 8 + ["72"] * 6 + [method], trials // 5)[:, -1] == "behind"
        points = 100 * (accuracy["96"] - accuracy[method])
        print(f"  {points:.0f} points worse is behind: {among_two:.0%} of 2 methods, {among_many.mean():.0%} of 15")


def main(trials=800):
    rng = np.random.default_rng(0)
    for title, design in SINGLE_DESIGNS.items():
        print(f"One dataset of {title}")
        report(Simulation(rng, [design]), trials)
    for title, designs in POOLED_DESIGNS.items():
        print(f"Pooled over datasets of {title}")
        report(Simulation(rng, designs), trials)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
