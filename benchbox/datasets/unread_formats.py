"""Messages for data in which nothing could be read, which name the format if that is the cause."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchbox.core.errors import abbreviated_list
from benchbox.datasets.formats import names

EXPORT_MASKS = "export the masks as PNG images or as COCO JSON"
ADVICE_BY_EXTENSIONS = {
    (".rar", ".7z", ".zst", ".gz", ".bz2", ".xz"): "unpack it first",
    (".part", ".crdownload", ".download"): "let the download finish first",
    (".xlsx", ".xls", ".ods", ".parquet"): "save the table as a CSV file",
    (".xml", ".json", ".jsonl", ".ndjson", ".geojson"): f"if it is not COCO's or LabelMe's JSON, {EXPORT_MASKS}",
    (".roi", ".svg", ".shp", ".dxf", ".nts", ".chc", ".nef"): "export each outline as columns of x and y, or as TPS",
    (".nii", ".nii.gz", ".nrrd", ".mha", ".dcm", ".czi", ".nd2"): "save the masks as TIFF images or .npy arrays",
    (".exr", ".heic", ".avif", ".jp2", ".psd", ".xcf", ".pdf", ".eps"): "save the masks as PNG images",
    (".pt", ".pth", ".rds", ".rdata", ".rda"): "save the masks as .npy arrays",
    (".flv", ".3gp", ".seq", ".cine"): "convert the video to MP4",
}
ADVICE = {extension: advice for extensions, advice in ADVICE_BY_EXTENSIONS.items() for extension in extensions}
TEXT_EXTENSIONS = ("", ".txt", ".csv", ".tsv", ".md", ".html", ".log", ".yaml", ".yml", ".py", ".m", ".r")
"""Files that often lie beside data, and that nobody expects to be read as clips."""


def extension_of(path: str) -> str:
    return ".nii.gz" if names.has_extension(path, (".nii.gz",)) else posixpath.splitext(path)[1].lower()


def unread_format_message(paths: Sequence[str]) -> str | None:
    """Name the most common format among the files that is not read, and say what to do. None if there is none."""
    unread = [
        path
        for path in paths
        if not names.has_extension(path, (*names.READABLE_FORMATS, ".tps", "/"))
        and extension_of(path) not in TEXT_EXTENSIONS
    ]
    if not unread:
        return None
    [(extension, _)] = Counter(map(extension_of, unread)).most_common(1)
    example = next(path for path in unread if extension_of(path) == extension)
    advice = ADVICE.get(extension, "save the masks as PNG images or .npy arrays")
    return f"{example} is in a format that benchbox does not read ({extension}); {advice}"


def describe_contents(path: Path, unmatched_paths: Sequence[str]) -> str:
    """Return a sentence on what the path holds, given its sources that did not fit the expected layout."""
    if unmatched_paths and unmatched_paths[0] != names.absolute_posix_path(path):
        return f"It has {unmatched_paths[0]} instead"
    if not path.is_dir():
        if unmatched_paths:
            return "It is one clip at most"
        return unread_format_message([str(path)]) or "Finish any download, and unpack any other kind of archive, first"
    children = sorted(child.name for child in path.iterdir() if not names.is_system_file(child.name))
    return f"It holds {abbreviated_list(children, 3)}" if children else "It is empty"
