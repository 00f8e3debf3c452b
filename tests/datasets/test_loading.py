from dataclasses import replace

import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets.loading import load_dataset


def test_the_fingerprint_ignores_names_and_order(boxes):
    renamed = boxes(edit=lambda clip: replace(clip, name=clip.name[::-1]))
    assert (
        load_dataset(boxes()).info.fingerprint
        == load_dataset(replace(renamed, clips=renamed.clips[::-1])).info.fingerprint
    )


def test_the_fingerprint_covers_masks_labels_and_selection(boxes):
    def one_pixel(clip):
        masks = clip.load()
        masks[0, 0, 0] = clip.name == "p0-tall-0"
        return replace(clip, load=masks.copy)

    others = [boxes(edit=one_pixel), boxes(edit=lambda clip: replace(clip, label=clip.label.upper()))]
    loaded = [load_dataset(boxes()), *map(load_dataset, others), load_dataset(boxes(), None, ["subject!=p2"])]
    assert len({data.info.fingerprint for data in loaded}) == 4
    assert loaded[-1].info.fingerprint == load_dataset(boxes(people=2)).info.fingerprint


def test_conditions_combine(boxes):
    assert [clip.name for clip in load_dataset(boxes(), None, ["subject=p0,p2", "label!=tall"]).clips] == [
        "p0-wide-0",
        "p2-wide-0",
    ]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (["labell=tall"], "did you mean 'label'"),
        (["label!=talk"], "did you mean 'tall'"),
        (["label"], "write KEY=A,B"),
        (["label=tall", "label=wide"], "leaves no clips"),
    ],
)
def test_bad_conditions(boxes, conditions, message):
    with pytest.raises(InputError, match=message):
        load_dataset(boxes(), None, conditions)


def test_copies_join_the_recordings_of_both(boxes):
    dataset = boxes(views=("a", "b"))
    original = dataset.clips[0]
    clips = [replace(clip, load=original.load) if clip.name == "p2-wide-0b" else clip for clip in dataset.clips]
    loaded = load_dataset(replace(dataset, clips=clips)).clips
    together = {clip.name for clip in loaded if clip.recording == loaded[0].recording}
    assert together == {"p0-tall-0a", "p0-tall-0b", "p2-wide-0a", "p2-wide-0b"}


def test_two_clips_of_one_name_are_refused(boxes):
    with pytest.raises(InputError, match="clips named 'same'"):
        load_dataset(boxes(edit=lambda clip: replace(clip, name="same")))


def test_a_copy_with_a_blank_frame_more_is_the_same_recording(boxes):
    longer = np.pad(boxes().clips[0].load(), ((0, 1), (0, 0), (0, 0)))
    clips = load_dataset(
        boxes(edit=lambda clip: replace(clip, load=longer.copy) if clip.name == "p1-tall-0" else clip)
    ).clips
    assert [clip.name for clip in clips if clip.recording == 0] == ["p0-tall-0", "p1-tall-0"]


def test_a_dataset_that_contradicts_itself_is_refused(boxes):
    faulty = {
        "did you mean 'action'": replace(boxes(), task="Action"),
        "label must be the subject": replace(boxes(), task="gait"),
        "all or none": boxes(edit=lambda clip: replace(clip, role="fit" * (clip.subject == "p0"))),
        "unknown role": boxes(edit=lambda clip: replace(clip, role="train")),
    }
    for message, dataset in faulty.items():
        with pytest.raises(InputError, match=message):
            load_dataset(dataset)
