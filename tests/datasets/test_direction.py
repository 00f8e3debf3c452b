from dataclasses import replace

import numpy as np
import pytest

import benchbox
from benchbox.datasets.loading import load_dataset


def walks(label):
    """Each synthetic person walks once to the left and once to the right."""
    data = load_dataset("mannequin:people=4:takes=2", None, ["label=walk"])
    clips = []
    for clip, stored in zip(data.clips, data.masks, strict=True):
        way = -1 if clip.take == "1" else 1
        masks = stored()[..., :: way * benchbox.heading(stored())]
        clips.append(benchbox.Clip(clip.name, clip.subject, label(clip.subject, way), masks.copy))
    return benchbox.Dataset(clips)


@pytest.mark.slow
def test_a_direction_that_tells_classes_apart_is_not_mirrored_away():
    dataset = walks(lambda subject, way: "out" if way < 0 else "home")
    [result] = benchbox.run("oriented-energy", dataset=dataset)
    assert (result.dataset.directional, result.filters, result.scores.clip.accuracy) == (True, [], 1)
    assert "out travels left and home right" in result.notes[0]
    with pytest.raises(benchbox.InputError, match="direction of travel"):
        benchbox.run("meh", dataset=dataset, filter="face-right")
    assert not load_dataset(replace(dataset, directional=False)).info.directional


def test_classes_that_go_both_ways_may_be_mirrored():
    assert not load_dataset(walks(lambda subject, way: "a" if subject < "p03" else "b")).info.directional


def test_one_clip_does_not_give_its_class_a_direction():
    dataset = walks(lambda subject, way: "home" if way > 0 else subject)
    assert not load_dataset(dataset).info.directional


@pytest.mark.parametrize(("pixels", "directional"), [(8, False), (20, True)])
def test_a_class_must_really_get_somewhere(pixels, directional):
    def clip(height, way):
        masks = np.zeros((pixels + 1, 50, 60), bool)
        for step, mask in enumerate(masks):
            mask[:height, 25 + way * step :][:, :10] = True
        return benchbox.Clip(f"{height}{way}", str(height), str(way), masks.copy)

    clips = [clip(height, way) for height in (40, 42) for way in (-1, 1)]
    assert load_dataset(benchbox.Dataset(clips)).info.directional == directional
