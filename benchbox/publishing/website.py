"""`benchbox.site`: a folder of boards as static web pages, under a front page that summarizes them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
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
from benchbox.rendering.board import Leaderboard, draw_charts
from benchbox.rendering.html_pages import BoardListing, SiteLinks
from benchbox.rendering.identifiers import page_anchors
from benchbox.rendering.wording import dataset_title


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
    with garbage_collection_paused():
        boards = {path.name: load_titled_board(path) for path in terminal.progress(folders, len(folders), "ranking")}
        leaderboards = {name: Leaderboard(board) for name, board in boards.items()}
        summary = replace(summary_board(boards, summary_suite), title=title)
        front_links = SiteLinks(
            manual_url=manual_url,
            listings_by_heading=list_boards(boards, summary) | {"Not run yet": list_suites_without_results(folder)},
            board_urls={
                target: f"{board_url(name)}#{anchor}"
                for name, leaderboard in leaderboards.items()
                for target, anchor in page_anchors(leaderboard.tables_by_section).items()
            },
        )
        pages = [(out / name, leaderboard, board_links) for name, leaderboard in leaderboards.items()]
        pages.append((out, Leaderboard(summary), front_links))
        chart_files = draw_charts([chart for _, leaderboard, _ in pages for chart in leaderboard.charts])
        contents = {
            page_folder / name: content
            for page_folder, leaderboard, links in pages
            for name, content in leaderboard.all_files(chart_files, links).items()
        }
    files.write_outputs(contents, force=force)
    return out / "index.html"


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


def load_titled_board(folder: Path) -> Board:
    """Load a board, and name it after its folder unless its suite gives a title."""
    board = load_board(folder)
    return replace(board, title=folder.name) if board.title == Suite().title else board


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
    datasets = dict.fromkeys(result.dataset.marked(dataset_title(result)) for result in results)
    return f"{terminal.count_with_noun(len(methods), 'descriptor')} on {abbreviated_list(list(datasets))}."


def list_suites_without_results(folder: Path) -> list[BoardListing]:
    listings, folders_with_results = [], board_folders(folder)
    for path in natsorted(folder.glob(f"[!.]*/{SUITE_FILE}")):
        if path.parent not in folders_with_results:
            suite = read_suite(path)
            listings.append(
                BoardListing(suite.title, suite.description or f"Its suite is {path.parent.name}/{path.name}.")
            )
    return listings


def board_url(folder_name: str) -> str:
    """The address includes index.html, which a browser does not add when there is no server."""
    return f"{quote(folder_name)}/index.html"
