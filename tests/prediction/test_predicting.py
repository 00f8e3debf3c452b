import itertools
import json
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchbox
from benchbox.datasets.loading import load_dataset
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.windows import benchbox_windows
from benchbox.prediction import captions
from benchbox.prediction.timeline import Segment, cut, timeline
from benchbox.registry.spec import Choice

SLIDING, CYCLE, CLIP = benchbox_windows()
TALL, WIDE, BLANK = np.zeros((3, 48, 48), bool)
TALL[4:35, 4:12] = WIDE[4:12, 4:35] = True


def per_frame(segments):
    return [segment.label for segment in segments for _ in range(segment.first, segment.last + 1)]


@given(
    st.lists(st.tuples(st.booleans(), st.integers(1, 40)), max_size=6),
    st.sampled_from(
        [
            Choice(SLIDING, {"length": 12, "overlap": 6}),
            Choice(SLIDING, {"length": 3, "overlap": 0}),
            Choice(CLIP, {}),
            Choice(CYCLE, {}),
        ]
    ),
    st.randoms(),
)
def test_every_frame_with_a_silhouette_gets_one_label(stretches, windows, random):
    seen = [present for present, length in stretches for _ in range(length)]
    pieces = cut((TALL if present else BLANK for present in seen), FeatureRecipe(None, (), windows, 0))
    segments = list(timeline(Segment(one[0].number, one[-1].number, random.choice("ab")) for one in pieces))
    assert all(a.last + 1 == b.first and a.label != b.label for a, b in itertools.pairwise(segments))
    assert all(segment.first <= segment.last for segment in segments)
    labelled = {frame for one in segments if one.label for frame in range(one.first, one.last + 1)}
    assert labelled >= set(np.flatnonzero(seen))


def test_changes_and_absences_are_placed(boxes, shape):
    frames = [BLANK] * 3 + [TALL] * 33 + [WIDE] * 30 + [BLANK] * 20 + [TALL] * 5 + [BLANK] * 2
    expected = [None] * 3 + ["tall"] * 33 + ["wide"] * 30 + [None] * 20 + ["tall"] * 5 + [None] * 2
    assert per_frame(benchbox.predict(frames, shape, dataset=boxes())) == expected


def test_memory_does_not_grow_with_length(boxes):
    def peak(frames):
        tracemalloc.start()
        benchbox.predict(itertools.repeat(TALL, frames), lambda masks: masks.shape[1:], dataset=boxes(), jobs=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(20)
    assert peak(8000) < 1.2 * peak(2000)


def test_the_command_prints_a_timeline_and_writes_a_video(cli, tmp_path):
    data = load_dataset("mannequin:people=4", None, ["subject=p04", "label=jack,wave1"])
    np.save(tmp_path / "clip.npy", masks := np.concatenate([load() for load in data.masks]))
    flags = ["--descriptor", "meh", "--dataset", "mannequin:people=3", "--json"]
    done = cli("predict", "clip.npy", *flags, "--out", "labelled.avi")
    segments = json.loads(done.stdout)
    assert (segments[0]["first"], segments[-1]["last"], segments[-1]["label"]) == (0, len(masks) - 1, "wave1")
    assert "synthetic" in done.stderr
    assert cv2.VideoCapture(str(tmp_path / "labelled.avi")).get(cv2.CAP_PROP_FRAME_COUNT) == len(masks)
    assert "also an input" in cli("predict", "labelled.avi", *flags, "--out", "labelled.avi", status=2).stderr
    (tmp_path / "holiday.avi").write_text("mine")
    assert "did not write it" in cli("predict", "clip.npy", *flags, "--out", "holiday.avi", status=2).stderr
    assert (tmp_path / "holiday.avi").read_text() == "mine"
    assert "absent.avi" in cli("predict", "absent.avi", *flags, status=2).stderr


def test_the_dog_walker_walks(real_data):
    real_data("weizmann")
    labels = per_frame(benchbox.predict(real_data("video") / "dog_walker.avi", "oriented-energy", dataset="weizmann"))
    assert labels.count("walk") > len(labels) / 2


@pytest.mark.parametrize("person", ["daria", "shahar"])
def test_a_left_out_persons_clips_joined_end_to_end(real_data, person):
    real_data("weizmann")
    data = load_dataset("weizmann", None, [f"subject={person}"])
    truth = [clip.label for clip, masks in zip(data.clips, data.masks, strict=True) for _ in range(masks.shape[0])]
    frames = (frame for masks in data.masks for frame in masks())
    found = per_frame(benchbox.predict(frames, "oriented-energy", dataset="weizmann", where=f"subject!={person}"))
    assert np.mean(np.array(found) == truth) >= 0.85


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", captions.CODECS)
def test_a_video_is_written_without_a_warning(tmp_path, suffix):
    target = tmp_path / f"labelled{suffix}"
    captions.write(np.zeros((3, 48, 64, 3), np.uint8), [Segment(0, 2, "walk")], 25, target)
    assert cv2.VideoCapture(str(target)).read()[1].shape == (48, 64, 3)
