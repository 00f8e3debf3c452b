from dataclasses import replace

import numpy as np
import pytest

import benchbox
from benchbox import InputError
from benchbox.experiments.tracks import track_components, track_name, track_was_developed_on

SMALL = {"dataset": "mannequin:people=3:height=48", "jobs": 1}


@pytest.fixture
def growing_and_shrinking():
    """Synthetic clips whose two classes have the same frames in opposite orders."""
    clips = []
    for person in range(4):
        masks = np.zeros((12, 60, 21), bool)
        for frame in range(12):
            masks[frame, : 10 + person + 3 * frame] = True
        clips.append(benchbox.Clip(f"{person}-grow", str(person), "grow", masks.copy))
        clips.append(benchbox.Clip(f"{person}-shrink", str(person), "shrink", masks[::-1].copy))
    return benchbox.Dataset(clips, synthetic=True)


def test_the_action_tracks_keep_the_order_of_frames(growing_and_shrinking, shape):
    results = benchbox.run(shape, dataset=growing_and_shrinking, track=["plain", "learned", "plain-v1"], jobs=1)
    assert [result.scores.clip.accuracy for result in results] == [1, 1, 0.5]


def test_the_learned_track_classifies_whole_clips(boxes, shape):
    plain, learned = benchbox.run(shape, dataset=boxes(frames=30), track=["plain", "learned"], jobs=1)
    assert (plain.scores.window.total, learned.scores.window.total, learned.classifier.name) == (24, 6, "ridge")


@pytest.mark.parametrize("track", ["plain", "learned"])
def test_a_descriptor_of_sets_shares_the_track_and_its_order_does_not_count(growing_and_shrinking, shape, track):
    areas = benchbox.Descriptor.per_window("areas", lambda masks: masks.sum(axis=(1, 2))[:, None], unordered=True)
    of_sets, of_sequences = benchbox.run([areas, shape], dataset=growing_and_shrinking, track=track, jobs=1)
    assert track_components(of_sets) == track_components(of_sequences) and track_name(of_sets) == track
    assert of_sets.scores.clip.accuracy == 0.5


@pytest.mark.slow
def test_results_of_the_earlier_tracks_rerun_and_have_tables_of_their_own(tmp_path):
    names = ["plain", "learned", "plain-v1", "learned-v1"]
    results = benchbox.run("geometry", **SMALL, track=names, out=tmp_path)
    assert [result.track for result in results] == ["plain", "learned"] * 2
    assert list(map(track_name, results)) == names
    assert len(benchbox.rank(results).board.rankings) == 4
    assert list(benchbox.verify(tmp_path, rerun=True, jobs=1).values()) == [[]] * 4


@pytest.mark.parametrize(("first_person", "tagged"), [(70, True), (75, False)])
def test_the_gait_track_is_tagged_on_the_people_that_it_was_chosen_on(boxes, shape, first_person, tagged):
    def renumber(clip):
        subject = f"{first_person + int(clip.subject[1:]):03}"
        return replace(clip, subject=subject, label=subject)

    loader = benchbox.Loader("casia-b", lambda: boxes(people=4, takes=2, task="gait", edit=renumber))
    [result] = benchbox.run(shape, dataset=loader, track="plain", protocol="leave-clip-out", jobs=1)
    assert result.developed_on_data == track_was_developed_on(result) == tagged


@pytest.mark.slow
@pytest.mark.parametrize("dataset", ["mannequin:people=3:height=48", "mannequin:people=6:takes=2:height=48:task=gait"])
def test_a_track_gives_every_descriptor_the_same_pipeline_and_its_own_table(dataset, tmp_path):
    results = benchbox.run(["hu", "meh:level=3"], dataset=dataset, track=["own", "plain", "learned"], out=tmp_path)
    plain, learned, own = benchbox.rank(results).board.rankings
    assert "plain track" in plain.title and "learned track" in learned.title and "systems" in own.title
    for ranking in (plain, learned):
        first, second = (entry.result for entry in ranking.entries)
        assert track_components(first) == track_components(second)
        assert first.scores.window.total == second.scores.window.total
    assert not any(benchbox.verify(tmp_path, rerun=True).values())


def test_a_track_takes_no_other_classifier():
    with pytest.raises(InputError, match="the same --classifier"):
        benchbox.run("hu", **SMALL, track="plain", classifier="svm")
