"""One recipe's features in the cache, an entry per clip."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from benchbox.core.errors import InputError
from benchbox.datasets.store import StoredClip
from benchbox.extraction.clip_features import ClipFeatures
from benchbox.runtime import cache


@dataclass(frozen=True)
class FeatureCache:
    key: str

    def entry(self, masks: StoredClip) -> Path:
        return cache.entry_path("features", "-".join([self.key, masks.digest, cache.digest_key(masks.breaks)[:8]]))

    def keep(self, masks: StoredClip, described: ClipFeatures) -> None:
        values = described.values.shape, described.values.tobytes()
        fields = vars(described) | {"values": values, "cached": True}
        with suppress(InputError):  # The run can do without its cache.
            cache.write(self.entry(masks), msgspec.msgpack.encode(fields))

    def recall(self, masks: StoredClip) -> ClipFeatures | None:
        if (content := cache.read(self.entry(masks))) is None:
            return None
        fields = msgspec.msgpack.decode(content)
        shape, values = fields.pop("values")
        return ClipFeatures(np.frombuffer(values, np.float32).reshape(shape), **fields)

    def witnesses(self) -> list[tuple[str, StoredClip]]:
        """The clips by which the first run's entries can be checked, whatever data a later run is on."""
        content = cache.read(cache.entry_path("datasets", self.key))
        return [] if content is None else msgspec.msgpack.decode(content, type=list[tuple[str, StoredClip]])

    def start_anew(self, witnesses: Sequence[tuple[str, StoredClip]]) -> None:
        cache.drop((cache.folder() / "features").glob(f"{self.key}-*"))
        with suppress(InputError):
            cache.write(cache.entry_path("datasets", self.key), msgspec.msgpack.encode(witnesses))
