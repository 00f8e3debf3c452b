import pytest

from benchbox import InputError
from benchbox.datasets.builtin.casia_action import casia_action
from benchbox.datasets.where import select_all


@pytest.mark.parametrize("silhouettes", ["median", "mixture"])
def test_single_people_are_segmented_and_pairs_are_counted(make, silhouettes):
    masks = make.walker(frames=30)
    names = (
        "angleview_p01_walk_a1",
        "casia_topdownview_p01_walk_a1",
        "angleview_p02_wonder_a2",
        "angleview_p01p02_fight_a1",
    )
    video = make.video(make.filmed(masks))
    root = make.write({"a.zip": make.zipped({f"single/{name}.avi": video for name in names})})
    dataset = casia_action(root, select_all, silhouettes=silhouettes)
    assert [(clip.view, clip.subject, clip.label, clip.take, clip.recording) for clip in dataset.clips] == [
        ("angle", "p01", "walk", "1", "p01_walk_a1"),
        ("angle", "p02", "wonder", "2", "p02_wonder_a2"),
        ("topdown", "p01", "walk", "1", "p01_walk_a1"),
    ]
    assert make.overlap(dataset.clips[0].load(), masks) > 0.9
    assert [clip.name for clip in dataset.absent] == ["topdownview_p02_wonder_a2"]
    assert "two people are left out (1)" in dataset.notes[-1]


def test_pairs_alone_are_refused(make):
    with pytest.raises(InputError, match="only videos of two people"):
        casia_action(make.write({"angleview_p01p02_fight_a1.avi": b""}), select_all)
