"""`benchbox data`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbox.cli import options
from benchbox.cli.list import print_section
from benchbox.core import files, terminal
from benchbox.core.clips import METADATA_KEYS
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, abbreviated_list, unknown_name_error
from benchbox.core.tasks import TASKS
from benchbox.registry.discovery import Registry

if TYPE_CHECKING:
    from benchbox.datasets.loading import LoadedDataset

app = typer.Typer(
    help="List datasets, and look at, download or export one.", no_args_is_help=True, rich_markup_mode=None
)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The dataset, with any parameters.")]
SHOWN = 14


@app.command("list")
def list_datasets(plugin: options.Plugin = None) -> None:
    """List the datasets, and which of them are here."""
    from benchbox.datasets.builtin.cards import dataset_cards
    from benchbox.datasets.formats.names import is_system_file
    from benchbox.datasets.loading import default_data_folder
    from benchbox.registry.choosing import positional_arguments

    def state(loader: Loader) -> str:
        place = default_data_folder(loader.name)
        if not positional_arguments(loader.function):
            return "Needs no files."
        if place.is_file() or any(not is_system_file(file.name) for file in place.glob("*")):
            return f"Files in {place}"
        return (
            f"Not here: benchbox data get {loader.name}"
            if loader.name in dataset_cards()
            else "Give its files to --data."
        )

    loaders = [loader for found in Registry(plugin or []).named(Loader).values() for loader in found]
    print_section("datasets", [(loader.name, f"{loader.summary}\n{state(loader)}") for loader in loaders])


@app.command()
def show(
    name: Name,
    data: options.Data = None,
    where: options.Where = None,
    plugin: options.Plugin = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the contact sheet goes.")] = Path("results"),
    clips: Annotated[bool, typer.Option("--clips", help="Only list the clips' names, one a line.")] = False,
) -> None:
    """Count a dataset's clips and defects, and draw a contact sheet."""
    from benchbox.datasets import loading
    from benchbox.datasets.builtin.cards import dataset_cards
    from benchbox.inspection import dataset_survey

    loaded = loading.load_dataset(name, data, where or [], Registry(plugin or []))
    info = loaded.info
    if clips:
        print(terminal.escape_control_characters("\n".join(clip.name for clip in loaded.clips)))
        return
    found = dataset_survey.defects(loaded)
    print_section(info.marked(info.name), list(counts(loaded)))
    print_section("defects", list(defects(loaded, found)))
    for note in loaded.notes:
        print(terminal.escape_control_characters(note))
    if (card := dataset_cards().get(info.name)) and card.citation:
        print(f"Cite: {card.citation}")
    sheet = out / f"{files.slug(info.name)}-{info.fingerprint}-sheet.png"
    files.write_outputs({sheet: dataset_survey.contact_sheet(loaded, found)})
    print(f"Contact sheet: {terminal.escape_control_characters(sheet)}")


@app.command()
def export(
    name: Name,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    data: options.Data = None,
    where: options.Where = None,
    protocol: Annotated[str | None, options.spec_option("Whose splits to write; by default the task's.")] = None,
    plugin: options.Plugin = None,
) -> None:
    """Write a dataset's clips, masks and splits for MATLAB."""
    from benchbox.inspection.dataset_access import load

    load(name, data=data, where=where, plugin=plugin).export(out.absolute(), protocol)
    print(f"Wrote clips.mat and a file of masks for each clip in {terminal.escape_control_characters(out)}")


@app.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The dataset.")],
    url: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Download this and not the publisher's.")] = None,
) -> None:
    """Download a dataset to $BENCHBOX_DATA/NAME and check it, or say how to get it."""
    from benchbox.datasets import download, loading
    from benchbox.datasets.builtin.cards import TERMS, dataset_cards

    if name not in (known := dataset_cards()):
        if Registry().called(Loader, name):
            raise InputError(f"dataset {name!r} has no download; give its files to --data")
        raise unknown_name_error("dataset", name, known)
    card, home = known[name], loading.default_data_folder(name)
    if not card.citation:
        print(f"{card.title} needs no download.")
        return
    print(f"{card.title}\nCite: {card.citation}\n{TERMS}", flush=True)
    if not (url := url or card.url):
        print("It cannot be downloaded for you:", *card.numbered(terminal.escape_control_characters(home)), sep="\n")
        return
    target = home / download.file_name(url, card.url)
    loaded = download.download_dataset(url, target, lambda path: loading.load_dataset(name, path))
    print(
        f"{terminal.escape_control_characters(target)} decodes: "
        f"{len(loaded.clips):,} clips, fingerprint {loaded.info.fingerprint}."
    )
    for note in loaded.notes:
        print(terminal.escape_control_characters(note))


def counts(data: "LoadedDataset") -> Iterator[tuple[str, str]]:
    lengths, task = [masks.shape[0] for masks in data.masks], TASKS[data.info.task]
    yield "task", f"{data.info.task}, directional" if data.info.directional else data.info.task
    if task.still:
        yield "shapes", f"{len(data.clips):,}"
    else:
        yield "clips", f"{len(data.clips):,}, in {len({clip.recording for clip in data.clips}):,} recordings"
        yield "frames", f"{sum(lengths):,}, {min(lengths):,} to {max(lengths):,} a clip"
    yield "sizes", tally(Counter(f"{masks.shape[2]} x {masks.shape[1]}" for masks in data.masks))
    for key in (*METADATA_KEYS, "role"):
        values = Counter(getattr(clip, key) for clip in data.clips)
        repeats_subject = key == "label" and task.identifies_people
        repeats_name = task.still and len(values) == len(data.clips)
        if any(values) and not (repeats_subject or repeats_name):
            yield f"{key}s ({len(values):,})", tally(values)
    yield "fingerprint", data.info.fingerprint


def defects(data: "LoadedDataset", found: list[Counter[str]]) -> Iterator[tuple[str, str]]:
    for defect in found[0]:
        worst = sorted(zip(found, data.clips, strict=True), key=lambda pair: -pair[0][defect])
        names = [clip.name for flaws, clip in worst if flaws[defect]]
        count = sum(flaws[defect] for flaws in found)
        yield defect, f"{count:,} ({abbreviated_list(names, 2)})" if names else "0"
    if absent := data.info.absent:
        yield "absent", f"{len(absent):,} ({abbreviated_list(absent, SHOWN)})"


def tally(values: Counter[str]) -> str:
    return abbreviated_list([f"{value or 'none'}: {count:,}" for value, count in values.items()], SHOWN)
