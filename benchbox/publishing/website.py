"""`benchbox.site`: a folder of boards as static pages, under a front page that sums them up."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from natsort import natsorted

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.errors import abbreviated_list
from benchbox.experiments import suite_file
from benchbox.experiments.suite_file import Suite
from benchbox.publishing import folders
from benchbox.publishing.ranked_board import rank
from benchbox.rendering.addresses import Listing, SiteLinks, addresses, entries_of
from benchbox.rendering.board import Leaderboard, draw_charts


@validate_arguments
def site(folder: str | Path, *, out: str | Path) -> Path:
    """Write a page for each folder of results in `folder`, and a front page, whose path is returned.

    The front page takes its title and notes from `folder`/summary.toml. If any result is unsound, nothing is written.
    """
    folder, out = Path(folder), Path(out)
    files.check_writable(out)
    ranked, summary = folders.board_folders(folder), folder / folders.SUMMARY
    stated = suite_file.read_suite(summary) if summary.is_file() else Suite(title="Leaderboards")
    unrun = [
        Listing(suite.parent.name, suite_file.read_suite(suite).title, f"{suite.parent.name}/{suite.name}")
        for suite in natsorted(folder.glob("[!.]*/suite.toml"))
        if suite.parent not in ranked
    ]
    boards = {one.name: titled(rank(one), one.name) for one in terminal.progress(ranked, len(ranked), "ranking")}
    front = folders.summary_board(boards.values(), stated)
    elsewhere = {
        thing: f"{link(name)}#{address}"
        for name, board in boards.items()
        for thing, address in addresses(board.sections).items()
    }
    listings = by_kind(boards, front) | {"Suites without results": unrun}
    pages = [(out / name, board, SiteLinks(home=stated.title)) for name, board in boards.items()]
    pages.append((out, front, SiteLinks(listings=listings, elsewhere=elsewhere)))
    drawn = draw_charts(board for _, board, _ in pages)
    contents = {
        place / name: content
        for place, board, setting in pages
        for name, content in board.contents(drawn, setting).items()
    }
    files.write_outputs(contents)
    return out / "index.html"


def titled(board: Leaderboard, name: str) -> Leaderboard:
    """By its folder, unless its suite gives a title."""
    return replace(board, title=name) if board.title == Suite().title else board


def by_kind(boards: Mapping[str, Leaderboard], front: Leaderboard) -> dict[str, list[Listing]]:
    summed_up, robustness, others = [], [], []
    for name, board in boards.items():
        entries = terminal.count_with_noun(
            sum(len(entries_of(section)) for section in board.sections), "entry", "entries"
        )
        datasets = dict.fromkeys(one.first.dataset.marked(one.first.dataset.name) for one in board.rankings)
        listing = Listing(name, board.title, f"{entries} on {abbreviated_list(list(datasets))}", link(name))
        if any(ranking in front.rankings for ranking in board.rankings):
            summed_up.append(listing)
        elif folders.is_perturbed(board):
            robustness.append(listing)
        else:
            others.append(listing)
    rest = "Other boards" if summed_up or robustness else "Boards"
    return {"Boards in the summary": summed_up, "Robustness and invariance": robustness, rest: others}


def link(name: str) -> str:
    """With the file's name, which a browser does not add when there is no server."""
    return f"{quote(name)}/index.html"
