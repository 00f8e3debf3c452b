"""The single-person videos of the CASIA action database."""

from pathlib import Path
from typing import Literal

from benchbox.core.clips import Clip, Dataset
from benchbox.core.components import Loader
from benchbox.core.errors import InputError
from benchbox.core.hooks import hookimpl
from benchbox.datasets import caveats, decoding, layouts, store
from benchbox.datasets.decoding import Decoded
from benchbox.datasets.formats import names, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.formats.subtraction import Segmentation


def casia_action(path: Path, *, silhouettes: Literal["median", "mixture"] = "median") -> Dataset:
    """People walk, run, bend, jump and more before three outdoor cameras (CASIA action database).

    silhouettes: subtract each video's median, or OpenCV's Gaussian mixture
    """
    paths = walk.scan(path)

    def clip(facts: dict[str, str], source: Source) -> Decoded:
        facts = {key: value.lower() for key, value in facts.items()}
        if facts.pop("partner"):
            return Decoded(source.where, Clip(names.name_of(source.where).rpartition("/")[2], subject="", label=""))
        return decoding.decode(described(**facts), source, Segmentation(silhouettes))

    def read() -> Dataset:
        found = decoding.gather(path, paths, layouts.CASIA_ACTION, clip)
        clips = [one.clip for one in found if one.clip.subject]
        if not clips:
            raise InputError(f"{path} holds only videos of two people, and a clip is one person's")
        views = sorted({clip.view for clip in clips})
        expected = (described(view, clip.subject, clip.label, clip.take) for clip in clips for view in views)
        notes = [*caveats.partial(views=(len(views), 3)), *caveats.subtracted(found, silhouettes), *caveats.gaps(found)]
        if pairs := len(found) - len(clips):
            notes.append(f"Videos of two people are left out ({pairs}), since a clip is one person's.")
        return Dataset(clips, directional=False, absent=caveats.lacking(expected, clips), notes=notes)

    return store.remember(("casia-action", silhouettes), paths, read)


def described(view: str, subject: str, label: str, take: str) -> Clip:
    recording = f"{subject}_{label}_a{take}"
    return Clip(f"{view}view_{recording}", subject, label, view=view, take=take, recording=recording)


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("casia-action", casia_action)]
