"""`compare`: two results on one dataset, and two methods by name over several datasets."""

import json

import numpy as np
import pytest
from msgspec.structs import replace

import benchbox
from benchbox.core.components import ComponentRecord
from benchbox.publishing.board_loading import load_board
from benchbox.results import result_file


def takes(count):
    return lambda clip: int(clip.take) < count


def save(results, folder):
    return [result_file.save(result, folder) for result in results]


def test_the_gap_its_sources_and_the_clips_that_changed(entry, tmp_path):
    a = entry("a", lambda clip: clip.name == "p0-tall-0")
    b = entry("b", lambda clip: clip.label == "wide" and clip.subject > "p2")
    comparison = benchbox.compare(*save([a, b], tmp_path))
    report = comparison.to_dict()
    assert (report["gap"], report["won"], report["tied"], report["lost"]) == (pytest.approx(29 / 90), 6, 2, 1)
    assert report["low"] < report["gap"] < report["high"]
    assert (report["broken"], len(report["fixed"])) == (["p0-tall-0"], 30)
    assert report["label"] == pytest.approx({"tall": -1 / 45, "wide": 30 / 45})
    assert report["subject"]["p8"] == 0.5
    assert "+32.2" in repr(comparison)
    on_board = load_board([a, b]).rankings[0].entries[1].score.gap
    assert (-on_board.high, -on_board.low) == pytest.approx((report["low"], report["high"]))


def test_results_of_other_data_are_refused(entry):
    with pytest.raises(benchbox.InputError, match="different data"):
        benchbox.compare(entry("a"), entry("a", people=8))


def test_a_comparison_among_results_is_not_taken_for_one_and_an_edited_one_is_kept(entry, tmp_path):
    paths = save([entry("a"), entry("b")], tmp_path)
    comparison = benchbox.compare(*paths)
    for _ in range(2):
        comparison.write(tmp_path)
    assert result_file.find_result_files([tmp_path]) == sorted(paths)
    (tmp_path / "comparison.md").write_text("mine")
    with pytest.raises(benchbox.InputError, match="was changed"):
        comparison.write(tmp_path)
    comparison.write(tmp_path, force=True)


def test_in_retrieval_every_gap_is_of_the_bulls_eye_score():
    sizes = np.random.default_rng(0).permutation(24) + 4
    clips = [
        benchbox.Clip(
            str(index),
            str(index),
            "abcd"[index % 4],
            np.pad(np.ones((1, 3 + index % 4, size), bool), ((0, 0), (2, 2), (2, 2))).copy,
        )
        for index, size in enumerate(sizes)
    ]

    def height(mask):
        return np.array([mask.any(axis=1).sum() // 2, mask.sum() % 2])

    def width(mask):
        return np.array([mask.any(axis=0).sum()])

    a, b = benchbox.run([height, width], dataset=benchbox.Dataset(clips, task="shape", keeps_copies=True), jobs=1)
    comparison = benchbox.compare(a, b)
    report, gap = comparison.to_dict(), pytest.approx(a.scores.retrieval.bulls_eye - b.scores.retrieval.bulls_eye)
    assert (report["measure"], report["gap"], comparison.gap().gap) == ("bulls_eye", gap, gap)
    assert sum(report["label"].values()) / 4 == gap
    assert report["clip"]["gap"] == pytest.approx(a.scores.clip.accuracy - b.scores.clip.accuracy) != report["gap"]


def test_defaults_that_were_tuned_on_the_data_are_told(entry):
    notes = benchbox.compare(entry("hu", on="weizmann"), entry("mine", on="weizmann")).tables[0].notes
    assert any(note.startswith("A: ") and "tuned on weizmann" in note for note in notes)


@pytest.fixture
def boards(entry, suite, tmp_path):
    """Two boards with `rival`, of which one has a third dataset, and a folder with results of `mine`."""
    save([entry("rival", takes(1), on="x"), entry("other", on="x")], tmp_path / "boards/x/results")
    save([entry("rival", takes(2), people=8, on="y"), entry("rival", people=4, on="z")], tmp_path / "boards/y/results")
    for name in "xy":
        suite("margin = 5", 'name = "Their method"\ndescriptor = "rival"', folder=tmp_path / "boards" / name)
    save([entry("mine", on="x"), entry("mine", people=8, on="y")], tmp_path / "mine")
    return [tmp_path / "boards", tmp_path / "mine"]


@pytest.mark.parametrize("rival", ["rival", "Their method"])
def test_methods_are_found_by_name_across_folders_and_their_gaps_pooled(boards, rival):
    report = benchbox.compare("mine", rival, results=boards).to_dict()
    assert [(dataset["dataset"], dataset["gap"]) for dataset in report["datasets"]] == [
        ("x", pytest.approx(0.2)),
        ("y", pytest.approx(0.4)),
    ]
    assert report["low"] < report["gap"] == pytest.approx(0.3) and report["high"] > 0.3
    assert (report["verdict"], report["margin"]) == ("ahead", 0.05)
    assert report["left_out"] == ["Left out, because they share no table there: z."]


def test_the_pooled_gap_is_the_summarys(entry):
    results = [
        entry(name, wrong, people=people, on=dataset)
        for name, wrong in (("a", lambda clip: clip.subject == "p1"), ("b", takes(2)))
        for dataset, people in (("x", 9), ("y", 8))
    ]
    assert benchbox.compare("b", "a", results=results).gap() == load_board(results).task_summaries[0].rows[1].pooled_gap


def test_a_margin_allows_equivalence(entry):
    results = [entry(name, people=people, on=dataset) for name in "ab" for dataset, people in (("x", 9), ("y", 8))]
    assert [benchbox.compare("a", "b", results=results, margin=margin).verdict for margin in (None, 1, 5)] == [
        "unclear",
        "unclear",
        "equivalent",
    ]


def test_a_bare_name_means_the_default_parameters_and_never_the_best_score(entry):
    results = [
        entry("edt-rtransform", takes(2), params={"levels": 8}, on="x"),
        entry("edt-rtransform", params={"levels": 1}, on="x"),
        entry("edt-rtransform", params={"levels": 1}, people=8, on="y"),
        entry("b", on="x"),
        entry("b", people=8, on="y"),
    ]
    assert [pair.gap.gap for pair in benchbox.compare("edt-rtransform", "b", results=results).pairs] == [-0.4]
    assert benchbox.compare("edt-rtransform:levels=1", "edt-rtransform", results=results).gap().gap == pytest.approx(
        0.4
    )


def test_one_track_is_used_and_perturbed_results_are_not(entry):
    results = [entry("a"), entry("b", takes(1)), entry("a", takes(2), track="plain"), entry("b", track="plain")]
    results += [replace(result, perturb=ComponentRecord("mirror", {})) for result in results]
    by_default, on_own = (benchbox.compare("a", "b", results=results, track=track) for track in (None, "own"))
    assert (by_default.track, by_default.gap().gap, on_own.gap().gap) == ("plain", -0.4, pytest.approx(0.2))
    assert "--track selects: own" in by_default.left_out_notes[-1]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("a", "rivel"), {}, "unknown method 'rivel'; did you mean 'rival'"),
        (("a", "grid"), {}, "'grid' fits 2 entries .* 'grid:n=1', 'grid:n=2'"),
        (("a", "rival"), {}, "no results with the same data, splits and track"),
        (("a", "a"), {}, "are the same method"),
        (("a", "grid:n=1"), {"task": "gait"}, "no results to compare with --task gait"),
        (("a", "grid:n=1"), {"track": "plane"}, "did you mean 'plain'"),
        (("a", "grid:n=1"), {"margin": -1}, "the margin is in percentage points"),
        (("a", "rival"), {"results": None}, "give --results DIR"),
    ],
)
def test_a_mistake_is_named(entry, names, options, message):
    results = [entry("a"), entry("rival", people=8), *(entry("grid", params={"n": n}) for n in (1, 2))]
    with pytest.raises(benchbox.InputError, match=message):
        benchbox.compare(*names, **{"results": results, **options})


@pytest.mark.slow
def test_the_command_prints_json_and_draws_the_forest_plot(boards, cli, tmp_path):
    folders = [argument for folder in boards for argument in ("--results", folder)]
    report = json.loads(cli("compare", "mine", "rival", *folders, "--json", "--out", "out").stdout)
    assert report["gap"] == pytest.approx(0.3) and {"gap", "low", "high"} <= report["datasets"][0].keys()
    plot = (tmp_path / "out/figures/forest.svg").read_text()
    assert all(label in plot for label in ("x (synthetic)", "y (synthetic)", "pooled"))
    assert "+30.0" in (tmp_path / "out/comparison.tex").read_text()
