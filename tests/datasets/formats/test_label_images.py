import cv2
import numpy as np
import pytest
from PIL import Image

from benchbox import InputError
from benchbox.datasets.formats import label_images
from benchbox.datasets.frames import masks_from_array
from benchbox.datasets.loading import load_dataset
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.still_images import read_shapes

DAVIS_COLOURS = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0], [128, 128, 0], [0, 0, 128]])
"""The start of the palette that DAVIS publishes."""


@pytest.fixture
def two_people(make):
    """Labels 1 and 2 walk towards each other, and overlap in the end."""
    walker = make.walker(frames=10)
    return np.where(walker[..., ::-1], 2, walker).astype(np.uint8)


def with_palette(labels, colours=DAVIS_COLOURS):
    image = Image.fromarray(labels)
    image.putpalette(colours.ravel().tolist())
    return image


STYLES = {
    "DAVIS palette": (with_palette, (1, 2)),
    "another palette": (lambda labels: with_palette(labels, np.uint8([[9, 9, 9], [200, 5, 5], [1, 1, 250]])), (1, 2)),
    "DAVIS colours": (lambda labels: DAVIS_COLOURS[labels], (1, 2)),
    "grey": (lambda labels: labels, (1, 2)),
    "bright grey": (lambda labels: labels * np.uint8(100), (100, 200)),
    "MOTS": (lambda labels: np.uint16([0, 2001, 2002])[labels], (2001, 2002)),
}


def write_frames(make, frames):
    return make.write({f"{index}.png": make.saved(frame) for index, frame in enumerate(frames)})


@pytest.mark.parametrize("style", STYLES)
def test_separate_bodies_are_refused_until_one_is_chosen(make, two_people, style):
    paint, (first, second) = STYLES[style]
    root = write_frames(make, map(paint, two_people))
    with pytest.raises(InputError, match=f"separate objects, with the IDs {first}, {second}; choose one"):
        make.read(root)
    assert np.array_equal(make.read(root, object=second), two_people == 2)
    assert np.array_equal(make.read(root, object="all"), two_people > 0)
    with pytest.raises(InputError, match=f"has no object 7; its objects are {first}, {second}"):
        make.read(root, object=7)


def test_a_person_who_passes_between_the_sampled_frames_is_noticed(make):
    labels = make.walker(frames=60, step=0).astype(np.uint8)
    labels[5:8, 10:40, 50:58] = 2
    with pytest.raises(InputError, match="separate objects"):
        masks_from_array(labels)


def test_parts_merge_though_a_hand_is_detached_or_the_body_is_cut_in_two(make):
    parts = make.walker(step=0) * np.uint8([1, 2]).repeat(24)[:, None]
    parts[:, 20:23, 19:22] = 3
    parts[:, 28:33] = 0
    assert np.array_equal(masks_from_array(parts), parts > 0)


def test_the_ignore_region_of_mots_is_background(make):
    person = make.walker()
    labels = person * np.uint16(2005)
    labels[:, :, :12][~person[:, :, :12]] = label_images.MOTS_IGNORE_REGION
    labels[0], person[0] = np.where(labels[0] == 2005, 0, labels[0]), False
    assert np.array_equal(make.read(write_frames(make, labels)), person)
    assert np.array_equal(masks_from_array(labels[1], ReadSettings("shape")), person[1:2])


def test_lossy_files_have_no_object_ids(make, two_people):
    root = make.write({f"{index}.jpg": make.saved(frame, "jpeg") for index, frame in enumerate(two_people)})
    with pytest.raises(InputError, match="compressed with loss"):
        make.read(root, object=1)


def test_each_object_is_a_shape_and_an_image_is_one_recording(make):
    cells = np.zeros((40, 60), np.uint16)
    cells[:10, :12], cells[:11, 12:20], cells[20:33, 30:41], cells[35:, 50:] = 1, 2, 700, 700
    root = make.write({"a/x.png": make.saved(cells), "a/y.png": make.saved(cells[:9])})
    with pytest.raises(InputError, match=r"x\.png is a label image of several objects.*object=each"):
        load_dataset("folder:task=shape", root)
    dataset = load_dataset("folder:task=shape:object=each", root)
    masks = {clip.name: stored()[0] for clip, stored in zip(dataset.clips, dataset.masks, strict=True)}
    assert sorted(masks) == ["a/x#1", "a/x#2", "a/x#700", "a/y#1", "a/y#2"]
    assert all(np.array_equal(masks[f"a/x#{label}"], cells == label) for label in (1, 2, 700))
    assert len({(clip.name[:3], clip.recording) for clip in dataset.clips}) == 2


def test_each_piece_of_a_binary_image_is_a_shape():
    image = np.full((40, 60), 255, np.uint8)
    image[5:15, 5:15] = image[20:35, 30:40] = image[2, 50] = 0
    masks = masks_from_array(image, ReadSettings("shape", object="each"))
    assert masks.sum(axis=(1, 2)).tolist() == [100, 150] and masks[1, 20:35, 30:40].all()


def test_a_palette_holds_object_ids_unless_it_is_a_soft_edge(make):
    pieces = np.zeros((40, 60), np.uint8)
    pieces[5:15, 5:15] = pieces[20:35, 30:40] = 1
    soft = Image.fromarray(cv2.GaussianBlur(255 * pieces, (0, 0), 1)).quantize(32)
    root = make.write({"occluded.png": make.saved(with_palette(pieces)), "soft.png": make.saved(soft)})
    each = ReadSettings("shape", object="each")
    [(object_id, mask)] = read_shapes(root / "occluded.png", each).items()
    assert object_id == 1 and np.array_equal(mask, pieces)
    first, second = read_shapes(root / "soft.png", each).values()
    assert make.overlap(first | second, pieces > 0) > 0.9


def test_the_void_outline_of_pascal_voc_is_no_object():
    labels = np.zeros((40, 60), np.uint8)
    labels[3:17, 3:17] = labels[18:37, 28:42] = label_images.VOID_LABEL
    labels[5:15, 5:15], labels[20:35, 30:40] = 1, 2
    assert np.array_equal(masks_from_array(labels, ReadSettings("shape", object="each")), [labels == 1, labels == 2])
