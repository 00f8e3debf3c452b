import io

import cv2
import numpy as np
import pytest
from PIL import Image

import benchbox
from benchbox import InputError
from benchbox.datasets import store
from benchbox.datasets.frames import masks_from_array
from benchbox.datasets.loading import load_dataset
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.still_images import read_shapes


def star(points=5, size=100):
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    radii = size * (0.22 + 0.09 * np.cos(points * angles))
    outline = size / 2 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return cv2.fillPoly(np.zeros((size, size), np.uint8), [outline.round().astype(np.int32)], 1).astype(bool)


def cropped(mask):
    return benchbox.crop(mask, 0)


def grey(mask, shade="light"):
    return (mask if shade == "light" else ~mask) * np.uint8(255)


def rounded_rectangle(width=60):
    mask = np.zeros((40, width), np.uint8)
    mask[6:-6, 6:-6] = 1
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))).astype(bool)


def ell(thickness=12):
    mask = np.ones((40, 40), bool)
    mask[:-thickness, thickness:] = False
    return mask


def read(image, **settings):
    [mask] = masks_from_array(image, ReadSettings("shape", **settings))
    return mask


@pytest.fixture
def load(make):
    def load(images, parameters=""):
        root = make.write({f"a/{index}.png": make.saved(image) for index, image in enumerate(images)})
        dataset = load_dataset(f"folder:task=shape{parameters}", root)
        masks = {clip.name: stored()[0] for clip, stored in zip(dataset.clips, dataset.masks, strict=True)}
        return dataset, [masks[f"a/{index}"] for index in range(len(images))]

    return load


STAR = star()
SHADES = ["light", "dark"]


def with_alpha(image, alpha):
    return np.dstack([image, image, image, alpha]).astype(np.uint8)


def one_clear_pixel():
    alpha = np.full(STAR.shape, 255)
    alpha[0, 0] = 0
    return alpha


ALPHAS_BESIDE_THE_SHAPE = {
    "one transparent pixel": one_clear_pixel(),
    "nearly opaque": 250 + np.indices(STAR.shape).sum(axis=0) % 6,
    "a transparent margin": np.pad(np.full((80, 84), 255), [(10, 10), (8, 8)]),
    "a missing corner": 255 * (np.indices(STAR.shape).max(axis=0) > 25),
    "a fade": np.linspace(1, 255, 100)[None].repeat(100, axis=0),
    "a transparent strip": np.pad(np.full((100, 90), 255), [(0, 0), (0, 10)]),
}


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("alpha", ALPHAS_BESIDE_THE_SHAPE)
def test_alpha_that_does_not_outline_the_shape_is_not_the_mask(alpha, shade):
    alpha = ALPHAS_BESIDE_THE_SHAPE[alpha]
    image = with_alpha(grey(STAR, shade) * (alpha > 0), alpha)
    assert np.array_equal(read(image), STAR)
    assert np.array_equal(read(image, foreground=shade), STAR)
    clip = np.stack([image, image[:, ::-1]])
    assert np.array_equal(masks_from_array(clip), [STAR, STAR[:, ::-1]])


@pytest.mark.parametrize("foreground", ["auto", "light", "dark", "alpha"])
@pytest.mark.parametrize("mask", [STAR, rounded_rectangle(), ell()], ids=["star", "rounded", "ell"])
def test_a_cutout_is_its_alpha_whatever_its_texture(mask, foreground):
    texture = np.random.default_rng(0).integers(0, 256, mask.shape)
    assert np.array_equal(read(with_alpha(texture, grey(mask)), foreground=foreground), mask)
    assert np.array_equal(read(with_alpha(0 * texture, grey(mask)), foreground=foreground), mask)


def framed(image, value, thickness):
    image = image.copy()
    cv2.rectangle(image, (6, 6), (93, 93), value, thickness)
    return image


SURROUNDS = {
    "margin": lambda image, ink: np.pad(image, 9, constant_values=ink),
    "narrow side bars": lambda image, ink: np.pad(image, [(0, 0), (9, 9)], constant_values=ink),
    "wide side bars": lambda image, ink: np.pad(image, [(0, 0), (60, 60)], constant_values=ink),
    "wide margin": lambda image, ink: np.pad(image, [(9, 9), (300, 300)], constant_values=ink),
    "scanner's edge": lambda image, ink: np.pad(image, [(0, 4), (0, 0)], constant_values=ink),
    "grey margin": lambda image, ink: np.pad(image, 9, constant_values=140),
    "thin frame": lambda image, ink: framed(image, ink, 1),
    "thick frame": lambda image, ink: framed(image, ink, 5),
    "frame in a margin": lambda image, ink: np.pad(framed(image, ink, 1), 9, constant_values=ink),
}


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("surround", SURROUNDS)
def test_a_margin_or_frame_is_not_the_shape(surround, shade):
    image = SURROUNDS[surround](grey(STAR, shade), 255 if shade == "light" else 0)
    assert np.array_equal(cropped(read(image)), cropped(STAR))
    assert np.array_equal(cropped(read(image, foreground=shade)), cropped(STAR))


@pytest.mark.slow
@pytest.mark.parametrize("colours", ["gray", "gray_r", "viridis"])
@pytest.mark.parametrize("axes_shown", [False, True])
def test_a_mask_saved_as_a_plot(make, colours, axes_shown):
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    axes.imshow(STAR, cmap=colours)
    axes.axis(axes_shown)
    axes.figure.savefig(file := io.BytesIO())
    shape = cropped(read(np.asarray(Image.open(file))))
    resized = cv2.resize(shape.astype(np.uint8), cropped(STAR).shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert make.overlap(resized > 0, cropped(STAR)) > 0.95


def test_a_shape_that_runs_into_its_margin(load):
    def in_margin(mask):
        return np.pad(grey(mask), 9, constant_values=255)

    assert np.array_equal(cropped(read(in_margin(cropped(STAR)))), cropped(STAR))
    cut_off = STAR[:60]
    images = [in_margin(star(3)), in_margin(star(4)), in_margin(cut_off)]
    with pytest.raises(InputError, match=r"2\.png.*may be a margin here too"):
        load(images)
    assert np.array_equal(cropped(load(images, ":foreground=light")[1][2]), cropped(cut_off))


def test_a_plate_with_a_hole_among_plain_shapes_is_refused_until_foreground_decides(load):
    plate = np.pad(~STAR, 9)
    images = [grey(star(3)), grey(star(4)), grey(plate)]
    with pytest.raises(InputError, match=r"2\.png.*margin or frame.*foreground=light"):
        load(images)
    assert np.array_equal(load(images, ":foreground=light")[1][2], plate)


@pytest.mark.parametrize("shade", SHADES)
def test_tight_crops_are_not_inverted(load, shade):
    cross = cv2.dilate(np.eye(40, dtype=np.uint8) | np.eye(40, dtype=np.uint8)[::-1], np.ones((5, 5))).astype(bool)
    shapes = [rounded_rectangle(), cropped(STAR), cross, ell(), ell(34)]
    dataset, masks = load([grey(shape, shade) for shape in shapes])
    assert all(map(np.array_equal, masks, shapes))
    assert store.usual_foreground(dataset.masks) == shade
    assert np.array_equal(read(grey(ell(), shade), usual_foreground=shade), ell())


def test_tight_crops_that_nothing_decides_are_refused_together(load):
    images = [grey(ell(12), "dark"), grey(ell(14), "dark")]
    with pytest.raises(InputError, match=r"0\.png, .*1\.png.*foreground=dark"):
        load(images)
    assert np.array_equal(load(images, ":foreground=dark")[1][0], ell(12))


def test_a_clear_border_among_tight_crops_may_surround_a_hole(load):
    with pytest.raises(InputError, match=r"2\.png.*may be a hole"):
        load([grey(rounded_rectangle(50)), grey(rounded_rectangle(60)), grey(~STAR)])


def test_light_and_dark_images_may_be_mixed_and_are_noted(load):
    dataset, masks = load([grey(star(3)), grey(star(4)), grey(STAR, "dark")])
    assert np.array_equal(masks[2], STAR)
    assert "read as dark on light, unlike the others: 1 (a/2)" in " ".join(dataset.notes)


def disc(radius, centre=(50, 50)):
    return cv2.circle(np.zeros((100, 100), np.uint8), centre, radius, 1, cv2.FILLED).astype(bool)


def letter_u(gap=10):
    mask = np.ones((60, 50), bool)
    mask[:45, 20 : 20 + gap] = False
    return mask


@pytest.mark.parametrize("shade", SHADES)
def test_a_round_picture_on_transparency_is_refused_until_foreground_decides(shade):
    image = with_alpha(grey(STAR, shade) * disc(45), grey(disc(45)))
    with pytest.raises(InputError, match=r"foreground=dark.*foreground=alpha"):
        read(image)
    assert np.array_equal(read(image, foreground=shade), STAR)
    assert np.array_equal(read(image, foreground="alpha"), disc(45))


def test_a_cutout_with_an_outline_or_a_spot_is_still_its_alpha():
    assert np.array_equal(read(with_alpha(grey(disc(41)), grey(disc(45)))), disc(45))
    assert np.array_equal(read(with_alpha(grey(disc(5)), grey(STAR))), STAR)


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("picture", [STAR, cropped(STAR)], ids=["clear", "touching"])
def test_a_small_picture_in_a_wide_margin_is_refused_until_its_shade_is_known(load, picture, shade):
    image = grey(np.pad(picture, 120, constant_values=True), shade)
    with pytest.raises(InputError, match=r"margin.*foreground=light"):
        read(image)
    assert np.array_equal(cropped(read(image, foreground=shade)), cropped(STAR))
    _, masks = load([grey(star(3), shade), grey(star(4), shade), image])
    assert np.array_equal(cropped(masks[2]), cropped(STAR))


def test_a_small_picture_in_a_frame_or_a_grey_margin_is_read():
    assert np.array_equal(cropped(read(np.pad(grey(STAR), 120, constant_values=140))), cropped(STAR))
    assert np.array_equal(cropped(read(np.pad(framed(grey(STAR), 255, 1), 120))), cropped(STAR))


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("thickness", [1, 4])
@pytest.mark.parametrize("page_margin", [0, 120])
@pytest.mark.parametrize(
    "shape",
    [np.roll(STAR, 13, axis=1), np.roll(STAR, 18, axis=1), disc(20, (50, 73))],
    ids=["touching", "crossing", "disc"],
)
def test_a_frame_is_cut_off_the_shape_that_touches_it(make, shape, page_margin, thickness, shade):
    drawing = np.pad(framed(grey(shape), 255, thickness) > 0, page_margin)
    shape = np.pad(shape, page_margin)
    mask = read(grey(drawing, shade))
    assert make.overlap(mask, shape) > 0.93
    assert np.array_equal(read(grey(drawing, shade), clean=False), drawing)


@pytest.mark.parametrize("shade", SHADES)
def test_a_touched_frame_on_the_border_is_refused_until_foreground_decides(shade):
    picture = STAR[:, :80]
    image = grey(np.pad(picture, 2, constant_values=True), shade)
    with pytest.raises(InputError, match=r"touch a frame.*foreground=light"):
        read(image)
    assert np.array_equal(read(image, foreground=shade), np.pad(picture, 2))


def test_a_frame_that_is_askew_is_cut_off_too(make):
    shape = np.pad(np.roll(STAR, 13, axis=1), 10)
    drawing = np.pad(framed(grey(shape[10:-10, 10:-10]), 255, 2), 10)
    turn = cv2.getRotationMatrix2D((60, 60), 1.5, 1)
    turned_drawing, turned_shape = (cv2.warpAffine(image, turn, (120, 120)) for image in (drawing, grey(shape)))
    assert make.overlap(read(turned_drawing), turned_shape > 127) > 0.93


@pytest.mark.parametrize("page_margin", [0, 120])
def test_a_disc_that_fills_its_frame_is_refused_until_foreground_decides(make, page_margin):
    image = np.pad(framed(grey(disc(44)), 255, 1), page_margin)
    with pytest.raises(InputError, match=r"touch a frame.*foreground=light"):
        read(image)
    assert make.overlap(read(image, foreground="light"), np.pad(disc(44), page_margin)) > 0.97


def test_a_bar_that_stands_on_its_frame_is_refused_until_foreground_decides():
    bar = np.zeros((100, 100), bool)
    bar[30:93, 40:60] = True
    image = framed(grey(bar), 255, 1)
    with pytest.raises(InputError, match=r"touch a frame.*foreground=light"):
        read(image)
    assert np.array_equal(read(image, foreground="light"), bar)


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("turns", range(4))
def test_a_lone_tightly_cropped_u_is_refused_until_its_shade_is_known(shade, turns):
    shape = np.rot90(letter_u(), turns)
    with pytest.raises(InputError, match=r"notch.*foreground=light"):
        read(grey(shape, shade))
    assert np.array_equal(read(grey(shape, shade), foreground=shade), shape)
    assert np.array_equal(read(grey(shape, shade), usual_foreground=shade), shape)


def window():
    mask = np.ones((63, 63), bool)
    mask[3:30, 3:30] = mask[3:30, 33:60] = mask[33:60, 3:30] = mask[33:60, 33:60] = False
    return mask


ORDINARY_SHAPES = {
    "disc": disc(40),
    "disc on the border": disc(30, (50, 72)),
    "star on the border": STAR[:, :78],
    "ring": disc(40) & ~disc(37),
    "small star": np.pad(STAR, 150),
    "small square with a round hole": np.pad(~disc(30), 100),
    "small square with a square hole": np.pad(np.pad(np.zeros((30, 30), bool), 10, constant_values=True), 100),
    "small square with four holes": np.pad(window(), 100),
    "small square with a rounded hole": np.pad(np.pad(~rounded_rectangle(), 3, constant_values=True), 100),
    "U with some room": np.pad(letter_u(), 2),
    "small U": np.pad(letter_u(), 100),
}


@pytest.mark.parametrize("shade", SHADES)
@pytest.mark.parametrize("name", ORDINARY_SHAPES)
def test_ordinary_shapes_are_read_as_they_are(name, shade):
    assert np.array_equal(read(grey(ORDINARY_SHAPES[name], shade)), ORDINARY_SHAPES[name])


def test_stray_marks_go_and_real_pieces_stay(load):
    shape = STAR.copy()
    shape[5:15, 5:15] = True
    marked = shape.copy()
    marked[0, 50] = marked[90, 90] = True
    marked[95:98, 2:5] = True
    dataset, [mask] = load([grey(marked, "dark")])
    assert np.array_equal(mask, shape)
    assert "stray marks were removed: 1 (a/0)" in " ".join(dataset.notes)
    assert np.array_equal(read(grey(marked), clean=False), marked)
    assert np.array_equal(read(marked), marked), "a boolean array is already a mask"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_scan_may_be_larger_than_a_frame(make, kind):
    page = np.zeros((4000, 6000), bool)
    page[1000:3000, 2000:4000] = star(size=2000)
    root = make.write({f"scan.{kind}": make.saved(grey(page, "dark"), kind)})
    assert make.overlap(read_shapes(root / f"scan.{kind}", ReadSettings("shape"))[None], page) > 0.999


def test_an_image_past_the_limit_is_refused_by_its_header(make):
    content = make.saved(grey(STAR))
    root = make.write({"a.png": content[:16] + (10_000).to_bytes(4) * 2 + content[24:]})
    with pytest.raises(InputError, match=r"a\.png: an image of 10000 x 10000 is outside the limit"):
        read_shapes(root / "a.png", ReadSettings("shape"))


def test_a_threshold_cuts_where_it_says_and_admits_a_photograph():
    photograph = np.random.default_rng(0).integers(100, 256, STAR.shape, np.uint8)
    photograph[STAR] //= 3
    with pytest.raises(InputError, match="looks like a photograph"):
        read(photograph)
    assert np.array_equal(read(photograph, threshold=90), STAR)
    assert np.array_equal(read(photograph, threshold=50, foreground="dark", clean=False), photograph <= 50)


def test_files_and_arrays_give_the_same_mask(make):
    probabilities = cv2.GaussianBlur(STAR * 0.9, (0, 0), 1) + np.random.default_rng(0).uniform(0, 0.1, STAR.shape)
    root = make.write({"a.npy": make.npy(probabilities)})
    assert np.array_equal(read(probabilities), probabilities > 0.5)
    assert np.array_equal(read_shapes(root / "a.npy", ReadSettings("shape"))[None], probabilities > 0.5)


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 5)), np.full((5, 5), np.nan), [["a"]], [[1], [1, 2]]])
def test_a_bad_array_is_refused_by_name(array):
    with pytest.raises(InputError, match="my mask"):
        masks_from_array(array, ReadSettings("shape"), "my mask")


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (2, 2), (9, 1)])
def test_tiny_images_are_read(size):
    image = np.zeros(size, np.uint8)
    assert not read(image).any()
    image[0, 0] = 1
    assert np.array_equal(read(image, foreground="light"), image > 0)
