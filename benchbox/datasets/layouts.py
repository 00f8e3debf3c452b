"""How the public datasets name their clips, wherever in a tree they lie."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets.formats import names


@dataclass(frozen=True)
class Layout:
    title: str
    pattern: str
    """What ends a clip's path, without extensions."""
    example: str
    advice: str = ""
    """What to do with such files."""
    still: bool = False
    """Whether each image is a shape, and not a frame."""

    def match(self, where: str) -> re.Match[str] | None:
        return re.search(f"/{self.pattern}$", names.clip_name_of(where), re.IGNORECASE)

    def facts(self, where: str) -> dict[str, str]:
        match = self.match(where)
        return match.groupdict("") if match else {}

    def not_found(self, path: Path, passed: list[str]) -> InputError:
        """The error for data with no clip in this layout, given the sources that it has."""
        noun = "shapes" if self.still else "clips"
        expected = f"found no {self.title} {noun} in {path}; expected {self.example}, in a folder or in {PACKED}."
        for other in LAYOUTS:
            if other is not self and any(map(other.match, passed[:1000])):
                return InputError(f"{expected} This looks like {other.title}: {other.advice}")
        return InputError(f"{expected} {holding(path, passed)}")


def holding(path: Path, passed: list[str]) -> str:
    """A sentence on what is there instead."""
    if passed and passed[0] != names.absolute_posix_path(path):
        return f"It has {passed[0]} instead"
    if not path.is_dir():
        if passed:
            return "It is one clip at most"
        return "Finish any download, and unpack any other kind of archive, first"
    children = sorted(child.name for child in path.iterdir() if not names.is_system_file(child.name))
    return f"It holds {abbreviated_list(children, 3)}" if children else "It is empty"


PACKED = "zip or tar files"
WEIZMANN = Layout(
    "Weizmann",
    r"(?P<subject>[a-z]+)_(?P<label>bend|jack|jump|pjump|run|side|skip|walk|wave1|wave2)(?P<take>\d?)",
    "classification_masks.mat, or videos such as daria_walk.avi",
    "use --dataset weizmann",
)
CASIA_A = Layout(
    "CASIA-A",
    r"(?P<subject>[^/]+)/(?P<view>00|45|90)_(?P<take>[1-4])",
    "frames such as fyc/00_1/fyc-00_1-001.png",
    "use --dataset casia-a",
)
CASIA_B = Layout(
    "CASIA-B",
    r"(?P<subject>\d{3})/(?P<condition>nm|bg|cl)-(?P<take>\d\d)/(?P<view>\d{3})(/(?P=view))?",
    "frames such as 001/nm-01/090/001-nm-01-090-047.png, or pickles such as 001/nm-01/090/090.pkl",
    "use --dataset casia-b",
)
CASIA_ACTION = Layout(
    "CASIA action",
    r"([^/]*[-_ ])?(?P<view>horizontal|angle|topdown)view_"
    r"(?P<subject>p\d+(p\d+)?)_(?P<label>[^/]+)_a(?P<take>\d+)",
    "videos such as horizontalview_p01_walk_a1.avi",
    "use --dataset casia-action",
)
MUHAVI_TAKE = r"(?P<label>[a-z]+?)[ _-]?(Actor|Person)(?P<subject>\d+)[ _-]?Camera(?P<view>\d+)"
MUHAVI = Layout(
    "MuHAVi-MAS",
    MUHAVI_TAKE + r"[ _-]?Sample(?P<take>\d+)",
    "folders of frames such as CollapseRight_Actor1_Camera3_Sample1",
    "use --dataset muhavi-14 or muhavi-8",
)
MUHAVI_COMPOSITE = Layout(
    "MuHAVi's composite sequences",
    MUHAVI_TAKE,
    "folders of frames such as KickPerson1Camera3",
    "they have five labels of their own, so run them with --dataset folder",
)
MSR_ACTION3D = Layout(
    "MSR Action3D",
    r"a(?P<action>0[1-9]|1\d|20)_s(?P<subject>0[1-9]|10)_e(?P<take>0[1-3])_sdepth",
    "depth maps such as a01_s01_e01_sdepth.bin or .mat",
    "use --dataset msr-action3d",
)
UTD_MHAD = Layout(
    "UTD-MHAD",
    r"a(?P<action>[1-9]|1\d|2[0-7])_s(?P<subject>[1-8])_t(?P<take>[1-4])_depth",
    "depth maps such as Depth/a1_s1_t1_depth.mat",
    "use --dataset utd-mhad",
)
LAYOUTS = (WEIZMANN, CASIA_A, CASIA_B, CASIA_ACTION, MUHAVI, MUHAVI_COMPOSITE, MSR_ACTION3D, UTD_MHAD)
