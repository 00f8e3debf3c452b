"""Format 2, for large results. It is format 1 with the clips and the predictions stored as compressed columns."""

import base64
import functools
import itertools
import lzma
import string
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from benchbox.core.clips import ClipInfo
from benchbox.results.schema import Prediction, RankingSummary, Result

FORMAT = 2
MAX_BYTES = 2**29
BASE85_ALPHABET = string.digits + string.ascii_uppercase + string.ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~"
BASE85_DIGITS = bytes.maketrans(BASE85_ALPHABET.encode(), bytes(range(85)))
QUICK_COMPRESSION_BYTES = 2**21
"""Above this size, columns are compressed less tightly and several times as fast."""


class PredictionColumns(Struct, array_like=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields of all the predictions. Clips are named by their positions."""

    position_steps: list[int]
    """Each prediction's clip, as the difference from the position of the previous prediction's clip."""
    split: list[str]
    predicted: list[str | bool | None]
    """`true` stands for the clip's own label."""
    rank: list[int | None]
    windows: list[list[str | None] | bool]
    """`true` stands for a single window with the clip's prediction."""
    nearest: list[list[tuple[int, float]]]
    relevant: list[list[int]]
    summary: list[RankingSummary | None] = []
    """Empty if no prediction has one. The same holds for `gallery_ranks`."""
    gallery_ranks: list[list[int]] = []


def pack_result(result: Result) -> dict[str, Any]:
    """Return those fields of a result that differ between format 1 and format 2, in format 2."""
    predictions, position_of_clip = result.predictions, {clip.name: number for number, clip in enumerate(result.clips)}
    positions = [position_of_clip[prediction.clip] for prediction in predictions]
    summaries = [prediction.summary for prediction in predictions]
    gallery_ranks = [prediction.gallery_ranks for prediction in predictions]
    columns = PredictionColumns(
        position_steps=[position - previous for previous, position in itertools.pairwise([0, *positions])],
        split=[prediction.split for prediction in predictions],
        predicted=[
            True if prediction.predicted == result.clips[position].label else prediction.predicted
            for prediction, position in zip(predictions, positions, strict=True)
        ],
        rank=[prediction.rank for prediction in predictions],
        windows=[True if each.windows == [each.predicted] else each.windows for each in predictions],
        nearest=[[(position_of_clip[name], distance) for name, distance in each.nearest] for each in predictions],
        relevant=[prediction.relevant for prediction in predictions],
        summary=summaries if any(summaries) else [],
        gallery_ranks=gallery_ranks if any(gallery_ranks) else [],
    )
    clip_columns = list(zip(*msgspec.to_builtins(result.clips), strict=True))
    return {"format": FORMAT, "clips": compress_json(clip_columns), "predictions": compress_json(columns)}


def unpack_result(fields: dict[str, Any]) -> Result:
    """Make a result from the decoded JSON of a file in format 2."""
    result = msgspec.convert(fields | {"format": 1, "clips": [], "predictions": []}, Result)
    clips = unpack_clips(fields["clips"])
    return msgspec.structs.replace(
        result, clips=list(clips), predictions=unpack_predictions(fields["predictions"], clips)
    )


@functools.lru_cache(maxsize=1)
def unpack_clips(packed_clips: str) -> tuple[ClipInfo, ...]:
    """Unpack the clips. The results on a leaderboard have the same ones, so the latest are remembered."""
    columns = msgspec.json.decode(decompress_json(packed_clips), type=list[list[Any]])
    return msgspec.convert(list(zip(*columns, strict=True)), tuple[ClipInfo, ...])


def unpack_predictions(packed_predictions: str, clips: Sequence[ClipInfo]) -> list[Prediction]:
    """Unpack the predictions. Equal lists and texts become one shared object, which saves most of the time."""
    columns = msgspec.json.decode(decompress_json(packed_predictions), type=PredictionColumns)
    count = len(columns.position_steps)
    if any(len(column) not in (count, 0) for column in msgspec.structs.astuple(columns)):
        raise ValueError("its columns differ in length")
    if False in set(columns.predicted) or any(row is False for row in columns.windows):
        raise ValueError("a prediction is false")

    probes = list(map(clips.__getitem__, itertools.accumulate(columns.position_steps)))
    labels = [clip.label if label is True else label for clip, label in zip(probes, columns.predicted, strict=True)]
    single_windows = {label: [label] for label in set(labels)}
    split_names = {name: name for name in set(columns.split)}
    empty: list[Any] = []
    fields: list[Any] = [
        [clip.name for clip in probes],
        map(split_names.__getitem__, columns.split),
        labels,
        columns.rank,
        [single_windows[label] if row is True else row for label, row in zip(labels, columns.windows, strict=True)],
        [[(clips[other].name, distance) for other, distance in row] if row else empty for row in columns.nearest],
        [ranks or empty for ranks in columns.relevant],
        columns.summary or [None] * count,
        columns.gallery_ranks or [empty] * count,
    ]
    return list(itertools.starmap(Prediction, zip(*fields, strict=True)))


def compress_json(value: Any) -> str:
    text = msgspec.json.encode(value)
    preset = 6 if len(text) < QUICK_COMPRESSION_BYTES else 0
    return base64.b85encode(
        lzma.compress(text, filters=[{"id": lzma.FILTER_LZMA2, "preset": preset, "pb": 0}])
    ).decode()


def decompress_json(packed: str) -> bytes:
    return lzma.LZMADecompressor(memlimit=MAX_BYTES).decompress(decode_base85(packed), MAX_BYTES)


def decode_base85(text: str) -> bytes:
    """Do what `base64.b85decode` does, twenty times as fast. The checksum of the compressed data catches any damage."""
    padding = -len(text) % 5
    digits = np.frombuffer((text + "~" * padding).encode("ascii").translate(BASE85_DIGITS), np.uint8).reshape(-1, 5)
    content = (digits @ 85 ** np.arange(4, -1, -1, dtype=np.int64)).astype(">u4").tobytes()
    return content[: len(content) - padding]
