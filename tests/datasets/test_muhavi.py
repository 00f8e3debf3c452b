import pytest

from benchbox import InputError
from benchbox.datasets.builtin.muhavi import MERGED_CLASS, muhavi_8, muhavi_14
from benchbox.datasets.folder import folder
from benchbox.datasets.where import select_all


def written(make, names):
    clips = (make.pngs(f"MAS/{name}", make.walker(seed, frames=2)) for seed, name in enumerate(names))
    return make.write({file.replace(".png", ".PNG"): data for clip in clips for file, data in clip.items()})


def test_fourteen_classes_merge_into_eight(make):
    root = written(
        make, [f"{label}_Actor1_Camera3_Sample1" for label in MERGED_CLASS] + ["KickRight_Person1_Camera4_Sample1"]
    )
    fourteen, eight = muhavi_14(root, select_all), muhavi_8(root, select_all)
    assert (len({clip.label for clip in fourteen.clips}), fourteen.directional) == (14, True)
    assert (len({clip.label for clip in eight.clips}), eight.directional) == (8, False)
    assert len({clip.recording for clip in eight.clips}) == 14
    assert len(eight.absent) == 13
    assert eight.notes == ["Partial: 1 of 2 actors, 15 of 136 clips."]


def test_an_unknown_class_is_not_merged_by_guess(make):
    root = written(make, ["Hop_Actor1_Camera3_Sample1"])
    assert muhavi_14(root, select_all).clips[0].label == "Hop"
    with pytest.raises(InputError, match="Hop_Actor1"):
        muhavi_8(root, select_all)


def test_composite_sequences_are_sent_to_folder(make):
    root = written(make, ["ShotGunCollapsePerson1Camera3", "ShotgunCollapsePerson1Camera4", "KickPerson4Camera3"])
    with pytest.raises(InputError, match=r"composite.*--dataset folder"):
        muhavi_14(root, select_all)
    clips = folder(root, select_all).clips
    facts = [(clip.label, clip.subject, clip.view) for clip in clips]
    assert facts == [("Kick", "4", "3"), ("ShotGunCollapse", "1", "3"), ("ShotGunCollapse", "1", "4")]
    assert clips[0].recording != clips[1].recording == clips[2].recording
