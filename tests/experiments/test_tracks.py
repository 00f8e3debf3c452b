import pytest

import benchbox
from benchbox import InputError

SMALL = {"dataset": "mannequin:people=3:height=48"}


@pytest.mark.parametrize("dataset", ["mannequin:people=3:height=48", "mannequin:people=6:takes=2:height=48:task=gait"])
def test_a_track_gives_every_descriptor_the_same_pipeline_and_its_own_table(dataset, tmp_path):
    results = benchbox.run(["hu", "meh:level=3"], dataset=dataset, track=["own", "plain", "learned"], out=tmp_path)
    plain, learned, own = benchbox.rank(results).rankings
    assert "plain track" in plain.title and "learned track" in learned.title and "systems" in own.title
    for ranking in (plain, learned):
        a, b = (entry.result for entry in ranking.entries)
        assert (a.filters, a.windows, a.transforms, a.classifier) == (b.filters, b.windows, b.transforms, b.classifier)
        assert a.scores.window.total == b.scores.window.total
    assert not any(benchbox.verify(tmp_path, rerun=True).values())


def test_a_track_takes_no_other_classifier():
    with pytest.raises(InputError, match="the same --classifier"):
        benchbox.run("hu", **SMALL, track="plain", classifier="svm")


@pytest.mark.parametrize(
    ("given", "chains"),
    [
        (["none", "face-right"], [[], ["face-right"]]),
        (["largest|dilate:level=2", "face-right"], [["largest", "face-right"], ["dilate", "face-right"]]),
        (["largest", "none|face-right"], [["largest"], ["largest", "face-right"]]),
    ],
)
def test_filters_may_be_alternatives(given, chains):
    assert [[one.name for one in result.filters] for result in benchbox.run("hu", **SMALL, filter=given)] == chains


def test_seeds_are_a_grid_from_the_command_line(cli):
    printed = cli(
        "run", "--descriptor", "hu", "--dataset", SMALL["dataset"], "--perturb", "noise", "--seed", "0,1,2"
    ).stdout
    assert "mean over 3 seeds" in " ".join(printed.split())
