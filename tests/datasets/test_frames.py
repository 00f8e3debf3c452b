import struct
import tracemalloc

import cv2
import numpy as np
import pytest
from PIL import Image

from benchbox import InputError
from benchbox.datasets import frames
from benchbox.datasets.formats import subtraction
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.loading import load_dataset


def painted(mask, person, ground=0):
    return np.where(mask[..., None], person, ground).astype(np.uint8).squeeze()


def palette(mask):
    image = Image.fromarray(mask.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


def softened(mask):
    return (0.6 * 255 * mask + 0.4 * cv2.blur(mask * 255.0, (3, 3))).astype(np.uint8)


STYLES = {
    "0/1": lambda mask: painted(mask, 1),
    "0/255": lambda mask: painted(mask, 255),
    "labels": lambda mask: (mask * (1 + np.arange(64) % 3)).astype(np.uint8),
    "boolean": lambda mask: mask,
    "16-bit": lambda mask: mask * np.uint16(65535),
    "16-bit 0/1": lambda mask: mask.astype(np.uint16),
    "palette": palette,
    "RGB": lambda mask: painted(mask, [255] * 3),
    "blue on black": lambda mask: painted(mask, [0, 0, 255]),
    "red on white": lambda mask: painted(mask, [255, 0, 0], 255),
    "opaque RGBA": lambda mask: painted(mask, [255] * 4, [0, 0, 0, 255]),
    "black on clear": lambda mask: painted(mask, [0, 0, 0, 255]),
    "white on clear": lambda mask: painted(mask, [255] * 4, [255, 255, 255, 0]),
    "grey and alpha": lambda mask: painted(mask, [0, 255]),
    "soft": softened,
    "dark on white": lambda mask: painted(mask, 0, 255),
    "dark on white 0/1": lambda mask: painted(mask, 0, 1),
}


@pytest.fixture
def masks(make):
    masks = make.walker(frames=12)
    masks[[0, 5]] = False
    return masks


@pytest.mark.parametrize("style", STYLES)
def test_ordinary_images_give_the_same_masks(make, masks, style):
    root = make.write({f"é f {t}.PNG": make.saved(STYLES[style](mask)) for t, mask in enumerate(masks)})
    assert np.array_equal(make.read(root), masks)


@pytest.mark.parametrize("kind", ["jpeg", "bmp", "tiff", "gif", "ppm", "webp"])
@pytest.mark.parametrize("style", ["0/255", "dark on white"])
def test_other_formats(make, masks, kind, style):
    root = make.write({f"{t}.{kind}": make.saved(STYLES[style](mask), kind) for t, mask in enumerate(masks)})
    assert np.array_equal(make.read(root), masks)


@pytest.mark.parametrize("style", ["boolean", "0/1", "16-bit", "RGB", "soft", "dark on white"])
def test_stacks(make, masks, style):
    stack = np.array([STYLES[style](mask) for mask in masks])
    for array in (stack, np.asfortranarray(stack), stack.astype(">f4"), stack.astype(np.int64), stack / 255):
        assert np.array_equal(make.read(make.write({"a.npy": make.npy(array)}) / "a.npy"), masks)


@pytest.mark.parametrize("foreground", ["light", "dark"])
def test_foreground_decides_for_a_person_who_covers_the_border(make, foreground):
    masks = ~make.walker()
    greys = np.where(masks == (foreground == "light"), np.uint8(200), np.uint8(30))
    assert np.array_equal(make.read(make.write({"a.npy": make.npy(greys)}) / "a.npy", foreground=foreground), masks)


def test_a_threshold_cuts_a_clip_where_it_says(make):
    scores = np.array([cv2.GaussianBlur(mask * 1.0, (0, 0), 2) for mask in make.walker()])
    path = make.write({"a.npy": make.npy(scores)}) / "a.npy"
    assert np.array_equal(make.read(path, threshold=0.2), scores > 0.2)
    assert np.array_equal(frames.masks_from_array(scores), make.read(path))


def test_every_bad_clip_is_named_at_once(make):
    in_place = make.npy(make.filmed(make.walker(step=0)))
    root = make.write({"footage/ann/wave/1.npy": in_place, "footage/bob/wave/1.npy": in_place})
    with pytest.raises(InputError, match=r"ann/wave/1\.npy, .*bob/wave/1\.npy.*stays in place"):
        load_dataset("folder", root / "footage")
    make.write({"cut/ann/wave/1.npy": in_place[:99], "cut/bob/wave/1.npy": b""})
    with pytest.raises(InputError, match=r"(?s)2 inputs cannot be read.*ann/wave/1\.npy.*bob/wave/1\.npy"):
        load_dataset("folder", root / "cut")


@pytest.mark.parametrize("codec", ["FFV1", "MJPG", "mp4v"])
def test_a_video_of_masks_is_used_as_it_is(make, codec):
    masks = make.walker(frames=12, step=0)
    masks[:, 40:46, 50:60] = True
    masks[4] = False
    path = make.write({"a.avi": make.video(masks, codec)}) / "a.avi"
    assert np.array_equal(make.read(path), masks)
    assert frames.frame_count(path) == 12


@pytest.mark.parametrize("silhouettes", ["auto", "median", "mixture"])
def test_footage_gives_tight_silhouettes_from_the_first_frame(make, silhouettes):
    masks = make.walker(frames=40)
    masks[20] = False
    footage = make.filmed(masks)
    footage[:6] = cv2.convertScaleAbs(footage[:6], alpha=0.6)
    path = make.write({"a.avi": make.video(footage)}) / "a.avi"
    found = make.read(path, silhouettes=silhouettes)
    assert not found[20].any()
    assert min(make.overlap(one, other) for one, other in zip(found, masks, strict=True) if other.any()) > 0.9
    assert np.array_equal(list(frames.iter_colour_frames(path)), footage)


def test_footage_as_images_or_a_stack(make):
    footage = make.filmed(masks := make.walker(frames=30))[..., ::-1]
    root = make.write(
        {f"a/{t}.png": make.saved(frame) for t, frame in enumerate(footage)} | {"b.npy": make.npy(footage)}
    )
    assert make.overlap(make.read(root / "a"), masks) > 0.9
    assert np.array_equal(make.read(root / "a"), make.read(root / "b.npy"))


def test_a_person_in_place_needs_the_background(make):
    masks = make.walker(step=0)
    small = make.video(make.filmed(masks[:, :32]))
    root = make.write(
        {"a.avi": make.video(make.filmed(masks)), "b.avi": make.video(make.filmed(masks & False)), "c.avi": small}
    )
    assert not make.read(root / "a.avi").any()
    assert make.overlap(make.read(root / "a.avi", background=root / "b.avi"), masks) > 0.9
    with pytest.raises(InputError, match=r"c\.avi is 64 x 32"):
        make.read(root / "a.avi", background=root / "c.avi")


def test_each_channel_has_its_own_threshold():
    scene = np.full((40, 40, 3), 100, np.uint8)
    frame = scene.copy()
    frame[5:15, 5:15, 2] += 30
    assert subtraction.make_subtractor([scene], Segmentation(red=30))(frame).sum() == 100
    assert not subtraction.make_subtractor([scene], Segmentation(red=31, green=5, blue=5))(frame).any()


def test_the_median_is_numpys():
    sample = np.random.default_rng(0).integers(0, 256, (31, 9, 9, 3), np.uint8)
    assert np.array_equal(subtraction.median_image(list(sample)), np.median(sample, axis=0))


@pytest.mark.parametrize("silhouettes", ["auto", "mixture"])
@pytest.mark.slow
def test_the_dog_walker_is_whole_and_free_of_leaves(make, real_data, silhouettes):
    masks = make.read(real_data("video") / "dog_walker.avi", silhouettes=silhouettes)
    assert len(masks) == 54
    for mask in masks:
        rows = mask.any(axis=1).nonzero()[0]
        assert cv2.connectedComponents(mask.view(np.uint8))[0] == 2
        # The leaves end above row 45, his hair begins by row 56, and his feet are below row 120.
        assert 45 < rows[0] <= 56 and rows[-1] > 120


@pytest.mark.slow
def test_real_muhavi_frames(make, real_data):
    folder = real_data("muhavi")
    light = np.array([cv2.imread(str(file)) > 127 for file in sorted(folder.glob("*.PNG"))])
    masks = make.read(folder)
    assert masks[light.all(axis=3)].all() and not masks[~light.any(axis=3)].any()


@pytest.mark.parametrize("name", ["a.npy", "a.avi"])
@pytest.mark.slow
def test_memory_does_not_follow_length(make, name):
    def peak(length):
        masks = make.walker(frames=length)
        path = make.write({name: make.npy(masks) if name == "a.npy" else make.video(make.filmed(masks), "MJPG")}) / name
        tracemalloc.start()
        assert sum(mask.any() for mask in frames.iter_masks(path)) == length
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(1800) < 1.3 * peak(600)


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "tiff"])
def test_bad_images_are_named(make, masks, kind):
    good = make.saved(painted(masks[1], 255), kind)
    cases = {
        b"": "empty",
        good[:-40]: "cut off",
        good[:20]: "cut off",
        make.saved(painted(masks[1, :9], 255), kind): "64 x 9",
    }
    for content, cause in cases.items():
        root = make.write({f"{t}.{kind}": content if t == 7 else good for t in range(12)})
        with pytest.raises(InputError, match=rf"7\.{kind}.*{cause}"):
            make.read(root)


def test_a_huge_image_is_refused_by_its_header(make):
    small = make.saved(np.zeros((1, 1), np.uint8))
    content = small[:16] + struct.pack(">II", 30000, 30000) + small[24:]
    with pytest.raises(InputError, match="30000 x 30000 is outside the limit"):
        make.read(make.write({"1.png": content}))


def test_bad_stacks_and_videos_are_named(make, masks):
    video = make.video(make.filmed(make.walker(frames=40)), "MJPG")
    cases = {
        "flat.npy": (make.npy(masks[0]), "shape"),
        "none.npy": (make.npy(masks[:0]), "no frames"),
        "cut.npy": (make.npy(masks)[:-9], "not a whole"),
        "objects.npy": (make.npy(masks.astype(object)), "not a whole"),
        "nan.npy": (make.npy(np.where(masks, 1, np.nan)), "NaN"),
        "empty.avi": (b"", "empty"),
        "cut.avi": (video[: len(video) // 2], "cut off"),
        "notes.txt": (b"text", "not a clip"),
    }
    for name, (content, cause) in cases.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            make.read(make.write({name: content}) / name)
