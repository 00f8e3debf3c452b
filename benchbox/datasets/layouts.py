"""How the public datasets name their clips, wherever in a tree of folders they lie."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchbox.core.errors import InputError
from benchbox.datasets.formats import names
from benchbox.datasets.unread_formats import describe_contents


@dataclass(frozen=True)
class DatasetLayout:
    """The naming of one public dataset's files."""

    title: str
    regex: str
    """Matches the end of a clip's path, without extensions. Its named groups are the clip's metadata."""
    example: str
    advice: str = ""
    """What to tell a user who gave such files to another dataset."""
    still: bool = False
    """Whether each image is a shape, and not a frame."""

    def match(self, path: str) -> re.Match[str] | None:
        return re.search(f"/{self.regex}$", names.clip_name_of(path), re.IGNORECASE)

    def metadata_in_path(self, path: str) -> dict[str, str]:
        """Return the regex's named groups, or nothing if the path does not fit."""
        match = self.match(path)
        return match.groupdict("") if match else {}

    def no_clips_error(self, path: Path, unmatched_paths: Sequence[str]) -> InputError:
        """Return the error for data that has no clip in this layout, given the sources that it does have."""
        noun = "shapes" if self.still else "clips"
        message = f"found no {self.title} {noun} in {path}; expected {self.example}, in a folder or an archive."
        for layout in LAYOUTS:
            if layout is not self and any(map(layout.match, unmatched_paths[:1000])):
                return InputError(f"{message} This looks like {layout.title}: {layout.advice}")
        return InputError(f"{message} {describe_contents(path, unmatched_paths)}")


WEIZMANN = DatasetLayout(
    "Weizmann",
    r"(?P<subject>[a-z]+)_(?P<label>bend|jack|jump|pjump|run|side|skip|walk|wave1|wave2)(?P<take>\d?)",
    "classification_masks.mat, or videos such as daria_walk.avi",
    "use --dataset weizmann",
)
CASIA_A = DatasetLayout(
    "CASIA-A",
    r"(?P<subject>[^/]+)/(?P<view>00|45|90)_(?P<take>[1-4])",
    "frames such as fyc/00_1/fyc-00_1-001.png",
    "use --dataset casia-a",
)
CASIA_B = DatasetLayout(
    "CASIA-B",
    r"(?P<subject>\d{3})/(?P<condition>nm|bg|cl)-(?P<take>\d\d)/(?P<view>\d{3})(/(?P=view))?",
    "frames such as 001/nm-01/090/001-nm-01-090-047.png, or pickles such as 001/nm-01/090/090.pkl",
    "use --dataset casia-b",
)
CASIA_ACTION = DatasetLayout(
    "CASIA action",
    r"([^/]*[-_ ])?(?P<view>horizontal|angle|topdown)view_"
    r"(?P<subject>p\d+(p\d+)?)_(?P<label>[^/]+)_a(?P<take>\d+)",
    "videos such as horizontalview_p01_walk_a1.avi",
    "use --dataset casia-action",
)
MUHAVI_TAKE = r"(?P<label>[a-z]+?)[ _-]?(Actor|Person)(?P<subject>\d+)[ _-]?Camera(?P<view>\d+)"
MUHAVI = DatasetLayout(
    "MuHAVi-MAS",
    MUHAVI_TAKE + r"[ _-]?Sample(?P<take>\d+)",
    "folders of frames such as CollapseRight_Actor1_Camera3_Sample1",
    "use --dataset muhavi-14 or muhavi-8",
)
MUHAVI_COMPOSITE = DatasetLayout(
    "MuHAVi's composite sequences",
    MUHAVI_TAKE,
    "folders of frames such as KickPerson1Camera3",
    "they have five labels of their own, so run them with --dataset folder",
)
MSR_ACTION3D = DatasetLayout(
    "MSR Action3D",
    r"a(?P<action>0[1-9]|1\d|20)_s(?P<subject>0[1-9]|10)_e(?P<take>0[1-3])_sdepth",
    "depth maps such as a01_s01_e01_sdepth.bin or .mat",
    "use --dataset msr-action3d",
)
UTD_MHAD = DatasetLayout(
    "UTD-MHAD",
    r"a(?P<action>[1-9]|1\d|2[0-7])_s(?P<subject>[1-8])_t(?P<take>[1-4])_depth",
    "depth maps such as Depth/a1_s1_t1_depth.mat",
    "use --dataset utd-mhad",
)
LAYOUTS = (WEIZMANN, CASIA_A, CASIA_B, CASIA_ACTION, MUHAVI, MUHAVI_COMPOSITE, MSR_ACTION3D, UTD_MHAD)
