"""`benchbox.site`: a folder of boards as static web pages, under a front page that summarizes them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from natsort import natsorted

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.experiments.suite_file import Suite, read_suite
from benchbox.leaderboard.boards import Board, summary_board
from benchbox.publishing.board_loading import (
    SUITE_FILE,
    SUMMARY_FILE,
    board_folders,
    garbage_collection_paused,
    load_board,
)
from benchbox.rendering.board import Leaderboard, draw_chart
from benchbox.rendering.html_pages import BoardListing, SiteLinks
from benchbox.rendering.identifiers import Anchors, page_anchors
from benchbox.rendering.wording import dataset_title
from benchbox.results.result_file import result_files_below
from benchbox.runtime import parallel
from benchbox.runtime.resources import usable_cores

MIN_BOARDS_PER_WORKER = 2
"""Starting a process takes about as long as building one small board."""


class BuiltBoard(NamedTuple):
    board: Board
    """Its results have lost their predictions, which the front page does not need and which are slow to send."""
    anchors: Anchors
    contents: dict[str, bytes | str]
    """The content of each of its files, by the path inside its folder."""


@validate_arguments
def site(folder: str | Path, *, out: str | Path, manual: str | None = None, force: bool = False) -> Path:
    """Build a static website with a page for each board, and a front page that summarizes them.

    No dataset is needed. If any result fails its checks, nothing is written.

    Parameters
    ----------
    folder : str or Path
        A folder that holds a folder of results for each board. Its optional summary.toml gives the front page's
        title, description and notes.
    out : str or Path
        The folder to write the site into.
    manual : str, optional
        The address of benchbox's manual, either absolute or relative to the front page, such as ``"manual"``.
        The pages then link to the manual, its glossary, and the gallery page of each built-in descriptor.
    force : bool, default False
        Replace files that benchbox did not write, or that were changed since.

    Returns
    -------
    Path
        The front page.

    Examples
    --------
    >>> import benchbox
    >>> benchbox.site("leaderboards", out="_site", manual="manual")  # doctest: +SKIP
    PosixPath('_site/index.html')
    """
    folder, out = Path(folder), Path(out)
    manual_url = manual_folder_url(manual)
    files.check_output_file(out / "index.html", force=force)
    folders = board_folders(folder)
    summary_suite = read_suite(folder / SUMMARY_FILE) if (folder / SUMMARY_FILE).is_file() else Suite()
    title = "Leaderboards" if summary_suite.title == Suite().title else summary_suite.title
    board_links = SiteLinks(manual_url=seen_from_subfolder(manual_url), front_page_title=title)
    built_boards = build_boards(folders, board_links)

    boards = {name: built.board for name, built in built_boards.items()}
    unrun_boards = boards_without_results(folder, folders)
    summary = replace(summary_board(boards | unrun_boards, summary_suite), title=title)
    unrun_listings = [BoardListing(board.title, board.description) for board in unrun_boards.values()]
    front_links = SiteLinks(
        manual_url=manual_url,
        listings_by_heading=list_boards(boards, summary) | {"Not run yet": unrun_listings},
        board_urls={
            target: f"{board_url(name)}#{anchor}"
            for name, built in built_boards.items()
            for target, anchor in built.anchors.items()
        },
    )
    front_page = Leaderboard(summary)
    front_files = front_page.all_files({chart: draw_chart(chart) for chart in front_page.charts}, front_links)
    contents = {out / path: content for path, content in front_files.items()}
    for name, built in built_boards.items():
        contents |= {out / name / path: content for path, content in built.contents.items()}
    files.write_outputs(contents, force=force)
    return out / "index.html"


def build_boards(folders: Sequence[Path], links: SiteLinks) -> dict[str, BuiltBoard]:
    """Build each board, by the name of its folder. Several are built in worker processes, the largest first."""
    build = partial(build_board, links=links)
    largest_first = sorted(folders, key=lambda folder: -sum(path.stat().st_size for path in result_files_below(folder)))
    worker_count = min(usable_cores(), len(folders) // MIN_BOARDS_PER_WORKER)
    with ExitStack() as stack:
        built_boards: Iterator[BuiltBoard] = map(build, largest_first)
        if worker_count > 1 and parallel.may_start_processes():
            processes = stack.enter_context(parallel.joblib_processes(worker_count))
            built_boards = parallel.map_in_rounds(processes, worker_count, build, largest_first)
        built_by_folder = dict(zip(largest_first, terminal.progress(built_boards, len(folders), "boards"), strict=True))
    return {folder.name: built_by_folder[folder] for folder in folders}


def build_board(folder: Path, links: SiteLinks) -> BuiltBoard:
    """Check and rank a folder's results, and make its files. The board is named after its folder if it has no title."""
    with garbage_collection_paused():
        board = load_board(folder)
        if board.title == Suite().title:
            board = replace(board, title=folder.name)
        leaderboard = Leaderboard(board)
        contents = leaderboard.all_files({chart: draw_chart(chart) for chart in leaderboard.charts}, links)
        for result in (result for ranking in board.rankings for entry in ranking.entries for result in entry.results):
            result.predictions.clear()
    return BuiltBoard(board, page_anchors(leaderboard.tables_by_section), contents)


def manual_folder_url(manual: str | None) -> str:
    """Return the manual's address with a final slash, or "" if there is no manual."""
    if not manual:
        return ""
    address = urlsplit(manual)
    if address.scheme not in ("", "http", "https", "file") or address.query or address.fragment:
        raise InputError(
            f"cannot link to the manual at {manual!r}; give the address of its folder, "
            "such as manual or https://example.org/manual"
        )
    return (manual.removesuffix("index.html") or ".").rstrip("/") + "/"


def seen_from_subfolder(url: str) -> str:
    """Turn an address that is relative to the front page into one for a board's page. An absolute one stays."""
    is_relative = url and not urlsplit(url).scheme and not url.startswith("/")
    return f"../{url}" if is_relative else url


def list_boards(boards: Mapping[str, Board], summary: Board) -> dict[str, list[BoardListing]]:
    """Sort the boards under the headings of the front page."""
    summarized, robustness, others = [], [], []
    for name, board in boards.items():
        listing = BoardListing(board.title, board.description or describe_board(board), board_url(name))
        if any(ranking in summary.rankings for ranking in board.rankings):
            summarized.append(listing)
        elif board.is_perturbed:
            robustness.append(listing)
        else:
            others.append(listing)
    others_heading = "Other boards" if summarized or robustness else ""
    return {"Datasets in the summary": summarized, "Robustness to damaged masks": robustness, others_heading: others}


def describe_board(board: Board) -> str:
    """Describe a board whose suite has no description, by its methods and datasets."""
    methods = {entry.result.descriptor.name for ranking in board.rankings for entry in ranking.entries}
    results = [ranking.first_result for ranking in board.rankings]
    datasets = dict.fromkeys(result.dataset.mark_if_synthetic(dataset_title(result)) for result in results)
    return f"{terminal.count_with_noun(len(methods), 'descriptor')} on {abbreviated_list(list(datasets))}."


def boards_without_results(folder: Path, folders_with_results: Sequence[Path]) -> dict[str, Board]:
    """Return an empty board for each suite that has not been run, by the name of its folder."""
    boards = {}
    for path in natsorted(folder.glob(f"[!.]*/{SUITE_FILE}")):
        if path.parent not in folders_with_results:
            suite = read_suite(path)
            boards[path.parent.name] = Board(suite.title, suite.description or f"See {path.parent.name}/{path.name}.")
    return boards


def board_url(folder_name: str) -> str:
    """The address includes index.html, which a browser does not add when there is no server."""
    return f"{quote(folder_name)}/index.html"
