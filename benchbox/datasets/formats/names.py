"""File extensions, and the names that clips get from their paths."""

import re
import unicodedata
from pathlib import Path

ANIMATIONS = (".png", ".apng", ".tif", ".tiff", ".webp", ".gif")
"""Images that may hold a whole clip."""
JPEG = (".jpg", ".jpeg")
IMAGES = (*ANIMATIONS, *JPEG, ".bmp", ".pbm", ".pgm", ".ppm")
VIDEOS = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".m2ts", ".ts", ".ogv")
HDF5 = (".h5", ".hdf5")
ARRAYS = (".npy", ".npz", ".pkl", ".mat", *HDF5)
TABLES = (".csv", ".tsv")
ANNOTATIONS = (".json", ".txt", ".tps", ".yaml", ".yml", ".xy", ".dat")
ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar")
DEPTH_MAPS = ("_sdepth.bin",)
"""MSR Action3D's own format. Other .bin files could hold anything."""
READABLE_FORMATS = IMAGES + VIDEOS + ARRAYS + ARCHIVES + DEPTH_MAPS
"""All the files that may hold masks."""
EXTENSION_PATTERN = re.compile(
    rf"({'|'.join(map(re.escape, IMAGES + VIDEOS + ARRAYS + ARCHIVES))}|(?<=_sdepth)\.bin)$", re.IGNORECASE
)


def has_extension(name: str, extensions: tuple[str, ...]) -> bool:
    return name.lower().endswith(extensions)


def is_system_file(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


def portable_path(path: str) -> str:
    """The path as valid text, the same on every system."""
    return unicodedata.normalize("NFC", path.encode(errors="backslashreplace").decode())


def clip_name_of(path: str) -> str:
    """The path without extensions, so that an archive counts as a folder."""
    return "/".join(EXTENSION_PATTERN.sub("", part) for part in portable_path(path).split("/"))


def absolute_posix_path(path: Path) -> str:
    return (path.resolve() if ".." in path.parts else path.absolute()).as_posix()
