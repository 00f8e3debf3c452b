"""Saving results and reading them back. Reading never imports anything that a file names."""

import lzma
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

import msgspec

from benchbox.core import files
from benchbox.core.errors import InputError
from benchbox.core.grouping import as_list
from benchbox.results import packing
from benchbox.results.schema import FORMAT, Result
from benchbox.runtime import cache

PLAIN_BYTES = 300_000
"""A larger result is saved in format 2."""
COMPARISON = "comparison.json"
"""What `compare` writes, perhaps among results."""
PARTITION = re.compile(rb'^\W*"(TRAIN|TEST)_SET"')


def file_name(result: Result) -> str:
    """Readable parts of the configuration, then a digest of all of it."""
    named = [result.descriptor, result.classifier, result.protocol, *as_list(result.perturb)]
    words = files.slug("_".join([result.dataset.name, *(component.name[:30] for component in named)]))
    configuration: list[object] = [result.dataset, result.filters, result.transforms, result.windows]
    configuration += [result.splits.fingerprint, result.seed]
    configuration += [*result.fused, *as_list(result.rerank)]
    if result.track != "own":
        configuration.append(result.track)
    if any(component.code for component in result.components):
        configuration.append(result.predictions)  # A plugin can change in ways that no digest of its code sees.
    return f"{words}_{cache.digest_key(named, configuration)[:10]}.json"


def encode(result: Result, packed: Mapping[str, Any] = {}) -> bytes:
    """JSON with a line per field, clip and prediction, so that a change is easy to review."""

    def field(name: str) -> bytes:
        value = packed.get(name, getattr(result, name))
        if name in ("clips", "predictions") and not packed:
            return b"[\n" + b",\n".join(map(msgspec.json.encode, value)) + b"\n]"
        return msgspec.json.format(msgspec.json.encode(value), indent=0)

    lines = [b'"%s": %s' % (name.encode(), field(name)) for name in result.__struct_fields__]
    return b"{\n" + b",\n".join(lines) + b"\n}"


def save(result: Result, folder: Path, *, pack: bool = False) -> Path:
    path = folder / file_name(result)
    content = encode(result)
    if pack or len(content) > PLAIN_BYTES:
        content = encode(result, packing.pack(result))
    files.write_atomically(path, content + b"\n")
    return path


class Header(msgspec.Struct):
    format: int


def read(path: Path) -> Result:
    text = files.read_user_text(path, "result", packing.MAX_BYTES)
    try:
        found = msgspec.json.decode(text, type=Header).format
        if found == FORMAT:
            return msgspec.json.decode(text, type=Result)
        if found == packing.FORMAT:
            return packing.unpack(msgspec.json.decode(text))
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a valid result: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is cut off or is not JSON: {error}") from None
    except (lzma.LZMAError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a valid result: its packed fields are damaged ({error})") from None
    raise InputError(f"{path}: `format` is {found}, and this benchbox reads formats 1 and 2; a newer one may")


def is_of_another_kind(path: Path) -> bool:
    """Whether it is one of the other JSON files that lie among results: a comparison, or a suite's partition."""
    if path.name == COMPARISON and files.written_kind(path) == "comparison":
        return True
    with suppress(OSError), path.open("rb") as file:  # Reading it as a result will name the cause.
        return PARTITION.search(file.read(256)) is not None
    return False


def result_files_below(folder: Path) -> list[Path]:
    return sorted(filterfalse(is_of_another_kind, folder.rglob("[!.]*.json")))


def find_result_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the result files in and below the given folders."""
    found = []
    for path in paths:
        inside = result_files_below(path) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no results (*.json)")
        found += inside
    return list({path.resolve(): path for path in found}.values())
