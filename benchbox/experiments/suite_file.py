"""Reading a suite: a TOML file of experiments, of options for their tables, and of scores that others published."""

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

OneOrMoreStrings: TypeAlias = str | list[str] | None
Seed: TypeAlias = Annotated[int, Meta(ge=0, lt=2**32)]
Percent: TypeAlias = Annotated[float, Meta(ge=0, le=100)]
MAX_SUITE_BYTES = 2**20
COLUMNS = (
    *("counts", "interval", "gap", "won-tied-lost", "verdict", "map", "nearest", "conditions"),
    *("windows", "mean-recall", "clean", "perturbations", "features", "time"),
)
"""The columns that a table may show beside the score that it ranks by."""


class RunFlags(Struct, frozen=True, forbid_unknown_fields=True):
    """The flags of `benchbox run` that a suite may state."""

    descriptor: OneOrMoreStrings = None
    classifier: OneOrMoreStrings = None
    transform: OneOrMoreStrings = None
    dataset: str | Annotated[list[str], Meta(min_length=1)] | None = None
    data: str | None = None
    where: OneOrMoreStrings = None
    windows: OneOrMoreStrings = None
    protocol: OneOrMoreStrings = None
    filter: OneOrMoreStrings = None
    perturb: OneOrMoreStrings = None
    tune: bool | None = None
    seed: Seed | list[Seed] | None = None
    track: OneOrMoreStrings = None
    rerank: OneOrMoreStrings = None


class SuiteExperiment(RunFlags, frozen=True):
    """One `[[experiment]]` table."""

    name: str | None = None
    """The name of the experiment's method in tables and figures."""


class PublishedScore(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[published]]` table: scores in percent, shown with each table of the stated dataset and protocol."""

    method: str
    source: str
    reference: str = ""
    """The BibTeX entry of the source."""
    clips: Percent | None = None
    windows: Percent | None = None
    mean_recall: Percent | None = None
    """The mean over classes of the recall of windows."""
    bulls_eye: Percent | None = None
    conditions: dict[str, Percent] = {}
    dataset: str | None = None
    protocol: str | None = None
    where: OneOrMoreStrings = None
    fingerprint: str | None = None
    """The fingerprint of the data that was measured. It keeps the scores off the table of an incomplete copy."""
    rerank: str | None = None
    entry: OneOrMoreStrings = None
    """SPECs that select the entry that repeats the published experiment."""


class Suite(RunFlags, frozen=True):
    """A whole suite. A flag at its top applies to every experiment that does not state that flag."""

    title: str = "Leaderboard"
    description: str = ""
    """One line about the board, for the site's list of boards."""
    notes: OneOrMoreStrings = None
    plugin: OneOrMoreStrings = None
    pack: bool = False
    """Whether even small results are saved in the compressed format 2."""
    columns: list[str] | None = None
    """Which of `COLUMNS` the tables show, in this order. By default they show all."""
    confusion: OneOrMoreStrings = None
    """The names of the entries whose confusion matrices are drawn."""
    margin: Annotated[float, Meta(gt=0, lt=100)] | None = None
    """The equivalence margin in percentage points: a gap smaller than this does not matter."""
    development_perturbations: OneOrMoreStrings = None
    """The names of the perturbations that defaults were tuned on. They are shown, but not used for ranking."""
    experiment: list[SuiteExperiment] = []
    published: list[PublishedScore] = []

    def experiments(self) -> list[dict[str, Any]]:
        """Return the flags of each experiment, including those that it takes from the top of the suite."""
        top_flags = stated_flags(self)
        if not self.experiment:
            return [top_flags]
        return [top_flags | stated_flags(experiment) for experiment in self.experiment]


def stated_flags(table: RunFlags) -> dict[str, Any]:
    """Return the flags of `benchbox run` that one table of a suite gives a value."""
    values = {flag: getattr(table, flag) for flag in RunFlags.__struct_fields__}
    return {flag: value for flag, value in values.items() if value is not None}


def read_suite(path: Path) -> Suite:
    """Read and validate a suite file, without loading any plugin."""
    try:
        suite = msgspec.convert(tomllib.loads(files.read_user_text(path, "suite", MAX_SUITE_BYTES)), Suite)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {reword_validation_error(str(error))}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None

    for column in suite.columns or []:
        if column not in COLUMNS:
            raise InputError(f"{path}: {unknown_name_error('column', column, COLUMNS)}")
    perturbations = {text.partition(":")[0] for flags in suite.experiments() for text in as_list(flags.get("perturb"))}
    for name in as_list(suite.development_perturbations):
        if name not in perturbations:
            problem = unknown_name_error("perturbation", name, perturbations)
            raise InputError(f"{path}: `development_perturbations` takes names from `perturb`: {problem}")
    for number, (experiment, flags) in enumerate(zip(suite.experiment, suite.experiments(), strict=False), 1):
        if experiment.name is not None and (not experiment.name.strip() or len(as_list(flags.get("descriptor"))) != 1):
            raise InputError(f"{path}, experiment {number}: a `name` must have some text, and one `descriptor` to name")
    for number, published in enumerate(suite.published, 1):
        with blame_plugin(f"{path}, published {number}"):
            validate_published_score(published)
    return suite


def validate_published_score(published: PublishedScore) -> None:
    """Raise `InputError` if it has no score, or if its `where` or `entry` cannot be parsed."""
    scores = (published.clips, published.windows, published.mean_recall, published.bulls_eye)
    if all(score is None for score in scores) and not published.conditions:
        raise InputError("it has no figure; give clips, windows, mean_recall, bulls_eye or conditions")
    for text in as_list(published.where):
        where.parse_where_condition(text)
    for text in as_list(published.entry):
        spec.parse_spec(text)


def reword_validation_error(message: str) -> str:
    """Rewrite a message of msgspec so that it counts tables from 1, and suggests a key for an unknown one."""
    problem, _, location = message.partition(" - at `$.")
    if unknown_key := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        if location.startswith("published"):
            known_keys = PublishedScore.__struct_fields__
        elif location:
            known_keys = SuiteExperiment.__struct_fields__
        else:
            known_keys = Suite.__struct_fields__
        problem = str(unknown_name_error("key", unknown_key[1], known_keys))
    location = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", location.rstrip("`")).replace(".", ", ")
    return f"{location}: {problem}" if location else problem
