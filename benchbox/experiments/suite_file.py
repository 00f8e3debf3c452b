"""A suite's TOML file: experiments, in the words of `benchbox run`'s flags, and the figures that others published."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from benchbox.core import files
from benchbox.core.errors import InputError, blame_plugin, unknown_name_error
from benchbox.core.grouping import as_list
from benchbox.datasets import where
from benchbox.registry import spec

Texts: TypeAlias = str | list[str] | None
Seed: TypeAlias = Annotated[int, Meta(ge=0, lt=2**32)]
Percent: TypeAlias = Annotated[float, Meta(ge=0, le=100)]
MAX_BYTES = 2**20
COLUMNS = (
    *("counts", "interval", "gap", "won-tied-lost", "verdict", "map", "nearest", "conditions"),
    *("windows", "mean-recall", "clean", "perturbations", "features", "time"),
)
"""What a table may show beside the score that it ranks by."""


class Flags(Struct, frozen=True, forbid_unknown_fields=True):
    descriptor: Texts = None
    classifier: Texts = None
    transform: Texts = None
    dataset: str | None = None
    data: str | None = None
    where: Texts = None
    windows: Texts = None
    protocol: Texts = None
    filter: Texts = None
    perturb: Texts = None
    tune: bool | None = None
    seed: Seed | list[Seed] | None = None
    track: Texts = None
    rerank: Texts = None


class NamedFlags(Flags, frozen=True):
    name: str | None = None
    """What tables and figures call the experiment's method."""


class PublishedScore(Struct, frozen=True, forbid_unknown_fields=True):
    """Someone else's figures, in percent. They go under each table of the stated dataset, protocol and selection."""

    method: str
    source: str
    clips: Percent | None = None
    windows: Percent | None = None
    mean_recall: Percent | None = None
    """Of windows."""
    bulls_eye: Percent | None = None
    conditions: dict[str, Percent] = {}
    dataset: str | None = None
    protocol: str | None = None
    where: Texts = None
    fingerprint: str | None = None
    """Of the data that it was measured on, which keeps it from a partial copy's table."""
    rerank: str | None = None
    entry: Texts = None
    """SPECs that pick out the entry that repeats this experiment."""


class Suite(Flags, frozen=True):
    """Flags at the top hold for every experiment that does not state its own."""

    title: str = "Leaderboard"
    notes: Texts = None
    plugin: Texts = None
    pack: bool = False
    """Whether even small results are saved in format 2."""
    columns: list[str] | None = None
    """Those of `COLUMNS` that the tables show, in this order; by default all."""
    confusion: Texts = None
    """The entries whose confusion matrices are drawn."""
    experiment: list[NamedFlags] = []
    published: list[PublishedScore] = []

    def experiments(self) -> list[dict[str, Any]]:
        """The flags that hold for each experiment."""
        return [
            {
                key: value
                for stated in (self, own)
                for key in Flags.__struct_fields__
                if (value := getattr(stated, key)) is not None
            }
            for own in self.experiment or [NamedFlags()]
        ]


def read_suite(path: Path) -> Suite:
    """Reading loads no plugin."""
    try:
        suite = msgspec.convert(tomllib.loads(files.read_user_text(path, "suite", MAX_BYTES)), Suite)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {explained(str(error))}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    for column in suite.columns or []:
        if column not in COLUMNS:
            raise InputError(f"{path}: {unknown_name_error('column', column, COLUMNS)}")
    for number, (experiment, flags) in enumerate(zip(suite.experiment, suite.experiments(), strict=False), 1):
        if experiment.name is not None and (not experiment.name.strip() or len(as_list(flags.get("descriptor"))) != 1):
            raise InputError(f"{path}, experiment {number}: a `name` must have some text, and one `descriptor` to name")
    for number, figure in enumerate(suite.published, 1):
        with blame_plugin(f"{path}, published {number}"):
            if {figure.clips, figure.windows, figure.mean_recall, figure.bulls_eye} == {None} and not figure.conditions:
                raise InputError("it has no figure; give clips, windows, mean_recall, bulls_eye or conditions")
            for text in as_list(figure.where):
                where.parse(text)
            for text in as_list(figure.entry):
                spec.parse_spec(text)
    return suite


def explained(message: str) -> str:
    """msgspec's complaint, with tables counted from 1 and the nearest key for an unknown one."""
    problem, _, place = message.partition(" - at `$.")
    if key := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        struct = PublishedScore if place.startswith("published") else NamedFlags if place else Suite
        problem = str(unknown_name_error("key", key[1], struct.__struct_fields__))
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`")).replace(".", ", ")
    return f"{place}: {problem}" if place else problem
