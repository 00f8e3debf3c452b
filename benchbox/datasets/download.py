"""Fetching a dataset. Nothing else in benchbox touches the network."""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pooch
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from benchbox.core import terminal
from benchbox.core.errors import InputError
from benchbox.datasets.formats import limits, names
from benchbox.datasets.loading import LoadedDataset

PATIENCE = 30
"""Seconds without an answer."""


class Meter:
    """The progress bar that pooch drives. It also stops a download that has no end."""

    def __init__(self, bar: Progress) -> None:
        self.bar, self.task = bar, bar.add_task("")
        self.total = self.done = 0

    def update(self, count: int) -> None:
        self.done += count
        if max(self.done, self.total) > limits.DOWNLOAD_BYTES:
            raise InputError(f"it is over the limit of {limits.DOWNLOAD_BYTES >> 30} GiB")
        self.bar.update(self.task, completed=self.done, total=self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.bar.stop()


def file_name(*urls: str) -> str:
    """The first of the addresses' file names that says what kind of file it is."""
    for url in urls:
        with suppress(ValueError):
            name = PurePosixPath(urlsplit(url).path.replace("\\", "/")).name
            if names.has_extension(name, (*names.ARCHIVES, ".mat")) and not names.is_system_file(name):
                return name
    return "download.zip"


def download_dataset(url: str, target: Path, load: Callable[[Path], LoadedDataset]) -> LoadedDataset:
    """Download to `target` unless it decodes already. Only a file that decodes ever gets that name."""
    if target.exists():
        try:
            return load(target)
        except InputError as error:
            terminal.print_note(f"{error}\nReplacing {target}.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Hidden, so that loaders pass over what a killed download leaves.
        with tempfile.TemporaryDirectory(prefix=".download-", dir=target.parent) as folder:
            staged = Path(folder, target.name)
            fetch(url, staged)
            try:
                data = load(staged)
            except InputError as error:
                cause = str(error).replace(names.absolute_posix_path(staged), target.name)
                raise InputError(f"what came from {url} does not decode, and was not kept: {cause}") from None
            staged.replace(target)
            return data
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from None


def fetch(url: str, path: Path) -> None:
    terminal.print_note(f"Downloading {url}")
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=terminal.console(stderr=True), disable=not sys.stderr.isatty()) as bar:
            pooch.HTTPDownloader(progressbar=Meter(bar), chunk_size=2**16, timeout=PATIENCE)(url, str(path), None)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {url}: {error}\nTry again, give another address to --url, or fetch the file yourself "
            "and give it to --data"
        ) from None
