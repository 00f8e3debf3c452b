"""The commands `benchbox data list`, `show`, `export` and `get`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbox.cli import options
from benchbox.cli.list import print_section
from benchbox.core import files, terminal
from benchbox.core.clips import METADATA_KEYS
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, abbreviated_list, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.core.tasks import TASKS
from benchbox.registry.discovery import Registry

if TYPE_CHECKING:
    from benchbox.datasets.loading import LoadedDataset

app = typer.Typer(
    help="List the datasets, or look at, download or export one of them.", no_args_is_help=True, rich_markup_mode=None
)
DatasetName = Annotated[
    str, typer.Argument(metavar="NAME", help="The name of the dataset with any parameters, such as folder:task=shape.")
]
MAX_LISTED_VALUES = 14


@app.command("list")
def list_datasets(plugin: options.Plugin = None) -> None:
    """List the datasets, and say which of them are on this computer."""
    loaders = [
        loader for namesakes in Registry(plugin or []).components_by_name(Loader).values() for loader in namesakes
    ]
    rows = [(loader.name, f"{loader.summary}\n{describe_availability(loader)}") for loader in loaders]
    print_section("datasets", rows)


def describe_availability(loader: Loader) -> str:
    from benchbox.datasets.builtin.cards import dataset_cards
    from benchbox.datasets.formats.names import is_system_file
    from benchbox.datasets.loading import default_data_folder
    from benchbox.registry.choosing import positional_arguments

    folder = default_data_folder(loader.name)
    if not positional_arguments(loader.function):
        return "Needs no files."
    if folder.is_file() or any(not is_system_file(file.name) for file in folder.glob("*")):
        return f"Files in {folder}"
    if loader.name in dataset_cards():
        return f"Not here: benchbox data get {loader.name}"
    return "Give its files to --data."


@app.command()
def show(
    name: DatasetName,
    data: options.Data = None,
    where: options.Where = None,
    plugin: options.Plugin = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the contact sheet to this folder.")] = Path("results"),
    clips: Annotated[bool, typer.Option("--clips", help="Only print the name of each clip or image.")] = False,
    force: options.Force = False,
) -> None:
    """Show what a dataset holds, how its masks were read and what defects they have, and draw a contact sheet.

    The data needs no labels.
    """
    from benchbox.datasets import loading
    from benchbox.datasets.builtin.cards import dataset_cards
    from benchbox.inspection import dataset_survey

    dataset = loading.load_dataset(name, data, where or [], Registry(plugin or []), require_labels=False)
    info = dataset.info
    if clips:
        print_text("\n".join(clip.name for clip in dataset.clips))
        return
    defects = dataset_survey.count_defects(dataset)
    print_section(info.mark_if_synthetic(info.name), list(content_rows(dataset)))
    if rules := list(mask_rule_rows(dataset)):
        print_section("how the masks were read", rules)
    print_section("defects", list(defect_rows(dataset, defects)))
    for note in dataset.notes:
        print_text(note)
    if (card := dataset_cards().get(info.name)) and card.citation:
        print(f"Cite: {card.citation}")
    sheet_path = out / f"{files.slug(info.name)}-{info.fingerprint}-sheet.png"
    files.write_outputs({sheet_path: dataset_survey.draw_contact_sheet(dataset, defects)}, force=force)
    print_text(f"Contact sheet: {sheet_path}")


@app.command()
def export(
    name: DatasetName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the files to this folder.")],
    data: options.Data = None,
    where: options.Where = None,
    protocol: Annotated[
        str | None, options.spec_option("Write the splits of this protocol. The default is the dataset's usual one.")
    ] = None,
    plugin: options.Plugin = None,
    force: options.Force = False,
) -> None:
    """Write a dataset's clips, masks and splits as files for MATLAB."""
    from benchbox.inspection.dataset_access import load

    files.check_output_folder(out, force=force)
    load(name, data=data, where=where, plugin=plugin).export(out, protocol, force=force)
    print_text(f"Wrote clips.mat and a file of masks for each clip in {out}")


@app.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of the dataset.")],
    url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Download from this address, and not from the publisher's.")
    ] = None,
) -> None:
    """Download a dataset to $BENCHBOX_DATA/NAME and check it, or say how to get it."""
    from benchbox.datasets import download, loading
    from benchbox.datasets.builtin.cards import TERMS, dataset_cards

    cards = dataset_cards()
    if name not in cards:
        if Registry().find_all(Loader, name):
            raise InputError(f"dataset {name!r} has no download; give its files to --data")
        raise unknown_name_error("dataset", name, cards)
    card, folder = cards[name], loading.default_data_folder(name)
    if not card.citation:
        print(f"{card.title} needs no download.")
        return
    print(f"{card.title}\nCite: {card.citation}\n{TERMS}", flush=True)
    url = url or card.url
    if not url:
        print_text("\n".join(["It cannot be downloaded for you:", *card.numbered_steps(str(folder))]))
        return
    target = folder / download.download_file_name(url, card.url)
    dataset = download.download_dataset(url, target, lambda path: loading.load_dataset(name, path))
    size = count_of(len(dataset.clips), dataset)
    print_text(f"{target} was read without errors: {size}, fingerprint {dataset.info.fingerprint}.")
    for note in dataset.notes:
        print_text(note)


def print_text(text: str) -> None:
    """Print text that holds a user's names or paths, without letting them control the terminal."""
    print(terminal.escape_control_characters(text))


def count_of(count: int, dataset: "LoadedDataset") -> str:
    """The count with the word for what the dataset holds: shapes or clips."""
    noun = "shape" if TASKS[dataset.info.task].still else "clip"
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def content_rows(dataset: "LoadedDataset") -> Iterator[tuple[str, str]]:
    """The dataset's size, and how many clips have each subject, label, view and so on."""
    info, clips, task = dataset.info, dataset.clips, TASKS[dataset.info.task]
    recording_count = len({clip.recording for clip in clips})
    yield "task", f"{info.task}, directional" if info.directional else info.task
    if task.still:
        yield "shapes", f"{len(clips):,}"
        if recording_count < len(clips):
            yield "recordings", f"{recording_count:,}. Copies, views of one object and objects of one image are one."
    else:
        lengths = [stored.shape[0] for stored in dataset.masks]
        yield "clips", f"{len(clips):,}, in {recording_count:,} {'recording' if recording_count == 1 else 'recordings'}"
        yield "frames", f"{sum(lengths):,}, {min(lengths):,} to {max(lengths):,} a clip"
    sizes = Counter(f"{stored.shape[2]} x {stored.shape[1]}" for stored in dataset.masks)
    yield "image sizes" if task.still else "frame sizes", format_counts(sizes)
    for key in (*METADATA_KEYS, "role"):
        counts = Counter(getattr(clip, key) for clip in clips)
        repeats_subject = key == "label" and task.identifies_people
        # A clip without a subject has its own name, or that of its image, for one.
        repeats_name = key == "subject" and all(
            clip.subject in (clip.name, clip.name.rpartition("#")[0]) for clip in clips
        )
        if any(counts) and not (repeats_subject or repeats_name):
            title = "classes" if key == "label" and task.still else f"{key}s"
            yield f"{title} ({len(counts):,})", format_counts(counts)
    if not dataset.has_labels:
        yield "classes" if task.still else "labels", "None are given. `benchbox features` works without them."
    yield "fingerprint", info.fingerprint


def mask_rule_rows(dataset: "LoadedDataset") -> Iterator[tuple[str, str]]:
    """Each rule that made masks, the commonest first, with some of the clips that it was used for."""
    positions_by_rule = group_by(range(len(dataset.clips)), lambda position: dataset.masks[position].origin.rule)
    for rule, positions in sorted(positions_by_rule.items(), key=lambda item: -len(item[1])):
        if rule:
            examples = abbreviated_list([dataset.clips[position].name for position in positions[:3]], 2)
            yield count_of(len(positions), dataset), rule if len(positions_by_rule) == 1 else f"{rule} ({examples})"


def defect_rows(dataset: "LoadedDataset", defects: Sequence[Counter[str]]) -> Iterator[tuple[str, str]]:
    """How often each defect occurs, with the clips that have it most often."""
    for defect in defects[0]:
        count_by_name = Counter(
            {clip.name: counts[defect] for clip, counts in zip(dataset.clips, defects, strict=True)}
        )
        worst_names = [name for name, count in count_by_name.most_common(3) if count]
        yield defect, f"{count_by_name.total():,} ({abbreviated_list(worst_names, 2)})" if worst_names else "0"
    if absent := dataset.info.absent:
        yield "absent", f"{len(absent):,} ({abbreviated_list(absent, MAX_LISTED_VALUES)})"


def format_counts(counts: Counter[str]) -> str:
    return abbreviated_list([f"{value or 'none'}: {count:,}" for value, count in counts.items()], MAX_LISTED_VALUES)
