import csv
import itertools
import json
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchbox
from benchbox import InputError
from benchbox.datasets import frames
from benchbox.datasets.loading import load_dataset
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.windows import benchbox_windows
from benchbox.prediction import frame_edges, inputs, outputs
from benchbox.prediction.timeline import Segment, crop_silhouettes, merge_windows, stream_windows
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
    silhouettes = crop_silhouettes(TALL if present else BLANK for present in seen)
    cut = stream_windows(silhouettes, FeatureRecipe(None, (), windows, 0))
    segments = list(merge_windows(Segment(window[0].frame, window[-1].frame, random.choice("ab")) for window in cut))
    assert all(a.last + 1 == b.first and a.label != b.label for a, b in itertools.pairwise(segments))
    assert all(segment.first <= segment.last for segment in segments)
    labelled = {frame for span in segments if span.label for frame in range(span.first, span.last + 1)}
    assert labelled >= set(np.flatnonzero(seen))


def test_changes_and_absences_are_placed(boxes, shape):
    clip = [BLANK] * 3 + [TALL] * 33 + [WIDE] * 30 + [BLANK] * 20 + [TALL] * 5 + [BLANK] * 2
    expected = [None] * 3 + ["tall"] * 33 + ["wide"] * 30 + [None] * 20 + ["tall"] * 5 + [None] * 2
    assert per_frame(benchbox.predict(clip, shape, dataset=boxes())) == expected


@pytest.mark.slow
def test_memory_does_not_grow_with_length(boxes):
    def peak(length):
        tracemalloc.start()
        benchbox.predict(itertools.repeat(TALL, length), lambda masks: masks.shape[1:], dataset=boxes(), jobs=1)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    peak(20)
    assert peak(8000) < 1.2 * peak(2000)


@pytest.mark.slow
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
    cli("predict", "clip.npy", *flags, "--out", "holiday.avi", "--force")
    assert "absent.avi" in cli("predict", "absent.avi", *flags, status=2).stderr


@pytest.mark.slow
def test_the_dog_walker_walks(real_data):
    real_data("weizmann")
    labels = per_frame(benchbox.predict(real_data("video") / "dog_walker.avi", "oriented-energy", dataset="weizmann"))
    assert labels.count("walk") > len(labels) / 2


@pytest.mark.parametrize("person", ["daria", "shahar"])
@pytest.mark.slow
def test_a_left_out_persons_clips_joined_end_to_end(real_data, person):
    real_data("weizmann")
    data = load_dataset("weizmann", None, [f"subject={person}"])
    truth = [clip.label for clip, masks in zip(data.clips, data.masks, strict=True) for _ in range(masks.shape[0])]
    clip = (frame for masks in data.masks for frame in masks())
    labels = per_frame(benchbox.predict(clip, "oriented-energy", dataset="weizmann", where=f"subject!={person}"))
    assert np.mean(np.array(labels) == truth) >= 0.85


@pytest.fixture
def model(boxes, shape):
    return benchbox.fit(shape, dataset=boxes())


def test_arrays_become_masks_as_files_do(model, tmp_path):
    masks = np.array([TALL] * 20)
    probabilities = np.where(masks, 0.9, 0.1) + np.random.default_rng(0).uniform(-0.08, 0.08, masks.shape)
    for array in (probabilities, np.log(probabilities / (1 - probabilities)), np.uint8(255) * ~masks):
        np.save(tmp_path / "a.npy", array)
        for clip in (tmp_path / "a.npy", array, list(array), iter(array)):
            assert benchbox.predict(clip, model=model) == benchbox.predict(masks, model=model)
    assert per_frame(benchbox.predict(masks, model=model)) == ["tall"] * 20


@pytest.mark.parametrize("classifier", ["nn", pytest.param("svm", marks=pytest.mark.slow)])
def test_confidence_falls_for_what_is_unlike_the_training_data(boxes, shape, classifier):
    model = benchbox.fit(shape, dataset=boxes(people=5), classifier=classifier)
    very_tall = np.zeros((200, 48), bool)
    very_tall[4:190, 4:12] = True
    [known], [novel] = (benchbox.predict([mask] * 20, model=model) for mask in (TALL, very_tall))
    assert known.confidence > 0.8 and novel.confidence < 0.05
    assert per_frame(benchbox.predict([very_tall] * 20, model=model, reject=0.001)) == ["(none of these)"] * 20


def test_a_blank_wall_gets_no_label(model):
    for wall in (np.ones((20, 48, 48), bool), np.full((20, 48, 48), 140, np.uint8)):
        assert per_frame(benchbox.predict(wall, model=model)) == [None] * 20
        assert per_frame(benchbox.predict(iter(wall), model=model)) == [None] * 20


def test_frames_that_the_edge_cuts_get_no_label(model):
    leaving = np.roll(TALL, -4, axis=1)
    leaving[:, 3:] = False
    clip = [TALL] * 20 + [leaving] * 15 + [TALL] * 2 + [leaving] * 15
    assert per_frame(benchbox.predict(clip, model=model)) == ["tall"] * 20 + [None] * 32
    tightly_cropped = TALL[4:35, 4:12]
    assert frame_edges.cutting_edges(tightly_cropped) == []


def test_an_edge_that_cuts_the_training_data_may_cut_a_new_clip(boxes, shape):
    def at_left_edge(clip):
        return replace(clip, load=clip.load()[:, :, 4:].copy)

    model = benchbox.fit(shape, dataset=boxes(edit=at_left_edge))
    assert per_frame(benchbox.predict([TALL[:, 4:]] * 20, model=model)) == ["tall"] * 20


def test_a_video_of_varying_rate_keeps_its_times_in_the_table_and_the_labelled_video(model, tmp_path):
    times = np.array([*range(20), *range(20, 100, 4)]) / 25
    clip = np.array([TALL] * 20 + [WIDE] * 20)[..., None].repeat(3, axis=3) * np.uint8(255)
    outputs.write_captioned_video(clip, [Segment(0, 39, None)], tmp_path / "=a.mp4", frame_times=times)
    benchbox.predict(tmp_path / "=a.mp4", model=model, out=tmp_path / "labels.csv")
    rows = list(csv.DictReader((tmp_path / "labels.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["tall", "wide"]
    assert (rows[0]["start_seconds"], rows[-1]["last"], rows[-1]["end_seconds"]) == ("0.0", "39", "4.0")
    benchbox.predict(tmp_path / "=a.mp4", model=model, out=tmp_path / "b.mp4")
    assert inputs.open_video(tmp_path / "b.mp4").frame_times()[:-1] == pytest.approx(times)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fps", [29.97, 120000 / 1001, 240000 / 1001])
@pytest.mark.parametrize("name", ["é.avi", "a.mp4"])
def test_a_labelled_video_has_its_captions_and_frame_rate(tmp_path, name, fps):
    footage, target = np.full((40, 47, 63, 3), 150, np.uint8), tmp_path / name
    outputs.write_captioned_video(footage, [Segment(0, 19, None), Segment(20, 39, "walk")], target, fps=fps)
    written = np.array(list(frames.iter_colour_frames(target)))
    errors = abs(written.astype(int) - footage)[:, :12, :30].mean(axis=(1, 2, 3))
    assert 4 * errors[:20].max() < errors[20:].min()
    assert inputs.open_video(target).frame_times()[-1] == pytest.approx(40 / fps, rel=1e-4)


def test_a_video_that_cannot_be_finished_leaves_the_earlier_one(tmp_path):
    resource = pytest.importorskip("resource")
    footage, target = np.random.default_rng(0).integers(0, 256, (9, 48, 64, 3), np.uint8), tmp_path / "a.mp4"
    outputs.write_captioned_video(footage, [Segment(0, 8, "walk")], target)
    before, limits = target.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot write .*a\.mp4"):
            outputs.write_captioned_video(footage, [Segment(0, 8, "run")], target)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert target.read_bytes() == before and not list(tmp_path.glob(".partial*"))
