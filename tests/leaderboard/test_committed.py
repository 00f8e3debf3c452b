"""The committed leaderboards. To mend one, see "Regenerating" in docs/leaderboards.md."""

import re
from pathlib import Path

import pytest

from benchbox.core.grouping import as_list
from benchbox.datasets.loading import LoadedDataset
from benchbox.experiments import records, suite, suite_file
from benchbox.experiments.planning import plan_runs
from benchbox.publishing.ranked_board import rank
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.results import result_file

ROOT = Path(__file__).parents[2] / "leaderboards"
BOARDS = sorted(path.parent for path in ROOT.glob("*/suite.toml"))


@pytest.fixture(params=BOARDS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def registry(folder):
    return Registry(folder / file for file in as_list(suite_file.read_suite(folder / "suite.toml").plugin))


@pytest.fixture
def experiments(folder, registry):
    return list(suite.suite_experiments(suite_file.read_suite(folder / "suite.toml"), folder / "suite.toml", registry))


@pytest.fixture
def results(folder):
    if not (folder / "results").exists():
        assert not (folder / "leaderboard.md").exists()
        pytest.skip("this suite has no results")
    return folder / "results"


def test_the_suite_names_what_exists(experiments):
    assert experiments


@pytest.mark.slow
def test_the_markdown_matches_the_verified_results(folder, results):
    board = rank(folder)  # It refuses whatever `verify` would not pass.
    assert (folder / "leaderboard.md").read_text("utf-8") == board.text_files()["leaderboard.md"]


@pytest.mark.slow
def test_every_run_of_the_suite_has_a_result_with_todays_defaults(results, experiments, registry):
    stored = list(map(result_file.read, result_file.find_result_files([results])))
    for experiment in experiments:
        asked = experiment.dataset.partition(":")[0], sorted(experiment.where)
        own = [result for result in stored if (result.dataset.name, result.dataset.where) == asked]
        assert own, f"no result on {asked}"
        have = [specs(*result.components) for result in own]
        for run in plan_runs(experiment, LoadedDataset(own[0].dataset, own[0].clips, [], [], 0), registry):
            parts = [component for part in records.method_records(run.methods) for component in part.components]
            windows = records.windows_record(run.methods)
            perturb, reranker = (choice and choice.record for choice in (run.perturbation, run.reranker))
            assert specs(perturb, *parts, windows, run.protocol.record, reranker) in have


def specs(*steps):
    """A parameter that is none is left out, since a result from before it existed ran without it."""
    return " ".join(re.sub(r":\w+=none\b", "", format_spec(step)) for step in steps if step)
