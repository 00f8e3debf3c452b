from functools import partial

import cv2
import numpy as np
import pytest

import benchbox
from benchbox import Descriptor, InputError

PLUGIN = """
import benchbox, helper

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_frame("constant", lambda mask: [helper.VALUE])]
"""


@pytest.fixture
def mask():
    image = np.zeros((60, 80), np.uint8)
    cv2.fillPoly(image, [np.array([(10, 10), (70, 15), (40, 30), (30, 50)])], 1)
    return image > 0


def test_a_rectangle_has_the_moments_of_the_closed_form():
    def central_moments(mask):
        moments = cv2.moments(mask.astype(np.uint8))
        return [moments["mu20"], moments["mu02"]]

    rectangle = np.pad(np.ones((10, 30), bool), 5)
    assert benchbox.describe(central_moments, rectangle) == pytest.approx([300 * 899 / 12, 300 * 99 / 12])


@pytest.mark.parametrize("task", ["shape", "action"])
def test_the_features_are_those_of_a_dataset(mask, task):
    masks = np.stack([np.roll(mask, -shift, axis=1) for shift in range(1 if task == "shape" else 5)])
    dataset = benchbox.Dataset([benchbox.Clip("a", "a", "a", masks.copy)], task=task)
    for spec in ("hu", "meh"):
        [expected] = benchbox.features(spec, dataset=dataset, windows="clip").features
        assert np.array_equal(benchbox.describe(spec, masks.squeeze()).ravel(), expected)


def test_a_mask_gives_a_vector_and_a_clip_a_sequence(mask):
    assert benchbox.describe("hu", mask).shape == (7,)
    assert benchbox.describe("hu", [mask, mask & False, mask]).shape == (2, 7)
    points = Descriptor.per_frame("points", np.argwhere, unordered=True)
    assert benchbox.describe(points, mask).shape == (mask.sum(), 2)


@pytest.mark.parametrize(
    "paint",
    [
        lambda mask: mask.astype(int),
        lambda mask: mask.astype(np.uint8) * 255,
        lambda mask: np.where(mask, 0.9, 0.1),
        lambda mask: np.where(mask[..., None], (0, 0, 0), (255, 255, 255)).astype(np.uint8),
    ],
    ids=["0 and 1", "0 and 255", "probabilities", "black on white"],
)
def test_an_image_is_read_as_its_mask(mask, paint):
    assert np.array_equal(benchbox.describe("hu", paint(mask)), benchbox.describe("hu", mask))


def test_an_outline_may_have_any_unit_or_be_an_opencv_contour():
    def fill_ratio(mask):
        return mask[benchbox.box(mask)].mean()

    triangle = np.array([(0, 0), (4, 0), (0, 3)])
    for outline in (triangle.tolist(), triangle * 1e-3 - 7, triangle[:, None]):
        assert benchbox.describe(fill_ratio, outline) == pytest.approx([0.5], abs=0.01)


def test_the_users_array_stays_writable(mask):
    benchbox.describe("hu", mask, filter="largest")
    mask[0, 0] = True


def test_an_edited_plugin_is_loaded_again(tmp_path, mask):
    (tmp_path / "constant.py").write_text(PLUGIN)
    for value in (1, 1, 2):
        (tmp_path / "helper.py").write_text(f"VALUE = {value}")
        assert benchbox.describe("constant", mask, plugin=tmp_path / "constant.py") == [value]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(benchbox.describe, "hu", np.zeros((9, 9), bool)), "is blank"),
        (partial(benchbox.describe, "hu", "leaf.png"), "is a path"),
        (partial(benchbox.describe, "hu", [1, 2, 3]), r"shape \(3,\)"),
        (partial(benchbox.describe, "hu", [np.ones((9, 9)), np.ones((8, 8))]), "different sizes"),
        (partial(benchbox.describe, "hu", [(0, 0), (1, 1), (2, 2)]), "encloses no area"),
        (partial(benchbox.describe, "hu", np.ones((5, 9, 9), bool), task="shape"), "takes one image"),
        (partial(benchbox.describe, "hu", np.ones((9, 9), bool), task="shapes"), "did you mean 'shape'"),
        (partial(benchbox.describe, "mhi-hu", np.ones((9, 9), bool)), "motion"),
        (partial(benchbox.describe, "hu+fourier", np.ones((9, 9), bool)), "fusion"),
        (partial(benchbox.describe, "zernike:degree=4,8", np.ones((9, 9), bool)), "is a grid"),
        (partial(benchbox.describe, Descriptor.trained("net", object), np.ones((9, 9), bool)), "must be trained"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
