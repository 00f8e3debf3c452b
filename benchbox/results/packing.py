"""Format 2, for large results: format 1 with its clips and predictions in columns, compressed."""

import base64
import lzma
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import msgspec

from benchbox.core.clips import ClipInfo
from benchbox.results.schema import Prediction, Result

FORMAT = 2
MAX_BYTES = 2**29
Columns: TypeAlias = tuple[
    list[int],
    list[str],
    list[str | bool | None],
    list[int | None],
    list[list[str | None] | bool],
    list[list[tuple[int, float]]],
    list[list[int]],
]
"""The fields of the predictions, as `pack` writes them."""


def pack(result: Result) -> dict[str, Any]:
    """The fields that differ from format 1.

    A clip is a step from the last one's position. `true` is a prediction that is right, or windows that only repeat it.
    """
    place = {clip.name: position for position, clip in enumerate(result.clips)}
    rows, last = [], 0
    for one in result.predictions:
        position = place[one.clip]
        predicted = True if one.predicted == result.clips[position].label else one.predicted
        windows = True if one.windows == [one.predicted] else one.windows
        nearest = [(place[name], distance) for name, distance in one.nearest]
        rows.append((position - last, one.split, predicted, one.rank, windows, nearest, one.relevant))
        last = position
    return {"format": FORMAT, "clips": compressed(msgspec.to_builtins(result.clips)), "predictions": compressed(rows)}


def unpack(fields: dict[str, Any]) -> Result:
    clips = msgspec.convert(list(expanded(fields["clips"], list[list[Any]])), list[ClipInfo])
    predictions, position = [], 0
    for step, split, predicted, rank, windows, nearest, relevant in expanded(fields["predictions"], Columns):
        if predicted is False or windows is False:
            raise ValueError("a prediction is false")
        position += step
        clip = clips[position]
        predicted = clip.label if predicted is True else predicted
        windows = [predicted] if windows is True else windows
        if nearest:
            nearest = [(clips[other].name, distance) for other, distance in nearest]
        predictions.append(Prediction(clip.name, sys.intern(split), predicted, rank, windows, nearest, relevant))
    return msgspec.convert(fields | {"format": 1, "clips": clips, "predictions": predictions}, Result)


def compressed(rows: Any) -> str:
    columns = msgspec.json.encode(list(zip(*rows, strict=True)))
    return base64.b85encode(lzma.compress(columns, filters=[{"id": lzma.FILTER_LZMA2, "preset": 6, "pb": 0}])).decode()


def expanded(text: str, kind: Any) -> Iterator[Any]:
    columns = lzma.LZMADecompressor(memlimit=MAX_BYTES).decompress(base64.b85decode(text), MAX_BYTES)
    return zip(*msgspec.json.decode(columns, type=kind), strict=True)
