import base64
import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask

import benchbox
from benchbox import InputError
from benchbox.datasets import loading
from benchbox.datasets.annotations import coco
from benchbox.datasets.folder import guess_task

HEIGHT, WIDTH = 48, 64
TRIANGLE = [5, 5, 30, 8, 12, 40]
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


def load(path, parameters="", **options):
    return benchbox.load(f"folder:task=shape{parameters}", data=path, **options)


def labels(dataset):
    return dict(zip(dataset.clips["clip"], dataset.clips["label"], strict=True))


def notes(dataset):
    return " ".join(dataset.data.notes)


def random_polygons(count):
    """Polygons of any kind, some of which leave the image."""
    rng = np.random.default_rng(0)
    return [rng.uniform(-8, 8, 2) + rng.uniform(0, (WIDTH, HEIGHT), (rng.integers(4, 9), 2)) for _ in range(count)]


def coco_file(*objects, images=("a.jpg", "b.jpg"), size=(HEIGHT, WIDTH)):
    return json.dumps(
        {
            "images": [
                {"id": number, "file_name": name, "height": size[0], "width": size[1]}
                for number, name in enumerate(images, 1)
            ],
            "categories": [{"id": 1, "name": "leaf"}, {"id": 2, "name": "seed"}],
            "annotations": [
                {"id": number, "image_id": 1, "category_id": 1, "iscrowd": 0, "segmentation": [TRIANGLE]} | fields
                for number, fields in enumerate(objects)
            ],
        }
    )


def compressed_rle(mask):
    encoded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return encoded | {"counts": encoded["counts"].decode()}


def plain_rle(mask):
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    return {"size": mask.shape, "counts": np.diff([0, *changes, mask.size]).tolist()}


def test_coco_polygons_are_those_of_pycocotools(make):
    polygons = [polygon.ravel().tolist() for polygon in random_polygons(40)]
    segmentations = [polygons[index : index + 1 + index % 2] for index in range(len(polygons))]
    dataset = load(make.write({"a.json": coco_file(*({"segmentation": parts} for parts in segmentations))}))
    for number, parts in enumerate(segmentations):
        expected = coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(parts, HEIGHT, WIDTH)))
        assert np.array_equal(dataset.masks(f"a.jpg#{number}")[0], expected)


@pytest.mark.parametrize("encode", [compressed_rle, plain_rle])
def test_coco_run_lengths_give_their_masks_back(make, encode):
    rng = np.random.default_rng(0)
    masks = [rng.random((HEIGHT, WIDTH)) < density for density in (0.002, 0.05, 0.5, 0.999, 1)] + list(make.walker())
    dataset = load(make.write({"a.json": coco_file(*({"segmentation": encode(mask)} for mask in masks))}))
    assert all(np.array_equal(dataset.masks(f"a.jpg#{number}")[0], mask) for number, mask in enumerate(masks))


def test_objects_of_one_image_stay_on_one_side_of_a_split(make):
    images = "x_jpg.rf." + "0" * 32 + ".jpg", "x_jpg.rf." + "1" * 32 + ".jpg", "C:\\Users\\ann\\y.jpg"
    objects = [
        {"image_id": 1 + number % 3, "category_id": 1 + number // 3, "segmentation": [polygon.ravel().tolist()]}
        for number, polygon in enumerate(random_polygons(6))
    ]
    dataset = load(make.write({"a.json": coco_file(*objects, images=images)}))
    for protocol in ("leave-subject-out", "leave-clip-out"):
        probes = [set(dataset.clips["clip"][list(split.probe)]) for split in dataset.splits(protocol)]
        assert sorted(map(len, probes)) == [2, 4]
        assert {"y.jpg#2", "y.jpg#5"} in probes


def test_coco_boxes_points_and_empty_polygons_are_counted_and_left_out(make):
    others = [{"segmentation": []}, {"segmentation": None}, {"segmentation": [[]], "keypoints": [1, 2, 2]}]
    dataset = load(make.write({"a.json": coco_file({}, *others, {"segmentation": [[1, 1, 5, 5]]})}))
    assert labels(dataset) == {"a.jpg#0": "leaf"}
    assert "2 boxes, 1 points" in notes(dataset)
    assert "no pixel: 1 (a.jpg#4)" in notes(dataset)


@pytest.mark.parametrize(
    ("objects", "parameters", "count"),
    [
        ([{}, {"iscrowd": 1}], "", 1),
        ([{}, {"iscrowd": 1}], ":crowds=keep", 2),
        ([{"iscrowd": 1}, {"iscrowd": True}], "", 2),
        ([{}, {"iscrowd": 1, "attributes": {"occluded": False}}], "", 2),
        ([{}, {"iscrowd": 1, "attributes": {"occluded": False}}], ":crowds=skip", 1),
    ],
)
def test_crowds_are_left_out_unless_the_tool_marks_every_mask(make, objects, parameters, count):
    assert len(load(make.write({"a.json": coco_file(*objects)}), parameters).clips) == count


def test_a_small_object_of_a_huge_image_is_stored_alone(make):
    dataset = load(make.write({"a.json": coco_file({}, size=(40_000, 60_000)), "b.json": coco_file({})}))
    small, usual = dataset.masks("a.json/a.jpg#0"), dataset.masks("b.json/a.jpg#0")
    assert small.size < usual.size
    assert small.sum() == usual.sum()


def test_only_selected_objects_are_drawn_and_too_many_are_refused_first(make, monkeypatch):
    root = make.write({"a.json": coco_file({}, {"category_id": 2, "segmentation": "damaged"})})
    monkeypatch.setattr(loading, "MAX_SHAPES", 1)
    with pytest.raises(InputError, match="2 shapes, which is over the limit of 1"):
        load(root)
    assert len(load(root, where="label=leaf").clips) == 1


def test_results_and_segment_anything_files_are_coco_too(make):
    rle = compressed_rle(make.walker()[0])
    root = make.write(
        {
            "results.json": json.dumps([{"image_id": 7, "category_id": 3, "segmentation": rle, "score": 0.9}]),
            "sam.json": json.dumps({"image": {"file_name": "s.jpg"}, "annotations": [{"id": 4, "segmentation": rle}]}),
        }
    )
    assert labels(load(root / "results.json")) == {"7#1": "3"}
    assert labels(load(root / "sam.json")) == {"s.jpg#4": ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (coco_file({})[:-9], "cut off"),
        (coco_file({"image_id": 9}), "image_id 9"),
        (coco_file({"category_id": 9}), "category_id 9"),
        (coco_file({"segmentation": []}), "only 1 boxes"),
        (coco_file({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}), "a.jpg#0.*even length"),
        (coco_file({"segmentation": [[0, 0, 1e12, 0, 5, 5]]}), "beyond the limit"),
        (coco_file({"segmentation": {"size": [9, 9], "counts": [5, 5]}}), "do not add up"),
        (coco_file({"segmentation": {"size": [9, 9], "counts": "\u00e9~"}}), "RLE is damaged"),
        (coco_file({"segmentation": {"size": [10**6] * 2, "counts": [0, 10**12]}}), "too large"),
        ('{"_via_img_metadata": {}}', r"a format that benchbox does not read \(\.json\)"),
    ],
)
def test_bad_coco_files_are_named(make, content, message):
    with pytest.raises(InputError, match=rf"a\.json.*{message}"):
        load(make.write({"a.json": content}) / "a.json")


def test_long_runs_are_decompressed():
    runs = [0, 3, 2**30, 1, 7, 2**20]
    text = coco_mask.frPyObjects({"size": [1, sum(runs)], "counts": runs}, 1, sum(runs))["counts"].decode()
    assert coco.decompress_runs(text).tolist() == runs


def yolo_line(class_number, polygon):
    return " ".join(map(str, [class_number, *(np.clip(polygon / (WIDTH, HEIGHT), 0, 1)).ravel()]))


@pytest.fixture
def yolo_files(make):
    lines = [yolo_line(number % 2, polygon) for number, polygon in enumerate(random_polygons(10))]
    return {
        "data.yaml": b"train: ../train/images\nval: ../valid/images\nnames: [no, '007']\ndownload: exit 1",
        "train/images/a.jpg": make.saved(np.zeros((HEIGHT, WIDTH), np.uint8), "jpeg"),
        "train/labels/a.txt": "\n".join([*lines, "", "1 0.5 0.5 0.1 0.1"]).encode(),
        "train/labels/empty.txt": b"",
        "unlisted/labels/a.txt": lines[0].encode(),
    }


@pytest.mark.parametrize("place", ["a", "a/data.yaml", "a.zip", "a.tgz"])
def test_yolo_polygons_are_filled_as_ultralytics_does(make, yolo_files, place):
    packed = {"a.zip": make.zipped(yolo_files), "a.tgz": make.tarred(yolo_files)}
    dataset = load(make.write({f"a/{name}": content for name, content in yolo_files.items()} | packed) / place)
    assert list(labels(dataset).values()) == ["007"] * 5 + ["no"] * 5
    assert "1 boxes" in notes(dataset)
    for number, line in enumerate(yolo_files["train/labels/a.txt"].splitlines()[:10], 1):
        points = np.array(line.split()[1:], np.float32).reshape(-1, 2) * np.float32([WIDTH, HEIGHT])
        expected = cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [points.astype(np.int32)], 1)
        assert np.array_equal(dataset.masks(f"train/images/a.jpg#{number}")[0], expected)


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff"])
def test_yolo_coordinates_refer_to_the_upright_image(make, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    image = make.saved(np.zeros((WIDTH, HEIGHT), np.uint8), kind, exif=exif)
    dataset = load(make.write({f"a.{kind}": image, "a.txt": "0 .1 .1 .9 .1 .5 .9 0.87", "classes.txt": "leaf\n"}))
    assert labels(dataset) == {f"a.{kind}#1": "leaf"}
    assert dataset.masks(f"a.{kind}#1").shape == (1, HEIGHT, WIDTH)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train/labels/b.txt": "0 .1 .1 .9 .1 .5 .9"}, r"b\.txt has no image"),
        ({"train/labels/a.txt": "2 .1 .1 .9 .1 .5 .9"}, "line 1: the class 2 is not among"),
        ({"train/labels/a.txt": "0 1 1 90 1 50 90"}, "fractions from 0 to 1"),
        ({"data.yaml": "names: [a, b]\ntrain: train/images\nkpt_shape: [3, 2]"}, "only 11 points"),
        ({"data.yaml": "names: [a"}, "not valid YAML"),
    ],
)
def test_bad_yolo_files_are_named(make, yolo_files, changes, message):
    with pytest.raises(InputError, match=message):
        load(make.write(yolo_files | changes))


def labelme_file(*regions):
    shapes = [{"label": "leaf", "group_id": None, "shape_type": "polygon"} | region for region in regions]
    return json.dumps({"shapes": shapes, "imageData": None, "imageHeight": HEIGHT, "imageWidth": WIDTH})


def test_labelme_polygons_are_filled_as_labelme_does(make):
    polygons = random_polygons(30)
    dataset = load(make.write({"a.json": labelme_file(*({"points": polygon.tolist()} for polygon in polygons))}))
    for number, polygon in enumerate(polygons, 1):
        ImageDraw.Draw(expected := Image.new("L", (WIDTH, HEIGHT))).polygon(polygon.ravel().tolist(), 1, 1)
        assert np.array_equal(dataset.masks(f"a#{number}")[0], expected)


def test_labelme_groups_circles_and_masks_are_shapes_and_the_rest_is_counted(make):
    square = np.array([[2, 2], [6, 2], [6, 6], [2, 6]])
    embedded = np.eye(5, 7, dtype=np.uint8)
    content = labelme_file(
        {"points": square.tolist(), "group_id": 0},
        {"points": (square + 9).tolist(), "group_id": 0, "label": "seed"},
        {"points": (square + 20).tolist(), "group_id": 0},
        {"points": [[30, 24], [30, 4]], "shape_type": "circle"},
        {"points": [[10, 20], [16, 24]], "shape_type": "mask", "mask": base64.b64encode(make.saved(embedded)).decode()},
        {"points": [[1, 1], [9, 9]], "shape_type": "rectangle"},
        {"points": [[1, 1]], "shape_type": "point"},
        {"points": square.tolist(), "label": "__ignore__"},
    )
    dataset = load(make.write({"a.json": content, "a.jpg": b"the photograph is not read"}))
    assert labels(dataset) == {"a#1": "leaf", "a#2": "seed", "a#4": "leaf", "a#5": "leaf"}
    assert dataset.masks("a#1").sum() == 50
    assert dataset.masks("a#4").sum() == pytest.approx(np.pi * 20.5**2, rel=0.02)
    assert np.array_equal(dataset.masks("a#5")[0, 20:25, 10:17], embedded)
    assert "1 boxes, 1 points, 1 regions" in notes(dataset)


def test_two_formats_or_a_damaged_file_are_not_passed_over(make):
    root = make.write({"a.json": coco_file({}), "b.json": labelme_file({"points": [[1, 1], [9, 1], [5, 9]]})})
    with pytest.raises(InputError, match="format=coco or format=labelme"):
        load(root)
    assert labels(load(root, ":format=labelme")) == {"b#1": "leaf"}
    with pytest.raises(InputError, match=r"c\.json is not valid JSON"):
        load(make.write({"c.json": '{"shapes": ['}), ":format=labelme")


def test_annotations_are_not_taken_for_clips(make, yolo_files):
    root = make.write({"coco/a.json": coco_file({})} | {f"yolo/{name}": data for name, data in yolo_files.items()})
    for place in ("coco", "coco/a.json", "yolo", "yolo/data.yaml"):
        assert guess_task(root / place) == "shape"
        with pytest.raises(InputError, match="use folder:task=shape"):
            benchbox.load("folder", data=root / place)


@pytest.mark.parametrize(
    ("name", "place", "advice"),
    [("a.rar", "a.rar", "unpack"), ("a/b/1.nii.gz", ".", "TIFF"), ("1.xml", ".", "COCO"), ("a.xlsx", "a.xlsx", "CSV")],
)
def test_a_format_that_is_not_read_is_named(make, name, place, advice):
    with pytest.raises(InputError, match=f"{name} is in a format that benchbox does not read.*{advice}"):
        load(make.write({name: b"\0\1", "README.md": ""}) / place)
