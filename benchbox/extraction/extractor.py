"""A recipe's features for many clips: from the cache or from workers, into a file."""

import shutil
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError, PluginError, blame_worker_crash
from benchbox.datasets.loading import LoadedDataset
from benchbox.datasets.store import StoredClip
from benchbox.extraction import precomputed
from benchbox.extraction.calling import UNDECLARED, is_undeclared
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_clip
from benchbox.extraction.feature_cache import FeatureCache
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.runtime import cache
from benchbox.runtime.parallel import Workers

NO_VALUES = np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class ExtractedFeatures:
    table: FeatureTable
    clips: dict[int, ClipFeatures]
    """What there is to know of each clip, without its values."""
    notes: list[str]
    seconds: float


class Extractor:
    """Describes some of a dataset's clips by one recipe."""

    def __init__(
        self, recipe: FeatureRecipe, data: LoadedDataset, wanted: Iterable[int], workers: Workers, *, cached: bool
    ) -> None:
        self.recipe, self.data, self.workers = recipe, data, workers
        # Ordered by content, so that neither a row's place nor a tie depends on a name or a label.
        self.wanted = sorted(wanted, key=lambda position: (data.masks[position].digest, position))
        self.by_length = sorted(self.wanted, key=lambda position: data.masks[position].usable)
        key = recipe.cache_key() if cached else None
        self.cache = FeatureCache(key) if key else None
        self.ready: dict[int, ClipFeatures] = {}
        self.notes: list[str] = []
        self.seconds = 0.0
        if cached and recipe.descriptor.component.cache and not recipe.descriptor.code_digest:
            terminal.print_note(
                f"{recipe.descriptor} is not cached: its code has no file, or was edited since Python began"
            )

    def clip(self, position: int) -> tuple[str, StoredClip]:
        return self.data.clips[position].name, self.data.masks[position]

    @cached_property
    def sample(self) -> tuple[int, ClipFeatures]:
        """A usable clip of middling length and its features, to learn their shape and size before the real work."""
        start, middle = time.perf_counter(), len(self.wanted) // 2
        if self.recipe.descriptor.component.scope == "dataset":
            self.ready = precomputed.features_by_clip(self.recipe, self.data)
            self.notes.append(precomputed.PRECOMPUTED_NOTE)
        elif self.recipe.has_plugin_code:
            self.check_plugin()
        for position in self.by_length[middle:] + self.by_length[:middle]:
            [self.ready[position]] = self.described([position])
            if self.ready[position].steps:
                self.seconds = time.perf_counter() - start
                return position, self.ready[position]
        filters = " and ".join(map(str, self.recipe.filters))
        raise InputError(f"nothing is left of any clip after {filters}" if filters else "every clip is blank")

    def check_plugin(self) -> None:
        """Describe a few clips afresh, since no digest of code sees all that a plugin's features depend on."""
        if self.cache and self.still_holds(self.cache):
            return
        chosen = list(dict.fromkeys(self.by_length[len(self.wanted) * quarter // 4] for quarter in (2, 1, 3)))
        self.ready = {position: self.afresh(position) for position in chosen}
        steady = self.afresh(chosen[0]).agrees_with(self.ready[chosen[0]])
        if self.cache:
            self.cache.start_anew(list(map(self.clip, chosen)) if steady else [])
        if not steady:
            self.cache = None
            culprit = " or ".join(str(one) for one in (self.recipe.descriptor, *self.recipe.filters) if one.named.code)
            self.notes.append(
                f"These scores may not repeat: {culprit or self.recipe.windows} is random or keeps state, "
                "since one clip gave different features twice."
            )
        elif self.cache:
            for position, described in self.ready.items():
                self.cache.keep(self.data.masks[position], described)

    def still_holds(self, kept: FeatureCache) -> bool:
        """Whether the cache has witnesses, and the plugin still gives them the features that it has."""
        witnesses = kept.witnesses()
        try:
            for (_, masks), fresh in zip(witnesses, self.compute(witnesses), strict=True):
                old = kept.recall(masks)
                if old is None or not old.agrees_with(fresh):
                    return False
        except (InputError, PluginError):  # Their masks may have left the cache.
            return False
        return bool(witnesses)

    def afresh(self, position: int) -> ClipFeatures:
        """Alone, so that it is described in this process, where the plugin's state would show."""
        [described] = self.compute([self.clip(position)])
        return described

    def bytes_needed(self) -> int:
        """An estimate of the features' size, from the sample."""
        position, sample = self.sample
        if self.recipe.windows.component.whole and sample.form == "vector":
            return sample.values.nbytes * len(self.wanted)
        frames = sum(self.data.masks[other].usable for other in self.wanted)
        return sample.values.nbytes * frames // self.data.masks[position].usable

    def extract(self, folder: Path) -> ExtractedFeatures:
        first, sample = self.sample
        start = time.perf_counter()
        clips: dict[int, ClipFeatures] = {}

        def windows(results: Iterable[ClipFeatures]) -> Iterator[Array]:
            for result, position in zip(results, self.wanted, strict=True):
                if result.steps and result.shape != sample.shape:
                    name, (start, end) = self.data.clips[position].name, result.frames[0]
                    raise PluginError(
                        f"{self.recipe.descriptor} on clip {name}, frames {start}-{end}: the features' shape is "
                        f"{result.shape}, but {sample.shape} on clip {self.data.clips[first].name}; "
                        "their length must not change"
                    )
                clips[position] = replace(result, values=NO_VALUES)
                yield from result.windows()

        title = self.recipe.descriptor.component.name
        with closing(self.described(self.wanted)) as results:
            rows = write_rows(folder, windows(terminal.progress(results, len(self.wanted), title)))
        owners = np.repeat(self.wanted, [len(clips[position].steps) for position in self.wanted])
        if self.recipe.window_length and is_undeclared(self.recipe.descriptor.component) and np.ptp(rows.steps):
            raise PluginError(
                f"{self.recipe.descriptor}: its number of rows varies from window to window: {UNDECLARED}"
            )
        return ExtractedFeatures(
            FeatureTable(rows, owners, sample.form), clips, self.notes, self.seconds + time.perf_counter() - start
        )

    def compute(self, clips: Sequence[tuple[str, StoredClip]]) -> Generator[ClipFeatures, None, None]:
        with blame_worker_crash(" after ".join(map(str, [self.recipe.descriptor, *self.recipe.filters]))):
            yield from self.workers.map(partial(describe_clip, self.recipe), clips, nogil=self.recipe.nogil)

    def described(self, positions: Sequence[int]) -> Generator[ClipFeatures, None, None]:
        """Each clip's features: at hand, from the cache, or computed."""
        missing = {
            position: self.clip(position)
            for position in positions
            if position not in self.ready and not (self.cache and self.cache.entry(self.data.masks[position]).exists())
        }
        room = cache.limit()
        with closing(self.compute(list(missing.values()))) as fresh:
            for position in positions:
                masks = self.data.masks[position]
                result = self.ready.get(position)
                if result is None and self.cache and position not in missing:
                    result = self.cache.recall(masks)
                if result is None:
                    result = next(fresh) if position in missing else describe_clip(self.recipe, self.clip(position))
                    room -= result.values.nbytes
                    if self.cache and room >= 0:
                        self.cache.keep(masks, result)
                yield result


def require_disk_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"the features need about {needed / 2**20:,.0f} MiB, and the disk of {cache.folder()} has "
            f"{free / 2**20:,.0f} MiB free; set BENCHBOX_CACHE to a larger disk, or use --no-cache or longer windows"
        )
