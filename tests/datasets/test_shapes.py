from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchbox import InputError
from benchbox.datasets.loading import load_dataset


def image(make, mask, kind="png"):
    return make.saved(mask * np.uint8(255), kind)


def by_name(data):
    return {clip.name: masks()[0] for clip, masks in zip(data.clips, data.masks, strict=True)}


def test_mpeg7_is_white_on_black_whatever_the_border_and_keeps_its_copies(make):
    [figure], frame = make.walker(frames=1), np.pad(np.zeros((5, 9), bool), 3, constant_values=True)
    shapes = {"cellular_phone-7": figure, "cellular_phone-08": figure[:, ::-1], "device0-12": frame}
    files = {f"original/{name}.gif": image(make, mask, "gif") for name, mask in shapes.items()}
    data = load_dataset("mpeg7", make.write({"a.zip": make.zipped(files | {"original/confusions.gif": b""})}))
    assert all(np.array_equal(by_name(data)[name], mask) for name, mask in shapes.items())
    assert [clip.label for clip in data.clips] == ["cellular_phone", "cellular_phone", "device0"]
    assert all(clip.subject == clip.name for clip in data.clips)
    assert (data.info.task, data.protocol, len({clip.recording for clip in data.clips})) == ("shape", "retrieval", 3)
    assert data.notes[0] == "Partial: 2 of 70 classes, 3 of 1,400 shapes."
    assert data.notes[1] == "Shapes that cover most of their border, and may be inverted: 1 (device0-12)."
    assert data.notes[2].startswith("2 shapes that are copies of each other are kept apart")


def test_kimia_is_black_on_white_and_its_classes_come_from_names(make):
    [figure] = make.walker(frames=1)
    grey = np.where(figure, 0, 255).astype(np.uint8)
    grey[24] = np.where(figure[24], 127, 200)
    data = load_dataset(
        "kimia-99", make.write({f"{name}.pgm": make.saved(grey, "ppm") for name in ("dog1", "dogfishsharks")})
    )
    assert {clip.name: clip.label for clip in data.clips} == {"dog1": "quadruped", "dogfishsharks": "fish"}
    assert np.array_equal(by_name(data)["dog1"], figure)
    assert "model-labelled" in data.notes[1]


def test_an_inverted_copy_is_refused(make):
    with pytest.raises(InputError, match="shapes are dark, but here the background is"):
        load_dataset("kimia-216", make.write({"Bone01.png": image(make, make.walker()[0])}))


@pytest.mark.slow
def test_more_shapes_than_were_published_are_refused(make):
    files = {f"{name}{n:02}.png": image(make, ~make.walker()[0]) for name in ("bone", "key", "car") for n in range(73)}
    with pytest.raises(InputError, match="219 images named like Kimia-216's"):
        load_dataset("kimia-216", make.write(files))


def test_eth_80_reads_the_maps_and_keeps_an_objects_views_together(make):
    files = {}
    for seed, (thing, view) in enumerate([("cow10", "090-270"), ("cow10", "000-000"), ("car14", "000-000")]):
        files[f"eth80/{thing}/{thing}-{view}.png"] = make.saved(make.filmed(make.walker(seed))[0])
        files[f"eth80/{thing}/maps/{thing}-{view}-map.png"] = image(make, np.dstack([make.walker(seed)[0]] * 3))
    data = load_dataset("eth-80", make.write({"eth80.tgz": make.tarred(files)}))
    facts = [(clip.subject, clip.label, clip.view, clip.recording) for clip in data.clips]
    assert facts == [("car14", "car", "000-000", 0), ("cow10", "cow", "000-000", 1), ("cow10", "cow", "090-270", 1)]
    assert np.array_equal(by_name(data)["cow10-090-270"], make.walker(0)[0])
    assert data.protocol == "leave-subject-out"


def test_a_shape_of_several_frames_is_refused(make, boxes):
    first, *rest = map(Image.fromarray, make.walker() * np.uint8(255))
    with pytest.raises(InputError, match=r"apple-1\.gif has several frames"):
        load_dataset("mpeg7", make.write({"apple-1.gif": make.saved(first, "gif", save_all=True, append_images=rest)}))
    with pytest.raises(InputError, match="has 18 frames, but a shape is one image"):
        load_dataset(replace(boxes(), task="shape"))


@pytest.mark.parametrize(
    ("name", "classes", "size"), [("mpeg7", 70, 20), ("kimia-99", 9, 11), ("kimia-216", 18, 12), ("articulated", 8, 5)]
)
@pytest.mark.slow
def test_the_real_benchmarks_are_whole_and_none_is_inverted(real_data, name, classes, size):
    data = load_dataset(name, real_data(name))
    assert list(Counter(clip.label for clip in data.clips).values()) == [size] * classes
    for mask in by_name(data).values():
        assert mask.any()
        assert np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() < 1 / 2
