"""Loading many synthetic COCO objects, beside a loop over pycocotools' `annToMask`."""

import json
import sys
import tempfile

import numpy as np
from measure import command, table

PYCOCOTOOLS = """
import sys
from pycocotools.coco import COCO
coco = COCO(sys.argv[1])
for annotation in coco.anns.values():
    coco.annToMask(annotation)
"""
BENCHBOX = "import sys, benchbox; benchbox.load('folder:task=shape', data=sys.argv[1])"


def write_synthetic_coco(path, object_count):
    """Polygons of 24 corners and 20 to 200 pixels across, seven in each image of 640 x 480, much as in COCO."""
    rng = np.random.default_rng(0)
    directions = np.exp(1j * np.linspace(0, 2 * np.pi, 24, endpoint=False))
    annotations = []
    for number in range(object_count):
        centre = rng.uniform(100, 540) + 1j * rng.uniform(100, 380)
        corners = centre + 10 ** rng.uniform(1, 2) * rng.uniform(0.7, 1, 24) * directions
        polygon = corners.view(float).round(2).tolist()
        annotations.append(
            {"id": number, "image_id": number // 7, "category_id": number % 80, "segmentation": [polygon]}
        )
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(object_count // 7 + 1)]
    categories = [{"id": number, "name": f"class {number}"} for number in range(80)]
    with open(path, "w") as file:  # noqa: PTH123
        json.dump({"images": images, "annotations": annotations, "categories": categories}, file)


def rows():
    for object_count in (10_000, 100_000):
        write_synthetic_coco("coco.json", object_count)
        with tempfile.TemporaryDirectory() as cache:
            first, later = (command(sys.executable, "-c", BENCHBOX, "coco.json", BENCHBOX_CACHE=cache) for _ in "12")
        yield f"{object_count:,}", first, later, command(sys.executable, "-c", PYCOCOTOOLS, "coco.json")


def main():
    table("COCO objects", ["synthetic objects", "first load", "later", "pycocotools"], rows())
