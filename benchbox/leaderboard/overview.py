"""The summary across datasets: each descriptor's place on each board of a track, and overall."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from benchbox.core.grouping import group_by
from benchbox.leaderboard.comparable import groups, track_title
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.standing import competition_ranks


@dataclass(frozen=True, eq=False)
class Placings:
    """One descriptor's best entry on each board that it is on."""

    descriptor: str
    """Or the name that a suite gives some of its entries."""
    entries: dict[Ranking, Entry]
    ranks: dict[Ranking, int]
    """Among the descriptors, which may have several entries."""

    @property
    def mean_rank(self) -> float:
        return fmean(self.ranks.values())

    @property
    def mean_gap(self) -> float:
        return fmean(entry.score.gap.gap if entry.score.gap else 0 for entry in self.entries.values())


@dataclass(frozen=True, eq=False)
class Overview:
    title: str
    boards: list[Ranking]
    placings: list[Placings]
    """Those that are on every board come first, by their mean gap."""

    def is_complete(self, own: Placings) -> bool:
        return len(own.entries) == len(self.boards)


def overviews(rankings: Sequence[Ranking]) -> list[Overview]:
    """One for each track that has boards of several datasets. Still shapes and clips are summed up apart."""
    plain = [ranking for ranking in rankings if not (ranking.first.perturb or ranking.first.rerank)]
    found = []
    for own in groups(plain, lambda ranking: (ranking.first.still, ranking.first.track)):
        # A study of a few descriptors says little of the field.
        most = max(len(leaders(ranking)) for ranking in own)
        boards = [ranking for ranking in own if len(leaders(ranking)) > max(most / 2, 1)]
        if len({board.first.dataset.name for board in boards}) > 1:
            title = f"Across datasets of {boards[0].first.noun}s, {track_title(boards[0].first)}"
            found.append(Overview(title, boards, placings(boards)))
    return sorted(found, key=lambda overview: overview.boards[0].first.still)


def leaders(ranking: Ranking) -> dict[str, Entry]:
    entries = group_by(ranking.entries, lambda entry: entry.name.given or entry.result.descriptor.name)
    return {descriptor: own[0] for descriptor, own in entries.items()}


def placings(boards: Sequence[Ranking]) -> list[Placings]:
    found: dict[str, Placings] = {}
    for board in boards:
        best = leaders(board)
        for (descriptor, entry), rank in zip(
            best.items(), competition_ranks([-entry.rank for entry in best.values()]), strict=True
        ):
            own = found.setdefault(descriptor, Placings(descriptor, {}, {}))
            own.entries[board], own.ranks[board] = entry, rank
    return sorted(found.values(), key=lambda one: (len(one.entries) < len(boards), -one.mean_gap, one.descriptor))
