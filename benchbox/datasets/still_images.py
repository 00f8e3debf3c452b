"""From one image to the mask of a still shape.

The hard question is whether the shape is the light or the dark part. One image often answers it: a shape does not
usually cover its image's border. Where it does not, the other images of the dataset answer it, or else the user must.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.datasets.formats import arrays, images, label_images, limits, margins, names, outlines, thresholding, walk
from benchbox.datasets.formats.label_images import CroppedMask
from benchbox.datasets.formats.sources import File
from benchbox.datasets.read_settings import ReadSettings, Shade

OPPOSITE: dict[Shade, Shade] = {"light": "dark", "dark": "light"}
MAX_SAMPLED_PIXELS = 2**22
"""The threshold of a larger image is estimated from some of its rows and columns."""
MIN_MARGIN_SHAPE_FRACTION = 0.01
"""A smaller hole in a rectangle is only a hole. A larger one may be the shape, and the rectangle its background."""
MAX_FIGURE_FRACTION = 0.7
"""A figure that fills more of the opaque part is the inside of a shape that has a line drawn around it."""
MIN_PIECE_PIXELS = 16
"""With `object=each`, a smaller piece of a binary image is a stray mark."""


class Evidence(Enum):
    """Why an image's shape is taken to be light or dark."""

    CLEAR_BORDER = auto()
    """The other shade surrounds the shape."""
    TIGHT_CROP = auto()
    """The shape is one piece that reaches all four edges, and the other shade fills the gaps."""
    MOST_OF_BORDER = auto()
    """The shape seems to touch the border. It could also be a notch in a tightly cropped shape."""
    DEEP_NOTCH = auto()
    """A bar on the border and the gap in a tightly cropped U are equally likely."""
    SMALL_PICTURE = auto()
    """A small picture in a wide margin and a small plate with a figure cut out of it are equally likely."""
    JOINED_TO_FRAME = auto()
    """A shape that touches its frame or margin and a rectangle with a piece cut out of it are equally likely."""
    MARGIN = auto()
    """The shape seems to lie on a panel inside a margin. It could also be a hole in a rectangular shape."""
    NONE = auto()


AMBIGUITIES = {
    Evidence.DEEP_NOTCH: "what touches the border may be the shape, or a notch in a tightly cropped shape such as a U",
    Evidence.SMALL_PICTURE: "a small rectangle may be the shape, or a picture of the shape inside a wide margin",
    Evidence.JOINED_TO_FRAME: "the shape may touch a frame or margin, or be a rectangle with a piece cut out of it",
    Evidence.NONE: "both shades cover much of the border, as in a tight crop",
}
"""Why an image is refused, unless the other images of its dataset settle its shade."""


@dataclass(frozen=True)
class ShadeGuess:
    shade: Shade
    evidence: Evidence

    @property
    def is_certain(self) -> bool:
        return self.evidence in (Evidence.CLEAR_BORDER, Evidence.TIGHT_CROP)


@dataclass(frozen=True)
class ShapeMask:
    """One shape of an image, and how it was read."""

    cropped: CroppedMask
    rule: str
    """Which pixels are the shape, in words for `benchbox data show`."""
    guess: ShadeGuess | None = None
    """None if nothing had to be guessed."""
    cleaned: bool = False
    """Whether a margin, a frame or stray marks were removed."""
    opposite: "ShapeMask | None" = None
    """The shape if it has the other shade, unless the guess is certain."""


@dataclass(frozen=True)
class StillImage:
    """The pixels of one image, `(H, W)` or `(H, W, C)` in OpenCV's order of channels."""

    path: str
    pixels: Array
    lossy: bool = False
    palette_indices: Array | None = None
    """Each pixel's index into the image's palette, if it has one and objects are to be told apart."""

    @cached_property
    def object_ids(self) -> Array:
        if self.palette_indices is not None:
            return self.palette_indices
        return label_images.to_object_ids(self.pixels, has_channels=self.pixels.ndim == 3)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]


def read_shapes(path: Path, settings: ReadSettings) -> dict[int | None, Masks]:
    """Read the masks in one image file.

    Parameters
    ----------
    path : Path
        An image, or a file that holds one array.
    settings : ReadSettings
        How pixels become masks.

    Returns
    -------
    dict
        Each ``(H, W)`` mask by its object ID. The only key is None, unless the settings say ``object="each"``.
    """
    return masks_of_lone_image(open_still_image(walk.clip_source_on_disk(path).files[0], settings), settings)


def open_still_image(file: File, settings: ReadSettings) -> StillImage:
    if names.has_extension(file.where, names.ARRAYS):
        return still_image_from_array(file.where, arrays.read_array_image(file))
    if not names.has_extension(file.where, names.IMAGES):
        raise InputError(f"{file.where} is not an image, which a shape must be")
    file = file.loaded()
    if images.has_several_frames(file):
        raise InputError(f"{file.where} has several frames, but a shape is one image")
    image = StillImage(file.where, images.decode_image(file, limits.check_still_image_size), images.is_lossy(file))
    if settings.object in ("auto", "all") or image.pixels.ndim == 2 or image.lossy:
        return image
    indices = images.decode_image(file, limits.check_still_image_size, palette_indices=True)
    return replace(image, palette_indices=indices) if indices.ndim == 2 else image


def still_image_from_array(path: str, array: Array) -> StillImage:
    """An `(H, W)` array, or an `(H, W, C)` array in red, green, blue and perhaps alpha."""
    limits.check_still_image_size(path, *array.shape[:2])
    if array.dtype == bool and array.ndim == 2:
        return StillImage(path, np.ascontiguousarray(array))
    return StillImage(path, arrays.to_opencv_frames(path, array[np.newaxis])[0])


def masks_of_lone_image(image: StillImage, settings: ReadSettings) -> dict[int | None, Masks]:
    """The masks of an image that has no dataset around it, at the image's full size."""
    full_masks = {}
    for object_id, shape in find_shapes(image, settings).items():
        mask, (top, left) = resolve_lone_guess(image.path, shape, settings).cropped
        full_masks[object_id] = np.zeros(image.size, bool)
        full_masks[object_id][top : top + mask.shape[0], left : left + mask.shape[1]] = mask
    return full_masks


def resolve_lone_guess(path: str, shape: ShapeMask, settings: ReadSettings) -> ShapeMask:
    if shape.guess is None or shape.opposite is None:
        return shape
    [shade] = [settings.usual_foreground] if settings.usual_foreground else resolve_shades([path], [shape.guess])
    return shape if shade == shape.guess.shade else shape.opposite


def find_shapes(image: StillImage, settings: ReadSettings) -> dict[int | None, ShapeMask]:
    """The image's shapes by object ID. The only key is None, unless the settings say `object=each`."""
    if settings.object == "each":
        return find_each_object(image, settings)
    if isinstance(settings.object, int):
        return {None: find_one_object(image, settings.object)}
    shape = find_shape(image, settings)
    if settings.object == "auto" and settings.threshold is None and shows_several_objects(image, shape):
        raise InputError(
            f"{image.path} is a label image of several objects; say folder:object=each to make each of them a shape, "
            "object=ID to choose one, or object=all to merge them"
        )
    return {None: shape}


def shows_several_objects(image: StillImage, shape: ShapeMask) -> bool:
    if image.lossy or image.pixels.dtype == bool:
        return False
    if label_images.is_mots(image.pixels):
        return len(label_images.list_object_ids(image.pixels)) > 1
    return label_images.shows_separate_bodies(image.pixels, shape.cropped.mask)


def find_one_object(image: StillImage, object_id: int) -> ShapeMask:
    label_images.require_lossless(image.path, lossy=image.lossy)
    ids = image.object_ids
    mask = ids == object_id
    if not mask.any():
        raise label_images.missing_object_error(image.path, object_id, label_images.list_object_ids(ids))
    return ShapeMask(CroppedMask(mask), f"object {object_id} of a label image")


def find_each_object(image: StillImage, settings: ReadSettings) -> dict[int | None, ShapeMask]:
    """Each object of a label image, or each connected piece of a binary image."""
    if not settings.states_mask_values and holds_object_ids(image):
        objects = label_images.crop_objects(image.object_ids)
        return {object_id: ShapeMask(cropped, "each object of a label image") for object_id, cropped in objects}
    shape = resolve_lone_guess(image.path, find_shape(image, replace(settings, clean=False)), settings)
    _, pieces = cv2.connectedComponents(shape.cropped.mask.view(np.uint8))
    return {
        piece: ShapeMask(cropped, f"each connected piece of {shape.rule}")
        for piece, cropped in label_images.crop_objects(np.pad(pieces, 1), padding=1)
        if not settings.clean or np.count_nonzero(cropped.mask) >= MIN_PIECE_PIXELS
    }


def holds_object_ids(image: StillImage) -> bool:
    """Whether this is a label image, and not a binary mask, a soft-edged mask or a map of probabilities."""
    ids = image.object_ids
    if image.lossy or ids.dtype == bool or (ids.dtype.kind == "f" and not np.array_equal(ids, ids.round())):
        return False
    object_ids = label_images.list_object_ids(ids)
    # The value 1 is an ID in the formats that label images are saved in, and else it means true.
    is_label_format = ids.dtype == np.uint16 or (
        image.palette_indices is not None and thresholding.has_colour(image.pixels[np.newaxis])
    )
    is_binary = object_ids in ([], [0], [255], [65535]) or (object_ids == [1] and not is_label_format)
    return not is_binary and label_images.is_label_image(ids)


def find_shape(image: StillImage, settings: ReadSettings) -> ShapeMask:
    """The one shape of an image. A boolean array is already a mask, so it is neither inverted nor cleaned."""
    pixels, foreground = image.pixels, settings.foreground
    if pixels.dtype == bool:
        return ShapeMask(CroppedMask(~pixels if foreground == "dark" else pixels), "a boolean array, as it is")
    if settings.threshold is None and label_images.is_mots(pixels):
        return ShapeMask(CroppedMask(label_images.mots_objects(pixels)), label_images.MOTS_RULE)
    if foreground == "alpha" and not thresholding.has_alpha(pixels):
        raise InputError(f"{image.path} has no alpha channel, so foreground=alpha cannot be used")

    mask, rule = separate_from_background(image, settings)
    if rule.alpha_use == "mask":
        # A transparent shape on an opaque ground is rare, so it needs a border that is opaque all round.
        opaque = thresholding.opaque_pixels(pixels)
        if foreground == "auto" and may_be_round_picture(thresholding.to_grey(pixels), opaque):
            raise InputError(
                f"{image.path} has a figure drawn on its opaque part, and either could be the shape. Say "
                "folder:foreground=light or folder:foreground=dark for the figure, or folder:foreground=alpha for "
                "the whole opaque part"
            )
        if (
            settings.threshold is None
            and thresholding.true_fraction(thresholding.border_pixels(opaque[np.newaxis])) < 1
        ):
            mask = opaque
        return clean_shape(mask, rule.description, settings)
    grey = thresholding.select_channels(pixels[np.newaxis], rule.alpha_use, 1)[0, ..., 0]
    shade = thresholding.silhouette_shade(grey, mask)
    if shade is None:
        fills_image = foreground == ("light" if grey.min() == 1 or grey.min() > 127 else "dark") and not np.ptp(grey)
        return ShapeMask(CroppedMask(~mask if fills_image else mask), "an image of one shade")

    if settings.clean and (picture := find_picture_in_coloured_margin(grey, mask)) is not None:
        without_margin = replace(image, pixels=margins.paint_over_margin(pixels, picture))
        return replace(find_shape(without_margin, settings), cleaned=True)
    masks_by_shade = {shade: mask, OPPOSITE[shade]: ~mask}

    def shape_of(shade: Shade) -> ShapeMask:
        description = f"{shade} on {OPPOSITE[shade]}"
        if settings.threshold is not None:
            description += f", cut at {settings.threshold:g}"
        return clean_shape(masks_by_shade[shade], description, settings)

    if foreground in ("light", "dark"):
        return shape_of(foreground)
    guess = guess_shade(masks_by_shade, look_for_margin=settings.clean)
    holds_labels_or_scores = grey.min() < 0 or grey.max() < thresholding.NOISE_LEVEL
    if not guess.is_certain and holds_labels_or_scores:
        return shape_of("light")
    opposite = None if guess.is_certain else shape_of(OPPOSITE[guess.shade])
    return replace(shape_of(guess.shade), guess=guess, opposite=opposite)


def may_be_round_picture(grey: Array, opaque: Masks) -> bool:
    """Whether the opaque part is convex and holds a figure, and is not just a shape with a line drawn around it."""
    if not opaque.any() or not outlines.is_convex(opaque) or not margins.holds_drawing(grey, opaque):
        return False
    difference = abs(grey.astype(np.float32) - np.median(grey[margins.rim_of(opaque)])) * margins.shrink(opaque, 1)
    return bool(np.count_nonzero(difference > difference.max() / 2) < MAX_FIGURE_FRACTION * np.count_nonzero(opaque))


def separate_from_background(image: StillImage, settings: ReadSettings) -> tuple[Masks, thresholding.MaskRule]:
    """What differs from the usual value on the image's border, by the same rules as for the frames of a clip."""

    def choose_rule(pixels: Array) -> thresholding.MaskRule:
        return thresholding.choose_mask_rule(
            [np.ascontiguousarray(pixels)],
            lossy=image.lossy,
            foreground=settings.foreground,
            threshold=settings.threshold,
        )

    step = 1 + int((image.size[0] * image.size[1] / MAX_SAMPLED_PIXELS) ** 0.5)
    rule = choose_rule(image.pixels[::step, ::step])
    if rule.is_footage:
        raise InputError(
            f"{image.path} looks like a photograph, and not like a mask; segment it, or say folder:foreground=light "
            "or dark to cut it halfway between its darkest and lightest grey, or give folder:threshold"
        )
    return rule.to_masks(image.pixels[np.newaxis])[0], rule


def find_picture_in_coloured_margin(grey: Array, mask: Masks) -> Masks | None:
    """A picture whose shape and background both differ from the margin around it, as in a saved plot."""
    for rectangle in margins.find_rectangles(mask):
        if not margins.is_large(rectangle) and thresholding.true_fraction(rectangle[mask]) < 0.9:
            continue  # A small rectangle is a picture only if little else is in the image.
        is_solid = thresholding.true_fraction(mask[rectangle]) > 0.99
        if is_solid and margins.holds_drawing(grey, picture := margins.shrink(rectangle, 2)):
            return picture
    return None


def clean_shape(mask: Masks, rule: str, settings: ReadSettings) -> ShapeMask:
    """The mask without any margin, frame or stray marks."""
    if not settings.clean:
        return ShapeMask(CroppedMask(mask), rule)
    panel = margins.find_innermost_panel(mask) or margins.find_panel_touched_by_shape(mask)
    cleaned = mask & panel.region if panel else mask
    if frame := margins.find_frame_touched_by_shape(cleaned):
        cleaned = frame.shape
    cleaned = margins.remove_stray_marks(cleaned)
    return ShapeMask(CroppedMask(cleaned), rule, cleaned=not np.array_equal(cleaned, mask))


def guess_shade(masks_by_shade: dict[Shade, Masks], *, look_for_margin: bool) -> ShadeGuess:
    """Whether the shape is the light or the dark part of an image, and how good the evidence is."""
    light_share = thresholding.true_fraction(thresholding.border_pixels(masks_by_shade["light"][np.newaxis]))
    outer: Shade = "light" if light_share > 1 / 2 else "dark"
    inner = OPPOSITE[outer]
    outer_share = max(light_share, 1 - light_share)
    if look_for_margin and (frame := margins.find_frame_touched_by_shape(masks_by_shade[inner])):
        return ShadeGuess(inner, Evidence.CLEAR_BORDER if frame.is_certain else Evidence.JOINED_TO_FRAME)
    if look_for_margin and (outer_panel := margins.find_innermost_panel(masks_by_shade[outer])):
        inner_panel = margins.find_innermost_panel(masks_by_shade[inner])
        is_innermost = inner_panel is None or outer_panel.area < inner_panel.area
        if is_innermost and outer_panel.shape_area >= MIN_MARGIN_SHAPE_FRACTION * outer_panel.area:
            if margins.is_large(outer_panel.region):
                return ShadeGuess(outer, Evidence.MARGIN)
            if not outlines.has_only_plain_pieces(masks_by_shade[outer] & outer_panel.region):
                return ShadeGuess(outer, Evidence.SMALL_PICTURE)
    if outer_share == 1:
        if look_for_margin and (panel := margins.find_panel_touched_by_shape(masks_by_shade[outer])):
            if margins.is_large(panel.region) and margins.has_four_corner_pieces(masks_by_shade[inner]):
                return ShadeGuess(outer, Evidence.MARGIN)
            if outlines.has_shape_on_edge(masks_by_shade[outer][box(panel.region)]):
                return ShadeGuess(inner, Evidence.JOINED_TO_FRAME)
        return ShadeGuess(inner, Evidence.CLEAR_BORDER)
    if look_for_margin and margins.find_innermost_panel(masks_by_shade[inner]):
        return ShadeGuess(inner, Evidence.CLEAR_BORDER)

    inner_edges = count_edges_reached(masks_by_shade[inner])
    if inner_edges == 4:
        return ShadeGuess(inner, Evidence.TIGHT_CROP)
    if not margins.corner_pixels(masks_by_shade[outer]).any() and count_edges_reached(masks_by_shade[outer]) == 4:
        return ShadeGuess(outer, Evidence.TIGHT_CROP)
    if inner_edges == 0 and outer_share >= 0.97:  # Only stray marks touch the border.
        return ShadeGuess(inner, Evidence.CLEAR_BORDER)
    if outer_share < 0.8:
        return ShadeGuess(inner, Evidence.NONE)
    if outlines.has_deep_notch(masks_by_shade[inner]):
        return ShadeGuess(inner, Evidence.DEEP_NOTCH)
    return ShadeGuess(inner, Evidence.MOST_OF_BORDER)


def count_edges_reached(mask: Masks) -> int:
    """How many of the image's four edges the mask's largest connected piece touches."""
    statistics = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    left, top, width, height, _ = statistics[statistics[:, cv2.CC_STAT_AREA].argmax()].tolist()
    return sum([left == 0, top == 0, left + width == mask.shape[1], top + height == mask.shape[0]])


def resolve_shades(image_names: Sequence[str], guesses: Sequence[ShadeGuess]) -> list[Shade]:
    """Each image's shade. Those that are certain decide for the others, and what stays in doubt is refused."""
    certain = Counter(guess.shade for guess in guesses if guess.is_certain)
    tight = Counter(guess.shade for guess in guesses if guess.evidence is Evidence.TIGHT_CROP)
    in_margins = Counter(guess.shade for guess in guesses if guess.evidence is Evidence.MARGIN)
    usual_shade = None
    for shade, count in certain.items():
        if count >= 0.9 * certain.total() and (count >= len(guesses) / 2 or tight[shade]):
            usual_shade = shade

    shades, problems = [], {}
    for name, guess in zip(image_names, guesses, strict=True):
        opposite = OPPOSITE[guess.shade]
        is_surrounded = guess.evidence in (Evidence.CLEAR_BORDER, Evidence.JOINED_TO_FRAME)
        if guess.evidence is Evidence.CLEAR_BORDER and tight[opposite] >= certain[guess.shade]:
            problems[name] = "the other images are cropped tightly, so what the border surrounds may be a hole"
        elif is_surrounded and in_margins[opposite] > certain[guess.shade]:
            problems[name] = "the other images have a margin or frame, so the border may be a margin here too"
        elif guess.evidence in (Evidence.MARGIN, Evidence.SMALL_PICTURE) and usual_shade == opposite:
            problems[name] = "a rectangle may be the shape, or a background inside a margin or frame"
        elif guess.evidence in AMBIGUITIES and usual_shade is None:
            problems[name] = AMBIGUITIES[guess.evidence]
        shades.append(guess.shade if guess.is_certain else usual_shade or guess.shade)
    if problems:
        raise InputError(
            f"cannot tell whether the shape is the light or the dark part of {abbreviated_list(list(problems))}: "
            f"{next(iter(problems.values()))}. Say folder:foreground=light or folder:foreground=dark; "
            "from Python, a boolean array that is true on the shape also says it"
        )
    return shades


def read_benchmark_mask(file: File, foreground: Shade) -> Masks:
    """The `(H, W)` mask of a published benchmark's image. Nothing is guessed or cleaned, so scores stay comparable."""
    pixels = open_still_image(file, ReadSettings("shape")).pixels
    if thresholding.choose_alpha_use([pixels], foreground) == "mask":
        return thresholding.opaque_pixels(pixels)
    grey = thresholding.to_grey(pixels)
    light = thresholding.above_half(grey, float(grey.min()) + float(grey.max()))
    return light if foreground == "light" else ~light
