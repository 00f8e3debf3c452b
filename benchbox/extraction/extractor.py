"""A recipe's features for many clips: from the cache or from workers, into a file."""

import shutil
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, PluginError
from benchbox.datasets.loading import Data
from benchbox.extraction.describing import Described, Recipe, describe
from benchbox.extraction.feature_table import Table
from benchbox.extraction.rows import write_rows
from benchbox.runtime import cache
from benchbox.runtime.parallel import Workers

NO_VALUES = np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Extracted:
    table: Table
    clips: dict[int, Described]
    """What there is to know of each clip, without its values."""
    seconds: float


class Extractor:
    """Describes some of a dataset's clips by one recipe."""

    def __init__(self, recipe: Recipe, data: Data, wanted: Iterable[int], workers: Workers, *, cached: bool) -> None:
        self.recipe, self.data, self.workers, self.cached = recipe, data, workers, cached
        # Ordered by content, so that neither a row's place nor a tie depends on a name or a label.
        self.wanted = sorted(wanted, key=lambda position: (data.masks[position].digest, position))
        self.key = recipe.cache_key() if cached else None
        self.ready: dict[int, Described] = {}
        self.seconds = 0.0

    def sample(self) -> tuple[int, Described]:
        """A usable clip of middling length and its features, to learn their shape and size before the real work."""
        start = time.perf_counter()
        by_length = sorted(self.wanted, key=lambda position: self.data.masks[position].usable)
        for position in by_length[len(by_length) // 2 :] + by_length[: len(by_length) // 2]:
            if position not in self.ready:
                [self.ready[position]] = self.described([position])
            if self.ready[position].steps:
                self.seconds += time.perf_counter() - start
                return position, self.ready[position]
        filters = " and ".join(map(str, self.recipe.filters))
        raise InputError(f"nothing is left of any clip after {filters}" if filters else "every clip is blank")

    def bytes_needed(self) -> int:
        """An estimate of the features' size, from the sample."""
        position, sample = self.sample()
        if self.recipe.windows.component.name == "clip" and not sample.sequence:
            return sample.values.nbytes * len(self.wanted)
        frames = sum(self.data.masks[other].usable for other in self.wanted)
        return sample.values.nbytes * frames // self.data.masks[position].usable

    def extract(self, folder: Path) -> Extracted:
        first, sample = self.sample()
        start = time.perf_counter()
        clips: dict[int, Described] = {}

        def windows(results: Iterable[Described]) -> Iterator[Array]:
            for result, position in zip(results, self.wanted, strict=True):
                if result.steps and result.form != sample.form:
                    name, (start, end) = self.data.clips[position].name, result.frames[0]
                    raise PluginError(
                        f"{self.recipe.descriptor} on clip {name}, frames {start}-{end}: the features' shape is "
                        f"{result.form}, but {sample.form} on clip {self.data.clips[first].name}; "
                        "their length must not change"
                    )
                clips[position] = replace(result, values=NO_VALUES)
                yield from result.windows()

        title = self.recipe.descriptor.component.name
        if self.recipe.descriptor.component.cache and self.cached and not self.recipe.descriptor.code_digest:
            terminal.note(f"{title} is not cached: its code has no file, or was edited after this process began")
        with closing(self.described(self.wanted)) as results:
            rows = write_rows(folder, windows(terminal.progress(results, len(self.wanted), title)))
        owners = np.repeat(self.wanted, [len(clips[position].steps) for position in self.wanted])
        return Extracted(Table(rows, owners), clips, self.seconds + time.perf_counter() - start)

    def described(self, positions: Sequence[int]) -> Generator[Described, None, None]:
        work = partial(describe, self.recipe)
        clips = {position: (self.data.clips[position].name, self.data.masks[position]) for position in positions}
        missing = {
            position: clip
            for position, clip in clips.items()
            if position not in self.ready and not (self.key and self.entry(position).exists())
        }
        room = cache.limit() if self.key else 0
        with closing(self.workers.map(work, list(missing.values()), nogil=self.recipe.nogil)) as fresh:
            for position in positions:
                result = self.ready.get(position) or (None if position in missing else recall(self.entry(position)))
                if result is None:
                    result = next(fresh) if position in missing else work(clips[position])
                    room -= result.values.nbytes
                    if self.key and room >= 0:
                        keep(self.entry(position), result)
                yield result

    def entry(self, position: int) -> Path:
        return cache.entry("features", f"{self.key}-{self.data.masks[position].digest}")


def keep(entry: Path, described: Described) -> None:
    fields = vars(described) | {
        "values": (described.values.shape, described.values.tobytes()),
        "seconds_per_frame": None,
    }
    with suppress(InputError):  # The run can do without its cache.
        cache.write(entry, msgspec.msgpack.encode(fields))


def recall(entry: Path) -> Described | None:
    if (content := cache.read(entry)) is None:
        return None
    fields = msgspec.msgpack.decode(content)
    shape, values = fields.pop("values")
    return Described(np.frombuffer(values, np.float32).reshape(shape), **fields)


def check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"the features need about {needed / 2**20:,.0f} MiB, and the disk of {cache.folder()} has "
            f"{free / 2**20:,.0f} MiB free; set BENCHBOX_CACHE to a larger disk, or use --no-cache or longer windows"
        )
