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

TIMEOUT_SECONDS = 30
"""How long the server may stay silent."""


class DownloadProgress:
    """The progress bar that pooch drives. It also stops a download that exceeds the limit."""

    def __init__(self, bar: Progress) -> None:
        self.bar, self.task = bar, bar.add_task("")
        self.total = self.bytes_received = 0

    def update(self, count: int) -> None:
        self.bytes_received += count
        if max(self.bytes_received, self.total) > limits.DOWNLOAD_BYTES:
            raise InputError(f"it is over the limit of {limits.DOWNLOAD_BYTES >> 30} GiB")
        self.bar.update(self.task, completed=self.bytes_received, total=self.total or None)

    def reset(self) -> None:
        self.bytes_received = 0

    def close(self) -> None:
        self.bar.stop()


def download_file_name(*urls: str) -> str:
    """Return the first of the addresses' file names that has a known extension."""
    for url in urls:
        with suppress(ValueError):
            name = PurePosixPath(urlsplit(url).path.replace("\\", "/")).name
            if names.has_extension(name, (*names.ARCHIVES, ".mat")) and not names.is_system_file(name):
                return name
    return "download.zip"


def download_dataset(url: str, target: Path, load: Callable[[Path], LoadedDataset]) -> LoadedDataset:
    """Download to `target` unless a loadable file is there already. A download that does not load is not kept."""
    if target.exists():
        try:
            return load(target)
        except InputError as error:
            terminal.print_note(f"{error}\nReplacing {target}.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The folder is hidden, so loaders ignore what an interrupted download leaves in it.
        with tempfile.TemporaryDirectory(prefix=".download-", dir=target.parent) as folder:
            temporary_path = Path(folder, target.name)
            download_file(url, temporary_path)
            try:
                dataset = load(temporary_path)
            except InputError as error:
                cause = str(error).replace(names.absolute_posix_path(temporary_path), target.name)
                raise InputError(f"what came from {url} does not decode, and was not kept: {cause}") from None
            temporary_path.replace(target)
            return dataset
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from None


def download_file(url: str, path: Path) -> None:
    terminal.print_note(f"Downloading {url}")
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=terminal.console(stderr=True), disable=not sys.stderr.isatty()) as bar:
            pooch.HTTPDownloader(progressbar=DownloadProgress(bar), chunk_size=2**16, timeout=TIMEOUT_SECONDS)(
                url, str(path), None
            )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {url}: {error}\nTry again, give another address to --url, or fetch the file yourself "
            "and give it to --data"
        ) from None
