import numpy as np
import pytest

import benchbox
from benchbox.datasets.loading import load_dataset
from benchbox.plugin_checks.synthetic_masks import mannequin_masks

WALK, JACK, BEND = (mannequin_masks(action, 24) for action in ("walk", "jack", "bend"))
BAR = np.stack([np.roll(np.tri(20, 60, dtype=bool), frame, axis=1) for frame in range(9)])
COPIES = {
    "mirrored": lambda masks: masks[..., ::-1],
    "shifted": lambda masks: np.pad(masks, ((0, 0), (7, 0), (3, 0))),
    "padded with blanks": lambda masks: np.pad(masks, ((5, 5), (0, 0), (0, 0))),
    "padded with its last frame": lambda masks: np.pad(masks, ((0, 9), (0, 0), (0, 0)), "edge"),
    "trimmed and mirrored": lambda masks: masks[9:15, :, ::-1],
    "turned": lambda masks: np.rot90(masks, axes=(1, 2)),
    "upside down and enlarged": lambda masks: masks[:, ::-1].repeat(3, axis=1).repeat(3, axis=2),
    "reversed at half the rate": lambda masks: masks[::-2],
}


def loaded(*clips):
    return load_dataset(
        benchbox.Dataset([benchbox.Clip(str(n), str(n), "a", masks.copy) for n, masks in enumerate(clips)])
    )


def recordings(*clips):
    return [clip.recording for clip in loaded(*clips).clips]


@pytest.mark.parametrize("change", COPIES)
def test_a_copy_is_the_same_recording_and_is_noted(change):
    data = loaded(WALK, JACK, COPIES[change](WALK))
    assert [clip.recording for clip in data.clips] == [0, 1, 0]
    assert "one recording (0, 2)" in data.notes[0]


@pytest.mark.parametrize("change", ["mirrored", "shifted", "padded with blanks", "turned", "upside down and enlarged"])
def test_a_rigid_shape_is_a_copy_only_with_the_same_motion(change):
    assert recordings(BAR, BAR[:1].repeat(9, axis=0), COPIES[change](BAR)) == [0, 1, 0]


def test_clips_that_share_a_still_pose_stay_apart():
    still = BEND[:1].repeat(30, axis=0)
    assert recordings(np.concatenate([still, WALK, still]), np.concatenate([still, JACK]), still) == [0, 1, 2]


def test_the_same_motion_at_another_height_is_no_copy():
    def reach(row):
        masks = np.zeros((12, 40, 40), bool)
        masks[:, :, :6] = True
        for frame, mask in enumerate(masks):
            mask[row : row + 3, : 8 + 2 * frame] = True
        return masks

    assert recordings(reach(5), reach(25)) == [0, 1]


@pytest.mark.parametrize("factor", [1, 2, 3])
def test_a_still_shape_is_a_copy_in_all_eight_orientations_and_at_any_whole_scale(factor):
    shape = WALK[5]
    enlarged = np.pad(shape.repeat(factor, axis=0).repeat(factor, axis=1), (1, 4))
    orientations = [np.rot90(mask, turns)[None] for mask in (enlarged, enlarged.T) for turns in range(4)]
    assert recordings(shape[None], WALK[6:7], *orientations) == [0, 1] + [0] * 8


def test_plain_rectangles_of_other_sizes_are_no_copies():
    assert recordings(*(np.ones((1, *size), bool) for size in [(10, 10), (12, 12), (9, 20), (20, 9)])) == [0, 1, 2, 3]


def test_roboflows_variants_of_an_image_are_one_recording(make):
    names = ["a/leaf_jpg.rf.0a1b2c3d", "a/leaf_jpg.rf.9f8e7d6c", "a/stem_jpg.rf.0a1b2c3d", "a/surf.rfid"]
    root = make.write({f"{name}.png": make.saved(mask) for name, mask in zip(names, WALK, strict=False)})
    recording = {clip.name: clip.recording for clip in load_dataset("folder:task=shape", root).clips}
    assert recording[names[0]] == recording[names[1]] and len(set(recording.values())) == 3


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count"), [("weizmann", 93), ("casia-a", 240), ("casia-b", 1240)])
def test_the_public_datasets_hold_no_copies(real_data, name, count):
    real_data(name)
    assert len({clip.recording for clip in load_dataset(name).clips}) == count
