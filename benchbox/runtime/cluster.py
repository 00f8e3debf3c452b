"""Connecting to a Dask cluster, and checking that its workers can do the work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benchbox.core.errors import InputError, PluginError
from benchbox.runtime import provenance
from benchbox.runtime.parallel import Workers

CONNECT_SECONDS = 5
WORKER_SECONDS = 30


@contextmanager
def connect(scheduler: Any, scratch: Path) -> Iterator[Workers]:
    """The workers of a scheduler's address, or of a client, which is left open."""
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs Dask: in your clone of benchbox, run pip install ".[cluster]"') from None
    with ExitStack() as stack:
        client: Any = scheduler
        if isinstance(scheduler, str):
            try:
                client = stack.enter_context(distributed.Client(scheduler, timeout=CONNECT_SECONDS))  # type: ignore[no-untyped-call]
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        check(client, scratch)
        try:
            yield Workers(sum(client.nthreads().values()), client)
        except distributed.KilledWorker as error:
            raise PluginError(f"one task killed several workers: {error}") from None


def check(client: Any, scratch: Path) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
        found = client.run(survey, scratch)
    except TimeoutError:
        raise InputError(
            f"the Dask scheduler has had no worker for {WORKER_SECONDS} s; start one with `dask worker`"
        ) from None
    except ImportError as error:
        raise InputError(f"the Dask workers need benchbox installed: {error}") from None
    for worker, (sees, versions) in found.items():
        if not sees:
            raise InputError(f"worker {worker} cannot see {scratch}; set BENCHBOX_CACHE to a folder that all share")
        if differing := [name for name, version in provenance.versions().items() if versions.get(name) != version]:
            raise InputError(f"worker {worker} has another version of {', '.join(differing)}; use one environment")


def survey(scratch: Path) -> tuple[bool, dict[str, str]]:
    return scratch.is_dir(), provenance.versions()
