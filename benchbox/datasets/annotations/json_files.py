"""Reading JSON files, and telling which tool wrote one."""

import codecs
from typing import Any, Literal

import msgspec

from benchbox.core.errors import InputError
from benchbox.datasets.annotations.annotated_shapes import MAX_JSON_BYTES
from benchbox.datasets.data_files import DataFiles


def read_json(files: DataFiles, path: str, schema: Any, format_name: str) -> Any:
    content = files.read_bytes(path, MAX_JSON_BYTES).removeprefix(codecs.BOM_UTF8)
    try:
        return msgspec.json.decode(content, type=schema, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a valid {format_name} file: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON in UTF-8, or it is cut off ({error})") from None


def json_annotation_format(files: DataFiles, path: str) -> Literal["coco", "labelme"] | None:
    """Tell a file's format by its top-level keys, without decoding their values."""
    content = read_json(files, path, dict[str, msgspec.Raw] | list[msgspec.Raw], "JSON")
    if isinstance(content, list):
        first_item = bytes(content[0]) if content else b""
        return "coco" if b'"image_id"' in first_item and b'"category_id"' in first_item else None
    if "annotations" in content and ("images" in content or "image" in content):
        # Panoptic and video annotations keep their masks elsewhere, and captions have none.
        first_annotations = bytes(memoryview(content["annotations"])[: 2**12])
        is_other_task = any(key in first_annotations for key in (b'"segments_info"', b'"segmentations"'))
        is_captions = b'"caption"' in first_annotations and b'"segmentation"' not in first_annotations
        return None if is_other_task or is_captions else "coco"
    return "labelme" if "shapes" in content else None
