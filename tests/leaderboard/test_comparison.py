import json

import pytest
from msgspec.structs import replace

import benchbox
from benchbox.results import result_file


def test_the_gap_its_sources_and_the_clips_that_turned(entry, cli, tmp_path):
    a, b = (
        entry("a", lambda clip: clip.name == "p0-tall-0"),
        entry("b", lambda clip: clip.label == "wide" and clip.subject > "p2"),
    )
    paths = [result_file.save(one, tmp_path) for one in (a, b)]
    found = json.loads(cli("compare", *paths, "--json", "--out", "out").stdout)
    assert (found["gap"], found["won"], found["tied"], found["lost"]) == (pytest.approx(29 / 90), 6, 2, 1)
    assert found["low"] < found["gap"] < found["high"]
    assert (found["broken"], len(found["fixed"])) == (["p0-tall-0"], 30)
    assert found["label"] == pytest.approx({"tall": -1 / 45, "wide": 30 / 45})
    assert found["subject"]["p8"] == 0.5
    assert "+32.2" in (tmp_path / "out/comparison.md").read_text()
    on_board = benchbox.rank([a, b]).rankings[0].entries[1].score.gap
    assert (-on_board.high, -on_board.low) == pytest.approx((found["low"], found["high"]))


def test_results_of_other_data_are_refused(entry):
    with pytest.raises(benchbox.InputError, match="different data"):
        benchbox.compare(entry("a"), entry("a", people=8))


def test_a_comparison_among_results_is_not_taken_for_one(entry, tmp_path):
    paths = [result_file.save(entry(name), tmp_path) for name in "ab"]
    for _ in range(2):
        benchbox.compare(*paths).write(tmp_path)
    assert result_file.find_result_files([tmp_path]) == sorted(paths)
    assert len(benchbox.rank(tmp_path).rankings[0].entries) == 2


def test_under_retrieval_the_gap_and_the_changes_are_of_the_bulls_eye(real_data):
    real_data("kimia-99")
    a, b = benchbox.run(["geometry", "hu"], dataset="kimia-99", jobs=1)
    found = benchbox.compare(a, b).to_dict()
    gap = pytest.approx(a.scores.retrieval.bulls_eye - b.scores.retrieval.bulls_eye)
    assert (found["measure"], found["gap"], sum(found["label"].values()) / 9) == ("bulls_eye", gap, gap)
    assert found["clip"]["gap"] == pytest.approx(a.scores.clip.accuracy - b.scores.clip.accuracy)


def test_defaults_that_were_chosen_on_the_data_are_told_as_on_a_board(entry):
    a, b = (replace(one, dataset=replace(one.dataset, name="weizmann")) for one in (entry("hu"), entry("mine")))
    assert not a.developed_on_data
    notes = benchbox.compare(a, b).tables[0].notes
    assert "A: Defaults in this pipeline were chosen with scores on weizmann in view." in notes
