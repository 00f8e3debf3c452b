"""Reading result files and suites into boards."""

import functools
import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from natsort import natsorted

from benchbox.core import files
from benchbox.core.components import ComponentRecord
from benchbox.core.errors import InputError
from benchbox.core.grouping import as_list
from benchbox.experiments.consistency import read_validated_result
from benchbox.experiments.suite_file import Suite, read_suite
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard.boards import Board, board_from_results, summary_board
from benchbox.registry.discovery import Registry
from benchbox.results import packing, result_file
from benchbox.results.schema import DatasetInfo, Result

SUITE_FILE = "suite.toml"
SUMMARY_FILE = "summary.toml"
"""In a folder of boards, the suite that gives the summary's title, notes and margin."""


class ResultHeading(msgspec.Struct, frozen=True):
    """The fields of a result that say what was run. They are decoded without its clips and predictions."""

    dataset: DatasetInfo
    descriptor: ComponentRecord
    protocol: ComponentRecord
    perturb: ComponentRecord | None
    track: str = OWN
    rerank: ComponentRecord | None = None


class StoredResult(NamedTuple):
    """A result that has not been read in full yet, and the suite of its folder."""

    source: Result | Path
    heading: ResultHeading
    suite: Suite

    def load(self, registry: Registry) -> Result:
        return self.source if isinstance(self.source, Result) else read_validated_result(self.source, registry)


def load_board(
    results: Result | str | Path | Sequence[Result | str | Path],
    *,
    suite: str | Path | None = None,
    summary: bool = False,
    confusion: str | Sequence[str] | None = None,
    reference: str | None = None,
) -> Board:
    """Read, check and rank results. The arguments are those of `benchbox.rank`."""
    sources = as_list(results)
    paths = [Path(source) for source in sources if not isinstance(source, Result)]
    if summary and len(sources) == len(paths) == 1 and (paths[0] / SUMMARY_FILE).is_file():
        summary_suite = read_suite(Path(suite or paths[0] / SUMMARY_FILE))
        boards = {folder.name: load_board(folder) for folder in board_folders(paths[0])}
        for suite_path in natsorted(paths[0].glob(f"[!.]*/{SUITE_FILE}")):
            boards.setdefault(suite_path.parent.name, Board(suite_path.parent.name))
        return summary_board(boards, summary_suite, reference)
    if summary and len(sources) == len(paths) > 1 and all((path / SUITE_FILE).is_file() for path in paths):
        summary_suite = read_suite(Path(suite)) if suite else Suite()
        return summary_board({str(path): load_board(path) for path in paths}, summary_suite, reference)

    options = read_suite(Path(suite)) if suite else suite_of_folders(paths)
    if confusion:
        options = replace(options, confusion=as_list(confusion))
    registry = Registry()
    with garbage_collection_paused():
        loaded = [source for source in sources if isinstance(source, Result)]
        loaded += [read_validated_result(path, registry) for path in result_file.find_result_files(paths)]
        if not loaded:
            raise InputError("there are no results to rank")
        return board_from_results(loaded, options, registry, summary_only=summary, reference=reference)


def suite_of_folders(folders: Iterable[Path]) -> Suite:
    """Read the one suite that the folders hold, or return an empty suite if they hold none."""
    suite_paths = list({path.resolve(): path for folder in folders if (path := folder / SUITE_FILE).is_file()}.values())
    if len(suite_paths) > 1:
        listed = ", ".join(map(str, suite_paths))
        raise InputError(f"several folders have a suite ({listed}); choose one with --suite, or give --summary")
    return read_suite(suite_paths[0]) if suite_paths else Suite()


def list_results(sources: Sequence[Result | str | Path]) -> list[StoredResult]:
    """List results, and the result files in some folders. A file's suite is in its folder, or in the one above."""
    no_suite = Suite()
    read_suite_once = functools.cache(read_suite)
    stored = [StoredResult(source, read_heading(source), no_suite) for source in sources if isinstance(source, Result)]
    for path in result_file.find_result_files(Path(source) for source in sources if not isinstance(source, Result)):
        nearby_suites = [
            folder / SUITE_FILE for folder in path.absolute().parents[:2] if (folder / SUITE_FILE).is_file()
        ]
        stored.append(
            StoredResult(path, read_heading(path), read_suite_once(nearby_suites[0]) if nearby_suites else no_suite)
        )
    return stored


def read_heading(source: Result | Path) -> ResultHeading:
    if isinstance(source, Path):
        try:
            return msgspec.json.decode(files.read_user_text(source, "result", packing.MAX_BYTES), type=ResultHeading)
        except (msgspec.DecodeError, RecursionError):
            source = result_file.read(source)  # This raises an error that names the fault.
    return ResultHeading(
        source.dataset, source.descriptor, source.protocol, source.perturb, source.track, source.rerank
    )


def board_folders(folder: Path) -> list[Path]:
    """Return the folders directly inside a folder of boards that hold results."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds a folder for each board")
    if (folder / SUITE_FILE).is_file():
        raise InputError(f"{folder} is one board; give the folder above it, or use `benchbox leaderboard --out`")
    subfolders = natsorted(path for path in folder.glob("[!.]*") if path.is_dir())
    with_results = [subfolder for subfolder in subfolders if result_file.result_files_below(subfolder)]
    if not with_results:
        raise InputError(f"no folder in {folder} holds results; for a single board, use `benchbox leaderboard --out`")
    return with_results


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Pause the cycle collector. Results are millions of objects without cycles, which it would keep scanning."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
