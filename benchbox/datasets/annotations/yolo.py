"""YOLO's segmentation labels: a text file for each image, with a class and a polygon on each line.

The format is described at https://docs.ultralytics.com/datasets/segment/. Coordinates are fractions of the image's
width and height, so the images are needed too. Masks equal those of Ultralytics' `polygon2mask`.
"""

import io
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from PIL import ExifTags, Image

from benchbox.core import csv_file
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.core.grouping import as_list
from benchbox.datasets.annotations.annotated_shapes import (
    BOXES,
    POINTS,
    AnnotatedShape,
    Annotations,
    CroppedMask,
    ImageSize,
    empty_window_around,
)
from benchbox.datasets.data_files import DataFiles, files_on_disk
from benchbox.datasets.formats import images, limits, names

CONFIG_EXTENSIONS = (".yaml", ".yml")
CLASS_LISTS = ("classes.txt", "obj.names")
LABEL_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+\d.eE]+){4}")
MAX_CONFIG_BYTES = 2**20
OVERSHOOT = 0.5
"""How far outside the image a point may lie, as a fraction. Farther points mean that coordinates are in pixels."""
QUARTER_TURNS = (5, 6, 7, 8)
"""The EXIF orientations that swap an image's width and height."""


def find_label_files(files: DataFiles) -> list[str]:
    """Return the text files that lie in a folder `labels` or beside an image, if the first with content is YOLO's."""
    image_stems = {stem(path) for path in files.with_extension(*names.IMAGES)}
    candidates = [
        path
        for path in files.with_extension(".txt")
        if ("/labels/" in path[len(files.root.rstrip("/").rpartition("/")[0]) :] or stem(path) in image_stems)
        and posixpath.basename(path) not in CLASS_LISTS
    ]
    first_content = next(filter(str.strip, map(files.preview, candidates)), "")
    return candidates if LABEL_LINE.match(first_content) else []


def read_yolo(files: DataFiles, label_paths: Sequence[str]) -> Annotations:
    """List the polygons of YOLO's label files, each named `IMAGE#LINE`."""
    config = find_config(files)
    class_names = read_class_names(files, config)
    image_of_stem = {stem(path): path for path in files.with_extension(*names.IMAGES)}
    annotations = Annotations()
    if not class_names:
        annotations.notes.append("No data.yaml or classes.txt names the classes, so their numbers are the labels.")

    for path in labels_in_splits(label_paths, config):
        polygons = []
        for line_number, line in enumerate(files.read_text(path, csv_file.MAX_BYTES).splitlines(), 1):
            if not line.strip():
                continue
            label, coordinates = parse_label_line(line, class_names, f"{path}, line {line_number}")
            if "kpt_shape" in config:
                annotations.left_out[POINTS] += 1
            elif len(coordinates) < 6:
                annotations.left_out[BOXES] += 1
            elif not (np.abs(coordinates - 0.5) <= 0.5 + OVERSHOOT).all():
                raise InputError(f"{path}, line {line_number}: YOLO's coordinates must be fractions from 0 to 1")
            else:
                polygons.append((line_number, label, coordinates.reshape(-1, 2)))
        if not polygons:
            continue
        image_path = find_image(path, image_of_stem)
        image, image_size = files.relative_name(image_path), read_image_size(files, image_path)
        for line_number, label, polygon in polygons:
            draw = partial(draw_normalized_polygon, polygon, image_size)
            annotations.shapes.append(AnnotatedShape(f"{image}#{line_number}", label, path, draw, image))
    return annotations


def parse_label_line(line: str, class_names: Mapping[int, str], location: str) -> tuple[str, Array]:
    """Return the label and the coordinates. A model's predictions end with a confidence, which is dropped."""
    try:
        numbers = np.array(line.split(), np.float32)
    except ValueError:
        raise InputError(f"{location}: expected a class number and coordinates, separated by spaces") from None
    class_number, coordinates = float(numbers[0]), numbers[1:]
    if not class_number.is_integer() or len(coordinates) < 4:
        raise InputError(f"{location}: expected a whole class number, and then at least four coordinates")
    if class_names and class_number not in class_names:
        raise InputError(f"{location}: the class {class_number:.0f} is not among the {len(class_names)} class names")
    label = class_names.get(int(class_number), f"{class_number:.0f}")
    return label, coordinates[: len(coordinates) // 2 * 2]


def draw_normalized_polygon(polygon: Array, image_size: ImageSize) -> CroppedMask:
    points = (polygon * np.array(image_size[::-1], np.float32)).astype(np.int32)
    window = empty_window_around(points, image_size)
    cv2.fillPoly(window.pixels.view(np.uint8), [points - np.array([window.left, window.top], np.int32)], (1,))
    return window


def find_config(files: DataFiles) -> dict[str, Any]:
    """Return the content of the YAML file that describes the dataset, which is empty if there is none."""
    configs = {path: read_config(files, path) for path in files.with_extension(*CONFIG_EXTENSIONS)}
    paths = [path for path, config in configs.items() if is_dataset_config(config)]
    for path in paths[1:]:
        if configs[path].get("names") != configs[paths[0]].get("names"):
            raise InputError(f"{paths[0]} and {path} name different classes; give one of them to --data")
    return configs[paths[0]] if paths else {}


def read_config(files: DataFiles, path: str) -> dict[str, Any]:
    """Read a data.yaml. The base loader runs no code, and keeps a class such as `no` or `007` as text."""
    try:
        config = yaml.load(files.read_text(path, MAX_CONFIG_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        return {}
    if "names" in config:
        config["names"] = class_names_by_number(config["names"], path)
    return config


def class_names_by_number(names_field: Any, path: str) -> dict[int, str]:
    if isinstance(names_field, list):
        names_field = {str(number): name for number, name in enumerate(names_field)}
    is_valid = isinstance(names_field, dict) and all(
        number.isdecimal() and name and isinstance(name, str) for number, name in names_field.items()
    )
    if not is_valid:
        raise InputError(f"{path}: `names` must be a list of the classes, or lines such as `0: person`")
    return {int(number): name for number, name in names_field.items()}


def read_class_names(files: DataFiles, config: Mapping[str, Any]) -> dict[int, str]:
    if "names" in config:
        return dict(config["names"])
    for path in files.paths:
        if posixpath.basename(path) in CLASS_LISTS:
            return dict(enumerate(map(str.strip, files.read_text(path, MAX_CONFIG_BYTES).strip().splitlines())))
    return {}


def files_of_config(config_path: Path) -> DataFiles:
    """List the folder that a data.yaml describes. Its `path` is often another machine's, and is then not used."""
    config_files = files_on_disk(config_path)
    config = read_config(config_files, config_files.paths[0])
    if not is_dataset_config(config):
        raise InputError(f"{config_path} has no `names`, so it is not YOLO's data.yaml, the only YAML that is read")
    stated_folder = config_path.parent / str(config.get("path") or ".")
    files = files_on_disk(stated_folder if posixpath.isdir(stated_folder) else config_path.parent)
    other_files = [path for path in files.paths if not names.has_extension(path, CONFIG_EXTENSIONS)]
    return DataFiles(files.root, [*config_files.paths, *other_files])


def is_dataset_config(config: Mapping[str, Any]) -> bool:
    return "names" in config or "nc" in config


def labels_in_splits(label_paths: Sequence[str], config: Mapping[str, Any]) -> Sequence[str]:
    """Keep the labels of the folders that `train`, `val` and `test` name. If those are not folders, keep all."""
    entries = [entry for split in ("train", "val", "test") for entry in as_list(config.get(split) or None)]
    if not entries or not all(isinstance(entry, str) and not entry.endswith(".txt") for entry in entries):
        return label_paths
    image_folders = ["/" + posixpath.normpath(entry.replace("\\", "/")).lstrip("./") + "/" for entry in entries]
    folders = [replace_last_folder(folder, "images", "labels") for folder in image_folders]
    return [path for path in label_paths if any(folder in path for folder in folders)] or label_paths


def find_image(label_path: str, image_of_stem: Mapping[str, str]) -> str:
    for candidate in (replace_last_folder(label_path, "labels", "images"), label_path):
        if stem(candidate) in image_of_stem:
            return image_of_stem[stem(candidate)]
    raise InputError(
        f"{label_path} has no image. YOLO's coordinates are fractions of the image's width and height, so the shapes "
        "cannot be drawn without it. Give --data the folder that holds both `images` and `labels`"
    )


def read_image_size(files: DataFiles, path: str) -> ImageSize:
    """Read the upright size from the image's header."""
    try:
        if files.archive_members:
            stream: Any = io.BytesIO(files.read_bytes(path, limits.PACKED_CLIP_BYTES))
        else:
            stream = path
        with Image.open(stream, formats=images.PILLOW_FORMATS) as image:
            # Asking a PNG file for EXIF data that its header lacks would decode all of it.
            has_exif = image.format != "PNG" or "exif" in image.info
            is_turned = has_exif and image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
            return image.size if is_turned and image.format != "TIFF" else (image.height, image.width)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"cannot read the size of the image {path}: it is empty, damaged or huge") from None


def replace_last_folder(path: str, old_name: str, new_name: str) -> str:
    return f"/{new_name}/".join(path.rsplit(f"/{old_name}/", 1))


def stem(path: str) -> str:
    return posixpath.splitext(path)[0]
