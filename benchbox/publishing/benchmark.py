"""`benchbox.benchmark`: run one descriptor on the existing boards, and rank it among their stored results."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from natsort import natsorted

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.grouping import as_list, group_by
from benchbox.datasets.loading import default_data_folder
from benchbox.experiments.experiment import Experiment, is_none
from benchbox.experiments.planning import descriptor_components
from benchbox.experiments.running import run_experiments
from benchbox.experiments.suite import skip_descriptors_that_tracks_refuse, suite_experiments
from benchbox.experiments.suite_file import Suite, read_suite
from benchbox.experiments.tracks import TRACK_NAMES
from benchbox.leaderboard.boards import Board, board_from_results
from benchbox.leaderboard.comparability import method_key, table_key
from benchbox.leaderboard.rankings import margin_as_fraction
from benchbox.publishing.benchmark_report import REPORT_FILES, BenchmarkReport, report_on_boards
from benchbox.publishing.board_loading import SUITE_FILE, StoredResult, garbage_collection_paused, list_results
from benchbox.publishing.method_lookup import known_method_names, load_tables_mentioning, methods_matching_name
from benchbox.registry.choosing import positional_arguments, resolve_choices
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import parse_spec
from benchbox.results import result_file
from benchbox.results.collection import Results
from benchbox.results.schema import Result

PIPELINE_FLAGS = ("filter", "windows", "transform", "classifier")


@dataclass(frozen=True, eq=False)
class BoardPlan:
    """What there is to run for the new descriptor on one dataset of one board."""

    name: str
    folder: Path
    suite: Suite
    plugin_files: list[Path]
    registry: Registry
    experiments: list[Experiment]
    data_folder: Path | None
    """None if the dataset reads no files."""
    stored_results: list[StoredResult]

    @property
    def dataset_key(self) -> Hashable:
        return self.data_folder.resolve() if self.data_folder else self.experiments[0].dataset

    @property
    def descriptor_count(self) -> int:
        return len({stored.heading.descriptor.name for stored in self.stored_results})

    @property
    def is_perturbed(self) -> bool:
        return any(not is_none(spec) for experiment in self.experiments for spec in experiment.perturb)


@validate_arguments
def benchmark(
    descriptor: Any,
    *,
    boards: str | Path | Sequence[str | Path] = "leaderboards",
    against: str | None = None,
    track: str | Sequence[str] | None = None,
    margin: float | None = None,
    tune: bool = False,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
) -> BenchmarkReport:
    """Run a descriptor on every board whose data is present, and rank it among the results that are stored there.

    No other method is run, and the boards' files are not changed. A board is skipped if its data is missing, if the
    descriptor cannot do its task, or if it is a smaller study of a dataset that has a larger board.

    Parameters
    ----------
    descriptor : str, callable or Descriptor
        One descriptor, as in `benchbox.run`.
    boards : str, Path, or a list of them, default "leaderboards"
        A board, which is a folder with a ``suite.toml`` and its results, or a folder of boards.
    against : str, optional
        The name of the method to compare with. By default it is the best other method for each task and track.
    track : str or list of str, optional
        Run only on these tracks. By default it runs on all the tracks that each board has.
    margin : float, optional
        A gap in percentage points that is too small to matter. It allows the verdict "equivalent".
    tune : bool, default False
        Whether to choose among the values of the descriptor's grid inside each split.
    plugin, jobs, cache : optional
        As in `benchbox.run`.
    out : str or Path, optional
        A folder for the new results and for the tables in LaTeX and Markdown. By default nothing is written.
    force : bool, default False
        Whether to replace tables that benchbox did not write, or that were changed since.

    Returns
    -------
    BenchmarkReport
        The rank on each dataset and the pooled verdicts. It prints as tables.

    Examples
    --------
    >>> report = benchbox.benchmark("zernike:degree=12", track="plain", against="hog", out="benchmark")
    >>> verdicts = {summary["task"]: summary["verdict"] for summary in report.to_dict()["summaries"]}
    """
    if isinstance(descriptor, list | tuple):
        raise InputError("benchmark takes one descriptor; call it once for each")
    tracks, plugin_files = as_list(track), [Path(file) for file in as_list(plugin)]
    for name in tracks:
        if name not in TRACK_NAMES:
            raise unknown_name_error("track", name, TRACK_NAMES)
    margin_fraction = margin_as_fraction(margin)
    registry = Registry(plugin_files)
    descriptor_components(descriptor, registry)  # A misspelt name is one error, and no reason to skip each board.
    if out is not None:
        for name in REPORT_FILES:
            files.check_output_file(Path(out, name), force=force)

    plans: list[BoardPlan] = []
    for folder in find_boards([Path(path) for path in as_list(boards)]):
        plans += plan_board(folder, descriptor, tune, plugin_files)
    skipped = {plan.name: reason for plan in plans if (reason := reason_to_skip(plan, plans, tracks))}
    plans = [on_tracks(plan, tracks) for plan in plans if plan.name not in skipped]
    if against is not None and plans:
        require_stored_method(against, plans, registry)

    new_results, ranked_boards = Results(), []
    for plan in plans:
        terminal.print_note(f"running on {plan.name}")
        try:
            results = run_plan(plan, jobs=jobs, cache=cache, out=out)
        except InputError as error:
            skipped[plan.name] = str(error)
        else:
            new_results += results
            ranked_boards.append(rank_among_stored_results(results, plan))
    if not new_results:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in skipped.items())
        raise InputError(f"the descriptor could not be run on any board:{reasons}")

    name = descriptor if isinstance(descriptor, str) else new_results[0].descriptor.name
    report = report_on_boards(name, new_results, ranked_boards, skipped, registry, against, margin_fraction)
    if out is not None:
        report.write(out, force=force)
    return report


def find_boards(paths: Sequence[Path]) -> list[Path]:
    """Return each path that has a suite, and for each other path its folders that have one."""
    folders = []
    for path in paths:
        suite_paths = [path / SUITE_FILE] if (path / SUITE_FILE).is_file() else natsorted(path.glob(f"*/{SUITE_FILE}"))
        if not suite_paths:
            raise InputError(
                f"there is no board in {path}; give --boards a folder with a {SUITE_FILE} and its results, or a "
                "folder of such folders, such as leaderboards/ in a checkout of benchbox"
            )
        folders += [suite_path.parent for suite_path in suite_paths]
    return list({folder.resolve(): folder for folder in folders}.values())


def plan_board(folder: Path, descriptor: Any, tune: bool, plugin_files: Sequence[Path]) -> list[BoardPlan]:
    """Put the descriptor in place of a board's own methods, and return a plan for each of the board's datasets."""
    suite_path = folder / SUITE_FILE
    suite = read_suite(suite_path)
    suite_plugins = [folder / Path(file).expanduser() for file in as_list(suite.plugin)]
    for file in suite_plugins:
        terminal.print_note(f"{suite_path} loads the plugin {file}")
    all_plugins = [*suite_plugins, *plugin_files]
    registry = Registry(all_plugins)

    # What the top of a suite states holds for all its methods. What one experiment states belongs to that method.
    method_flags = {flag: as_list(getattr(suite, flag)) for flag in (*PIPELINE_FLAGS, "seed")}
    method_flags_with_descriptor = {**method_flags, "descriptor": [descriptor], "tune": tune}
    experiments: list[Experiment] = []
    for experiment in suite_experiments(suite, suite_path, registry, method_flags_with_descriptor):
        if experiment not in experiments:
            experiments.append(experiment)

    stored_results = list_results([folder]) if result_file.result_files_below(folder) else []
    by_dataset = group_by(experiments, lambda experiment: (experiment.dataset, experiment.data))
    plans = []
    for (dataset, data), on_dataset in by_dataset.items():
        dataset_name = parse_spec(dataset)[0]
        loader = resolve_choices(Loader, dataset, registry)[0]
        reads_files = bool(positional_arguments(loader.component.function))
        name = folder.resolve().name
        if len(by_dataset) > 1:
            name += f" ({Path(data).name if data else dataset})"
        plans.append(
            BoardPlan(
                name=name,
                folder=folder,
                suite=suite,
                plugin_files=all_plugins,
                registry=registry,
                experiments=on_dataset,
                data_folder=Path(data or default_data_folder(dataset_name)) if reads_files else None,
                stored_results=[stored for stored in stored_results if stored.heading.dataset.name == dataset_name],
            )
        )
    return plans


def reason_to_skip(plan: BoardPlan, all_plans: Sequence[BoardPlan], tracks: Sequence[str]) -> str | None:
    """Say why the descriptor is not run on a board, or return None if it is."""
    if plan.data_folder is not None and not plan.data_folder.exists():
        return f"its data is not in {plan.data_folder}"
    if not on_tracks(plan, tracks).experiments:
        return f"it has no track {' or '.join(tracks)}"
    if not plan.is_perturbed:
        same_dataset = [
            other for other in all_plans if other.dataset_key == plan.dataset_key and not other.is_perturbed
        ]
        largest = max(same_dataset, key=lambda other: other.descriptor_count)
        if largest.descriptor_count > plan.descriptor_count:
            return "it is a smaller study of a dataset that has a larger board; give its folder to --boards to run it"
    return None


def on_tracks(plan: BoardPlan, tracks: Sequence[str]) -> BoardPlan:
    """Keep only the experiments on the given tracks, if any are given."""
    if not tracks:
        return plan
    return replace(plan, experiments=[experiment for experiment in plan.experiments if experiment.track in tracks])


def require_stored_method(name: str, plans: Sequence[BoardPlan], registry: Registry) -> None:
    """Raise `InputError`, before any long run, if a name selects no method on the boards."""
    for plan in sorted(plans, key=lambda plan: len(plan.stored_results)):
        if methods_matching_name(name, load_tables_mentioning([name], plan.stored_results, registry), registry):
            return
    stored_results = [stored for plan in plans for stored in plan.stored_results]
    raise InputError(f"--against: {unknown_name_error('method', name, known_method_names(stored_results, []))}")


def run_plan(plan: BoardPlan, *, jobs: int | None, cache: bool, out: str | Path | None) -> Results:
    experiments = skip_descriptors_that_tracks_refuse(plan.experiments, plan.registry)
    results_folder = None if out is None else Path(out, "results", plan.folder.resolve().name)
    return run_experiments(
        experiments, plugin=plan.plugin_files, jobs=jobs, cache=cache, out=results_folder, pack=plan.suite.pack
    )


def rank_among_stored_results(new_results: Sequence[Result], plan: BoardPlan) -> Board:
    """Rank new results with the board's results for the same tables. A stored result of the same method gives way."""
    tracks = {result.track for result in new_results}
    new_methods = {(table_key(result), method_key(result)) for result in new_results}
    new_tables = {table for table, _ in new_methods}
    with garbage_collection_paused():
        on_same_tracks = [
            stored.load(plan.registry) for stored in plan.stored_results if stored.heading.track in tracks
        ]
        rivals = [
            result
            for result in on_same_tracks
            if table_key(result) in new_tables and (table_key(result), method_key(result)) not in new_methods
        ]
        return board_from_results([*new_results, *rivals], plan.suite, plan.registry)
