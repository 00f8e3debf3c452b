"""Data without labels, lists with other columns or only ids, and the export of a dataset."""

from pathlib import Path

import numpy as np
import pytest

import benchbox
from benchbox import InputError
from benchbox.datasets import decoding, loading
from benchbox.datasets.folder import guess_task
from benchbox.datasets.loading import load_dataset

SHAPES = "folder:task=shape"


@pytest.fixture
def images(make):
    return {f"images/{number}.png": make.saved(make.walker(number)[0]) for number in (1, 2, 10)}


def labels(data):
    return {clip.name: clip.label for clip in data.clips}


def test_a_plain_folder_of_images_loads_without_labels(make, images):
    root = make.write(images | {"images/results/sheet.png": images["images/1.png"]}) / "images"
    dataset = benchbox.load(SHAPES, data=root)
    assert labels(dataset.data) == dict.fromkeys(["1", "2", "10", "results/sheet"], "")
    assert np.array_equal(dataset.masks("10")[0], make.walker(10)[0])
    assert guess_task(root) == "shape"
    with pytest.raises(InputError, match="no labels"):
        dataset.splits()


@pytest.mark.parametrize("task", ["action", "gait"])
def test_loose_clips_load_without_labels(make, task):
    root = make.write({"a.npy": make.npy(make.walker(0)), **make.pngs("b", make.walker(1))})
    assert labels(benchbox.load(f"folder:task={task}", data=root).data) == {"a": "", "b": ""}
    assert benchbox.load(f"folder:task={task}", data=root / "b").masks("b").shape[0] == 6


@pytest.mark.parametrize("place", ["images", "a.csv"])
def test_a_run_refuses_data_without_labels_before_decoding_it(make, images, monkeypatch, place):
    monkeypatch.delattr(decoding, "decode_shapes")
    with pytest.raises(InputError, match=r"has no label.*CLASS/IMAGE.*label_column"):
        benchbox.run("hu", dataset=SHAPES, data=make.write(images | {"a.csv": "id,species\n1,oak"}) / place)


@pytest.mark.parametrize(
    ("table", "place", "parameters"),
    [
        ("id,species,margin\n10,oak,0.1\n1,elm,0.2", "a.csv", ":label_column=Species"),
        ("id,species\n10,oak\n1,elm", ".", ":label_column=species"),
        ("id,File_Name,label\n1,10.png,oak\n2,1.png,elm", "a.csv", ""),
        ("id;leaf;label\n1;10;oak\n2;1;elm", "a.csv", ":id_column=leaf"),
        ("image,label\n10,oak\n1,elm", ".", ":labels={root}/a.csv"),
    ],
)
def test_a_list_may_name_its_columns_otherwise_and_hold_only_ids(make, images, table, place, parameters):
    root = make.write(images | {"a.csv": table})
    data = load_dataset(SHAPES + parameters.format(root=root), root / place)
    assert labels(data) == {"images/1.png": "elm", "images/10.png": "oak"}


def test_ids_may_name_videos_and_folders_of_frames_in_an_archive(make):
    files = {"clips/x.npy": make.npy(make.walker(0)), **make.pngs("clips/y", make.walker(1))}
    root = make.write({"a.zip": make.zipped(files), "a.csv": "clip,actor,action\nx,ann,run\ny,bob,walk"})
    data = load_dataset(f"folder:labels={root / 'a.csv'}:label_column=action:subject_column=actor", root / "a.zip")
    assert [(clip.name, clip.subject) for clip in data.clips] == [("clips/x.npy", "ann"), ("clips/y", "bob")]


@pytest.mark.parametrize(
    ("table", "parameters", "message"),
    [
        ("id,label\n1,oak", "", "line 2: '1' could be .*images/1.png or .*photos/1.jpg"),
        ("id,label\n3,oak", "", "line 2: '3' does not exist"),
        ("path,label\nother/2.png,oak", "", "does not exist"),
        ("leaf,label\n2,oak", "", "its columns are 'leaf', 'label'.*id_column"),
        ("id,label\n2,oak", ":subject_column=tree", "no column 'tree'"),
        ("id,label,object\n2,oak,cup", "", "object is 'cup'"),
    ],
)
def test_rows_that_cannot_be_matched_are_refused(make, images, table, parameters, message):
    with pytest.raises(InputError, match=message):
        load_dataset(SHAPES + parameters, make.write(images | {"photos/1.jpg": b"", "a.csv": table}) / "a.csv")


@pytest.fixture
def two_people(make):
    return np.concatenate([make.walker(0) * np.uint8(1), make.walker(1) * np.uint8(2)], axis=2)


def test_the_column_object_chooses_a_person(make, two_people):
    table = "path,subject,label,object\na.npy,ann,walk,1\na.npy,bob,walk,2.0"
    data = load_dataset("folder", make.write({"a.npy": make.npy(two_people), "a.csv": table}))
    assert [(clip.name, clip.recording) for clip in data.clips] == [("a.npy#1", 0), ("a.npy#2", 1)]
    assert np.array_equal(data.masks[1](), two_people == 2)


def test_listed_objects_of_one_image_are_one_subject_and_recording(make, two_people):
    table = "path,label,object\na.png,x,1\na.png,y,2"
    data = load_dataset(SHAPES, make.write({"a.png": make.saved(two_people[0]), "a.csv": table}))
    assert [(clip.subject, clip.recording) for clip in data.clips] == [("a.png", 0)] * 2


def test_roboflows_variants_of_an_image_are_one_recording(make, images):
    names = [f"{stem}_png.rf.{digit * 32}.png" for stem, digit in (("oak/1", "a"), ("oak/1", "b"), ("oak/2", "c"))]
    data = load_dataset(SHAPES, make.write(dict(zip(names, images.values(), strict=True))))
    assert [clip.recording for clip in data.clips] == [0, 0, 1]


@pytest.mark.parametrize("place", [".", "images", "a.csv"])
def test_too_many_shapes_are_refused_before_decoding(make, images, monkeypatch, place):
    monkeypatch.setattr(loading, "MAX_SHAPES", 2)
    monkeypatch.delattr(decoding, "decode_shapes")
    with pytest.raises(InputError, match="3 shapes, which is over the limit of 2"):
        benchbox.load(SHAPES, data=make.write(images | {"a.csv": "id\n1\n2\n10"}) / place)


def test_an_export_to_the_current_folder_keeps_that_folder(make, images, tmp_path, monkeypatch):
    dataset = benchbox.load(SHAPES, data=make.write(images) / "images")
    (folder := tmp_path / "export").mkdir()
    monkeypatch.chdir(folder)
    dataset.export(".")
    assert Path("clips.mat").is_file()
    Path("1.mat").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        dataset.export(".")
    assert Path("1.mat").read_text() == "mine"
