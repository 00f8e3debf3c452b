import cv2
import numpy as np
import pytest

from benchbox.datasets.formats import subtraction
from benchbox.datasets.formats.subtraction import Segmentation

WALL = np.full((120, 160, 3), 140, np.uint8)


def standing_person(x=80):
    mask = np.zeros((120, 160), np.uint8)
    cv2.circle(mask, (x, 22), 7, 1, -1)
    mask[28:62, x - 8 : x + 9] = 1
    for foot in (x - 16, x + 16):
        cv2.line(mask, (x, 62), (foot, 104), 1, 8)
    return mask.view(bool)


def segmented(frame, silhouettes="auto"):
    return subtraction.make_subtractor([WALL], Segmentation(silhouettes))(frame)


def painted(scene, mask, grey):
    return np.where(mask[..., None], np.uint8(grey), scene)


def test_a_shirt_close_to_the_walls_grey_is_kept(make):
    person = standing_person()
    frame = painted(WALL, person, 40)
    frame[30:60][person[30:60]] = 162
    assert make.overlap(segmented(frame), person) > 0.93
    assert not segmented(frame, "median")[:55].any()


def test_head_and_shoulders_are_joined_across_an_invisible_waist(make):
    person = standing_person()
    frame = painted(WALL, person, 40)
    frame[45:60] = 140
    assert make.overlap(segmented(frame), person) > 0.88


def test_a_long_shadow_on_the_ground_is_cut_off(make):
    person, ground = standing_person(), WALL.copy()
    cv2.line(ground, (96, 105), (0, 112), (50, 50, 50), 7)
    frame = painted(ground, person, 40)
    assert make.overlap(segmented(frame, "median"), person) < 0.7
    assert make.overlap(segmented(frame), person) > 0.88
    assert not segmented(ground).any()


def test_a_soft_shadow_on_a_wall_is_cut_off(make):
    y, x = np.mgrid[:120, :160]
    shaded = (WALL * (1 - 0.5 * np.exp(-(((x - 100) / 18) ** 2) - ((y - 55) / 35) ** 2))[..., None]).astype(np.uint8)
    person = standing_person()
    frame = painted(shaded, person, 20)
    assert make.overlap(segmented(frame, "median"), person) < 0.7
    assert make.overlap(segmented(frame), person) > 0.85
    assert not segmented(shaded).any()


@pytest.mark.parametrize("pose", ["sitting", "lying"])
def test_a_person_on_the_ground_is_not_a_shadow(make, pose):
    person = np.zeros((120, 160), bool)
    person[92:104, 40 : 100 if pose == "sitting" else 130] = True
    if pose == "sitting":
        person[50:104, 40:56] = True
    assert make.overlap(segmented(painted(WALL, person, 40)), person) > 0.95


def test_legs_alone_and_a_torso_that_comes_and_goes_are_partial_bodies():
    whole = np.array([standing_person(x) for x in range(30, 130, 4)])
    legs, flickering = whole.copy(), whole.copy()
    legs[:, :58] = flickering[::3, :58] = False
    assert [subtraction.shows_partial_body(masks) for masks in (whole, legs, flickering)] == [False, True, True]


@pytest.mark.slow
def test_real_walks_with_shadows_give_upright_whole_people(make, real_data):
    videos = sorted(real_data("kth-sample").glob("*.avi"))
    assert len(videos) == 4
    for video in videos:
        masks = make.read(video)
        assert not subtraction.are_fragments(masks) and not subtraction.shows_partial_body(masks)
        inside = np.flatnonzero(masks[:, :, 40:120].any(axis=(1, 2)) & ~masks[:, :, [0, -1]].any(axis=(1, 2)))
        _, _, width, height = np.median(subtraction.bounding_boxes(masks, inside), axis=0)
        assert len(inside) > 100 and height > 80 and width < 0.6 * height
    trousers = make.read(videos[1], silhouettes="median")
    assert subtraction.shows_partial_body(trousers)
