import json
import pickle

import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets.loading import load_dataset
from benchbox.evaluation import gait_protocols, protocols

FOLDER = "folder:task=gait:pattern={subject}/{condition}-{take}/{view}"


@pytest.fixture
def root(make):
    walks = [f"00{who}/{walk}" for who in "1234" for walk in ("nm-04", "nm-05")]
    names = [f"{walk}/{view}/{view}.pkl" for walk in walks for view in ("054", "090")]
    return make.write({name: pickle.dumps(make.walker(seed) * np.uint8(255)) for seed, name in enumerate(names)})


@pytest.fixture
def partition(tmp_path):
    def write(**sets):
        path = tmp_path / "partition.json"
        path.write_text(json.dumps({"TRAIN_SET": ["003"], "TEST_SET": ["001", "004", "009"]} | sets))
        return path

    return write


def walks(clips, positions):
    return {clips[position].name[:9] for position in positions}


@pytest.mark.parametrize("spec", ["casia-b", FOLDER + ":gallery=*/nm-0[1-4]/*"])
def test_a_partition_gives_the_roles_for_cross_view(root, partition, spec):
    data = load_dataset(f"{spec}:partition={partition()}", root)
    splits = gait_protocols.cross_view(data.clips, "gait")
    assert len(splits) == 2
    for split in splits:
        assert walks(data.clips, split.fit) == {"003/nm-04", "003/nm-05"}
        assert walks(data.clips, split.gallery) == {"001/nm-04", "004/nm-04"}
        assert walks(data.clips, split.probe) == {"001/nm-05", "004/nm-05"}
    assert [note[-8:] for note in data.notes[-2:]] == ["1 (002).", "1 (009)."]


@pytest.mark.parametrize("spec", ["casia-b:fit=2", FOLDER])
def test_a_partition_is_one_split_for_the_file_protocol(root, partition, spec):
    clips = load_dataset(spec, root).clips
    [split] = protocols.splits_from_file(clips, "gait", path=partition())
    assert walks(clips, split.fit) == {"003/nm-04", "003/nm-05"}
    assert walks(clips, split.gallery) == {"001/nm-04", "004/nm-04"}
    assert walks(clips, split.probe) == {"001/nm-05", "004/nm-05"}
    unused, views = protocols.split_file_notes(clips, [split], "gait")
    assert (unused, views[:25]) == ("Subjects in no split: 1 (002).", "The gallery holds 2 views")


def test_for_actions_the_training_set_is_the_gallery(boxes, partition):
    clips = load_dataset(boxes()).clips
    [split] = protocols.splits_from_file(clips, "action", path=partition(TRAIN_SET=["p0", "p2"], TEST_SET=["p1"]))
    assert (split.fit, split.gallery, split.probe) == ((0, 1, 4, 5), (0, 1, 4, 5), (2, 3))


@pytest.mark.parametrize(
    ("spec", "sets", "message"),
    [
        ("casia-b", {"TRAIN_SET": ["001"]}, r"in both TRAIN_SET and TEST_SET \(001\)"),
        ("casia-b", {"TEST_SET": ["1"]}, "nobody in TEST_SET"),
        ("casia-b", {"TEST_SET": [1]}, "names as text"),
        ("casia-b", {"PROBE_SET": []}, "PROBE_SET is empty"),
        ("casia-b", {"PROBE_SET": ["1-2-3"]}, "would be listed as 001-nm-04-054"),
        ("casia-b:fit=2", {}, "give one"),
        (FOLDER, {}, "go together"),
        (FOLDER + ":gallery=nm-04", {}, "such as 001/nm-04/054"),
    ],
)
def test_bad_partitions(root, partition, spec, sets, message):
    with pytest.raises(InputError, match=message):
        load_dataset(f"{spec}:partition={partition(**sets)}", root)


def test_a_probe_set_gives_the_roles_that_opengait_does(make, partition):
    folders = [f"00{who}/cam{camera}_video1/seq{take}" for who in "134" for camera in "01" for take in "01"]
    root = make.write(
        {
            f"{name}/{name[-4:]}.pkl": pickle.dumps(make.walker(seed) * np.uint8(255))
            for seed, name in enumerate(folders)
        }
    )
    path = partition(PROBE_SET=["001-cam1_video1-seq0", "004-cam0_video1-seq1", "009-cam0_video1-seq0"])
    data = load_dataset(f"folder:task=gait:partition={path}", root)
    names = {role: {clip.name for clip in data.clips if clip.role == role} for role in ("fit", "gallery", "probe")}
    assert names["probe"] == {"001/cam1_video1/seq0", "004/cam0_video1/seq1"}
    assert (len(names["fit"]), len(names["gallery"])) == (4, 6)
    assert len({clip.recording for clip in data.clips}) == 12
    assert data.protocol == "probe-gallery"
    assert data.notes[-1].endswith("1 (009-cam0_video1-seq0).")
