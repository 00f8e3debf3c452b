import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchbox.datasets.formats.thresholding import choose_mask_rule


@pytest.fixture
def parts(make):
    """A synthetic walker's head, trunk and legs as 1, 2 and 3."""
    rows = np.digitize(np.arange(96), [0, 32, 60])[:, None]
    return make.walker(frames=16, height=96, width=128).astype(np.uint8) * rows.astype(np.uint8)


def noise(shape, top):
    return np.random.default_rng(0).uniform(0, top, shape)


def blurred(masks, sigma):
    return np.array([cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma) for mask in masks])


def through_images(make, frames, kind="png", **options):
    return make.read(make.write({f"{t}.{kind}": make.saved(frame, kind, **options) for t, frame in enumerate(frames)}))


def through_array(make, frames):
    return make.read(make.write({"a.npy": make.npy(frames)}) / "a.npy")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data())
def test_any_flat_colours_on_any_background_are_the_person(data):
    dtype, top = data.draw(st.sampled_from([(np.uint8, 255), (np.uint16, 65535), (np.int64, 10**6), (np.float64, 99)]))
    colour = st.tuples(*[st.integers(0, top)] * data.draw(st.sampled_from([1, 3])))
    colours = np.array(data.draw(st.lists(colour, min_size=2, max_size=7, unique=True)), dtype)
    labels = np.zeros((3, 60, 30), int)
    left, width = data.draw(st.integers(0, 15)), data.draw(st.integers(3, 12))
    for label in range(1, len(colours)):
        labels[1:, 8 * label : 8 * label + 8, left : left + width] = label
    frames = colours[labels].squeeze()
    distances = set(abs(colours.astype(int) - colours[0]).max(axis=1).tolist())
    expected = (
        abs(colours[labels].astype(int) - colours[0]).max(axis=3) == 255 if distances == {0, 127, 255} else labels > 0
    )
    rule = choose_mask_rule(list(frames), lossy=False)
    assert np.array_equal(rule.to_masks(frames), expected) and not rule.is_footage


@pytest.mark.parametrize(
    "values",
    [
        np.uint8([0, 1, 200, 255]),
        np.uint8([255, 0, 1, 2]),
        np.uint8([0, 128, 255, 255]),
        np.uint8([12, 3, 11, 30]),
        np.uint16([0, 24001, 7, 65535]),
        np.uint8([[255, 255, 255], [250, 240, 230], [0, 0, 0], [255, 0, 0]]),
        np.uint8([[0, 177, 64], [177, 0, 64], [0, 0, 0], [255, 255, 255]]),
    ],
)
def test_part_maps(make, parts, values):
    assert np.array_equal(through_images(make, values[parts]), parts > 0)


def test_a_palette_of_colours_as_grey_as_the_background(make, parts):
    images = [Image.fromarray(frame) for frame in parts]
    for image in images:
        image.putpalette([76, 76, 76, 255, 0, 0, 0, 130, 0, 77, 76, 76])
    assert np.array_equal(through_images(make, images), parts > 0)


@pytest.mark.parametrize("background", [0, 255])
def test_a_textured_cut_out_keeps_its_faint_clothes(make, parts, background):
    person = (np.uint8([0, 190, 120, 30])[parts][..., None] + noise((*parts.shape, 3), 25)).astype(np.uint8)
    frames = np.where(parts[..., None], person, 0) ^ np.uint8(background)
    assert np.array_equal(through_images(make, frames), parts > 0)


def test_parts_with_soft_edges(make, parts):
    large = parts.repeat(2, 1).repeat(2, 2)
    frames = blurred(np.uint8([0, 250, 150, 60])[large], 1).round().astype(np.uint8)
    found = through_images(make, frames)
    assert found[blurred(large > 0, 1) > 0.7].all() and not found[blurred(large > 0, 1) < 0.1].any()


@pytest.mark.parametrize("sigma", [0.5, 1, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_soft_edges_are_cut_halfway(make, sigma, dtype):
    soft = blurred(make.walker(height=48, width=64).repeat(3, 1).repeat(3, 2), sigma)
    frames = soft if dtype == np.float32 else (soft * np.iinfo(dtype).max).round().astype(dtype)
    assert make.overlap(through_array(make, frames), soft > 0.5) > 0.99


@pytest.mark.parametrize(("low", "high"), [(-22, 10), (-2, 30), (-0.9, 0.2), (-100, 3), (-1, 1)])
def test_logits_are_cut_at_zero(make, parts, low, high):
    parts[:9] = 0
    logits = low + (high - low) * blurred(parts > 0, 1) - noise(parts.shape, -low / 5)
    assert np.array_equal(through_array(make, logits), logits > 0)
    assert np.array_equal(through_array(make, np.int8([-1, 0, 1, 2])[parts]), parts > 0)


@pytest.mark.parametrize(("low", "high"), [(0, 0.7), (0.1, 0.55), (0.7, 0)])
def test_probabilities_are_cut_at_a_half(make, parts, low, high):
    parts[3:] = 0
    scores = np.where(parts, high, low) + noise(parts.shape, 0.25)
    assert np.array_equal(through_array(make, scores), parts > 0)


@pytest.mark.parametrize("shown", [slice(2, 40), slice(4, 6), slice(0, 0)])
@pytest.mark.parametrize(
    "kind",
    ["noise", "16-bit noise", "specks", "jpeg", "shadow", "noisy shadow", "parts", "transparent", "grey among colour"],
)
def test_frames_with_nobody_are_blank(make, kind, shown):
    masks = np.zeros((60, 48, 64), bool)
    masks[shown] = make.walker(frames=60)[shown]
    frames = np.maximum(masks * 255, noise(masks.shape, 9)).astype(np.uint8)
    if kind == "16-bit noise":
        frames = frames * np.uint16(257)
    elif kind == "specks":
        frames = np.maximum(masks * 255, (noise(masks.shape, 1) > 0.98) * 40 * masks.any()).astype(np.uint8)
    elif kind == "shadow":
        frames = masks * np.uint8(255)
        frames[:, 42:46, 10:50] = 127 if masks.any() else 0
    elif kind == "noisy shadow":
        frames[:, 42:47, 10:50] += np.uint8(123 * masks.any())
    elif kind == "parts":
        frames = np.array(
            [
                mask * np.uint8([60, 200]).repeat(24)[:, None] if mask.any() else frame
                for mask, frame in zip(masks, frames, strict=True)
            ]
        )
    elif kind == "transparent":
        frames = np.concatenate([make.filmed(masks), masks[..., None] * np.uint8(255)], axis=3)
        frames[..., :3] *= masks.any()
    elif kind == "grey among colour":
        frames = [mask[..., None] * np.uint8([0, 0, 200]) if mask.any() else mask for mask in masks]
    found = through_images(make, frames, "jpeg" if kind == "jpeg" else "png")
    assert np.array_equal(found, masks)


COLOURS = {
    "colour map": [[68, 1, 84], *[[253, 231, 37]] * 3],
    "green": [[0, 0, 0], *[[0, 255, 0]] * 3],
    "blue on white": [[255, 255, 255], *[[0, 0, 255]] * 3],
    "green screen": [[0, 177, 64], [220, 170, 140], [230, 230, 230], [30, 40, 70]],
    "parts": [[0, 0, 0], [128, 0, 0], [0, 128, 0], [255, 255, 0]],
    "greys": [[0] * 3, [80] * 3, [160] * 3, [240] * 3],
}


@pytest.mark.parametrize("colours", COLOURS)
@pytest.mark.parametrize("kind", ["jpeg", "webp", "mp4"])
def test_coloured_masks_in_lossy_files_are_not_footage(make, parts, colours, kind):
    still = parts[:1].repeat(12, 0).repeat(2, 1).repeat(2, 2)
    frames = np.uint8(COLOURS[colours])[still]
    if kind == "mp4":
        found = make.read(make.write({"a.mp4": make.encoded(frames)}) / "a.mp4")
    else:
        found = through_images(make, frames, kind, quality=85)
    assert make.overlap(found, still > 0) > 0.92


def test_a_shadow_in_a_lossy_video(make, parts):
    frames = (parts > 0) * np.uint8(255)
    frames[:, 84:94, 10:70] = 127
    assert make.overlap(make.read(make.write({"a.mp4": make.encoded(frames)}) / "a.mp4"), parts > 0) > 0.95


@pytest.mark.parametrize("bars", [0, 20, 60])
@pytest.mark.parametrize("grey", [False, True])
def test_footage_is_not_masks_even_between_black_bars(make, bars, grey):
    footage = np.pad(make.filmed(make.walker()), [(0, 0), (0, 0), (bars, bars), (0, 0)])
    assert choose_mask_rule(list(footage[..., 1] if grey else footage), lossy=False).is_footage
