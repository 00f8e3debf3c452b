"""Saving results and reading them back. Reading never imports anything that a file names."""

import lzma
import re
from collections.abc import Iterable, Mapping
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

MAX_UNPACKED_BYTES = 300_000
"""A larger result is saved in format 2."""
COMPARISON = "comparison.json"
"""The file that `compare` writes, perhaps among results."""
PARTITION_START = re.compile(rb'^\W*"(TRAIN|TEST)_SET"')
RESULT_START = re.compile(rb'^\W*"format"')


def file_name(result: Result) -> str:
    """The name under which a result is saved: readable parts of its configuration, then a digest of all of it."""
    main_components = [result.descriptor, result.classifier, result.protocol, *as_list(result.perturb)]
    readable_part = files.slug("_".join([result.dataset.name, *(record.name[:30] for record in main_components)]))
    configuration: list[object] = [result.dataset, result.filters, result.transforms, result.windows]
    configuration += [result.splits.fingerprint, result.seed]
    configuration += [*result.fused, *as_list(result.rerank)]
    if result.track != "own":
        configuration.append(result.track)
    if any(component.code for component in result.components):
        configuration.append(result.predictions)  # A plugin can change in ways that the digest of its code misses.
    return f"{readable_part}_{cache.digest_key(main_components, configuration)[:10]}.json"


def encode(result: Result, packed_fields: Mapping[str, Any] = {}) -> bytes:
    """A result as JSON, with a line for each field, clip and prediction, so that a change is easy to review."""

    def encode_field(name: str) -> bytes:
        value = packed_fields.get(name, getattr(result, name))
        if name in ("clips", "predictions") and not packed_fields:
            return b"[\n" + b",\n".join(map(msgspec.json.encode, value)) + b"\n]"
        return msgspec.json.format(msgspec.json.encode(value), indent=0)

    lines = [b'"%s": %s' % (name.encode(), encode_field(name)) for name in result.__struct_fields__]
    return b"{\n" + b",\n".join(lines) + b"\n}"


def save(result: Result, folder: Path, *, pack: bool = False) -> Path:
    """Write a result into a folder, and return its path. With `pack`, even a small one is saved in format 2."""
    path = folder / file_name(result)
    content = encode(result)
    if pack or len(content) > MAX_UNPACKED_BYTES:
        content = encode(result, packing.pack_result(result))
    files.write_atomically(path, content + b"\n")
    return path


class Header(msgspec.Struct):
    """The field that says which format the rest of a stored file has."""

    format: int


def read(path: Path) -> Result:
    """Read one result file, of format 1 or 2."""
    text = files.read_user_text(path, "result", packing.MAX_BYTES)
    try:
        format_number = msgspec.json.decode(text, type=Header).format
        if format_number == FORMAT:
            return msgspec.json.decode(text, type=Result)
        if format_number == packing.FORMAT:
            return packing.unpack_result(msgspec.json.decode(text))
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a valid result: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is cut off or is not JSON: {error}") from None
    except (lzma.LZMAError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a valid result: its packed fields are damaged ({error})") from None
    raise InputError(f"{path}: `format` is {format_number}, and this benchbox reads formats 1 and 2; a newer one may")


def is_comparison_or_partition(path: Path) -> bool:
    """Whether a file is one of the other JSON files that lie among results: a comparison, or a suite's partition."""
    try:
        with path.open("rb") as file:
            first_bytes = file.read(256)
    except OSError:
        return False  # Reading it as a result will name the cause.
    if path.name == COMPARISON:
        return not RESULT_START.search(first_bytes)
    return bool(PARTITION_START.search(first_bytes))


def result_files_below(folder: Path) -> list[Path]:
    """The result files in a folder and its subfolders, sorted by path."""
    return sorted(filterfalse(is_comparison_or_partition, folder.rglob("[!.]*.json")))


def find_result_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the result files in and below the given folders, each once."""
    result_paths = []
    for path in paths:
        paths_inside = result_files_below(path) if path.is_dir() else [path]
        if not paths_inside:
            raise InputError(f"{path} holds no results (*.json)")
        result_paths += paths_inside
    return list({path.resolve(): path for path in result_paths}.values())
