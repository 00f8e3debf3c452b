"""The public benchmarks of still shapes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchbox.core.arrays import Masks
from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.hooks import hookimpl
from benchbox.datasets import decoding
from benchbox.datasets.builtin.public import PublicDataset
from benchbox.datasets.layouts import DatasetLayout
from benchbox.datasets.read_settings import Shade
from benchbox.datasets.where import ClipSelector

KIMIA_99_CLASSES = {
    "fish": "bonefishes|dogfishsharks|fish|herrings|mullets|swordfishes|whalesharks",
    "greeble": "[fm]gen",
    "hand": "hand",
    "human": "dude",
    "plane": "f15|f16|harrier|phantom|skyhawk",
    "quadruped": "calf|cat|cow|dog|donkey|fox",
    "rabbit": "bunny|[a-z]+cottontail|[a-z]+rabbit",
    "ray": "kk07",
    "tool": "tool",
}
"""How the names of each class begin; the first class that fits counts. Model-labelled from the names."""
KIMIA_216_CLASSES = (
    "bird|bone|brick|camel|car|children|classic|elephant|face|fork|fountain|glas|hammer|heart|key|misk|ray|turtle"
)
MPEG7 = DatasetLayout(
    "MPEG-7", r"(?P<name>(?P<label>[a-z_]+\d?)-(0?[1-9]|1\d|20))", "images such as apple-1.gif", still=True
)
KIMIA_99 = DatasetLayout(
    "Kimia-99", rf"(?P<name>({'|'.join(KIMIA_99_CLASSES.values())})[a-z\d]*)", "images such as bunny04.png", still=True
)
KIMIA_216 = DatasetLayout(
    "Kimia-216", rf"(?P<name>(?P<label>{KIMIA_216_CLASSES})\d\d)", "images such as Bone01.png", still=True
)
ARTICULATED = DatasetLayout(
    "Articulated", r"(?P<name>(?P<label>0[1-8])_0[1-5]_m)", "images such as 08_05_m.bmp", still=True
)
ETH_80 = DatasetLayout(
    "ETH-80",
    r"(?P<subject>(?P<label>apple|car|cow|cup|dog|horse|pear|tomato)\d+)-(?P<view>\d{3}-\d{3})-map",
    "masks such as cow10/maps/cow10-090-270-map.png",
    still=True,
)


def mpeg7(path: Path, selected: ClipSelector) -> Dataset:
    """70 classes of 20 shapes (MPEG-7 CE-Shape-1 part B; Latecki, Lakämper and Eckhardt 2000)."""
    return load_shape_benchmark(path, selected, MPEG7, clip_of_shape, {"classes": 70, "shapes": 1400}, "light")


def kimia_99(path: Path, selected: ClipSelector) -> Dataset:
    """9 classes of 11 shapes, some occluded or bent (Sebastian, Klein and Kimia 2004)."""

    def make_clip(name: str) -> Clip:
        label = next(label for label, prefix in KIMIA_99_CLASSES.items() if re.match(prefix, name.lower()))
        return clip_of_shape(name, label)

    dataset = load_shape_benchmark(path, selected, KIMIA_99, make_clip, {"classes": 9, "shapes": 99}, "dark")
    return replace(dataset, notes=[*dataset.notes, "The classes are model-labelled, from the images' names."])


def kimia_216(path: Path, selected: ClipSelector) -> Dataset:
    """18 classes of 12 shapes, drawn from MPEG-7 (Sebastian, Klein and Kimia 2004)."""
    return load_shape_benchmark(path, selected, KIMIA_216, clip_of_shape, {"classes": 18, "shapes": 216}, "dark")


def articulated(path: Path, selected: ClipSelector) -> Dataset:
    """8 jointed objects in 5 poses each (Ling and Jacobs 2007)."""
    return load_shape_benchmark(path, selected, ARTICULATED, clip_of_shape, {"classes": 8, "shapes": 40}, "light")


def eth_80(path: Path, selected: ClipSelector) -> Dataset:
    """8 classes of 10 objects, each seen from 41 sides (Leibe and Schiele 2003)."""

    def make_clip(subject: str, label: str, view: str) -> Clip:
        subject, label = subject.lower(), label.lower()
        return Clip(f"{subject}-{view}", subject, label, view=view, recording=subject)

    dataset = load_shape_benchmark(
        path, selected, ETH_80, make_clip, {"objects": 80, "views": 41, "shapes": 3280}, "light"
    )
    return replace(dataset, protocol="leave-subject-out")


def clip_of_shape(name: str, label: str) -> Clip:
    return Clip(name, name, label)


def load_shape_benchmark(
    path: Path,
    selected: ClipSelector,
    layout: DatasetLayout,
    make_clip: Callable[..., Clip],
    full_size: Mapping[str, int],
    foreground: Shade,
) -> Dataset:
    decode_shape = partial(decoding.decode_benchmark_shape, foreground=foreground)
    dataset = PublicDataset(layout, make_clip, full_size, decode_clip=decode_shape).load(path, selected)
    if len(dataset.clips) > full_size["shapes"]:
        raise InputError(
            f"{path} has {len(dataset.clips):,} images named like {layout.title}'s, which has {full_size['shapes']:,}; "
            "remove the others, or use --dataset folder:task=shape"
        )
    clips = list(filter(selected, dataset.clips))
    inverted_names = [clip.name for clip in clips if covers_most_of_border(clip.load()[0])]
    if len(inverted_names) > len(clips) / 2:
        raise InputError(
            f"{path}: {layout.title}'s shapes are {foreground}, but here the background is; "
            "invert the images, or use --dataset folder:task=shape"
        )
    notes = list(dataset.notes)
    if inverted_names:
        notes.append(
            f"Shapes that cover most of their border, and may be inverted: "
            f"{len(inverted_names):,} ({abbreviated_list(inverted_names, 3)})."
        )
    return replace(dataset, task="shape", directional=False, keeps_copies=True, notes=notes)


def covers_most_of_border(mask: Masks) -> bool:
    return bool(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 1 / 2)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    loaders = {
        "mpeg7": mpeg7,
        "kimia-99": kimia_99,
        "kimia-216": kimia_216,
        "articulated": articulated,
        "eth-80": eth_80,
    }
    return [Loader(name, function) for name, function in loaders.items()]
