"""Height functions and shape context."""

from functools import partial

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from skimage import draw, measure

import benchbox
from benchbox_plugins.classifiers.elastic import Elastic
from benchbox_plugins.descriptors.height_functions import height_functions
from benchbox_plugins.descriptors.shape_context import hole_polygons, inner_paths, shape_context
from benchbox_plugins.geometry.contours import largest_outer_contour, sample_points_and_normals
from benchbox_plugins.geometry.point_features import unpack_point_features

pytestmark = pytest.mark.slow  # They compile kernels.

DESCRIPTORS = {"heights": height_functions, "context": shape_context, "inner": partial(shape_context, inner=True)}
each_descriptor = pytest.mark.parametrize("describe", DESCRIPTORS.values(), ids=DESCRIPTORS)

STAR = np.array([(5, 40), (30, 50), (50, 90), (60, 52), (120, 70), (80, 40), (112, 10), (40, 28)])
U = np.array([0, 3, 3 + 3j, 2 + 3j, 2 + 1j, 1 + 1j, 1 + 3j, 3j])
RADIUS = np.hypot(*np.indices((421, 421)) - 210)


def filled(corners, scale=2):
    return benchbox.crop(draw.polygon2mask((130 * scale, 130 * scale), np.array(corners) * scale))


def apart(describe, a, b, **options):
    return Elastic(**options).distances([describe(a)[None]], [describe(b)[None]]).item()


def test_a_disc_has_the_heights_of_a_circle():
    edges = np.linspace(0, 2 * np.pi, 21)
    middles = (edges[1:] + edges[:-1]) / 2
    weights = 1 / np.minimum(middles, 2 * np.pi - middles)
    actual = unpack_point_features(height_functions(RADIUS < 200)) * weights.sum() / weights
    assert np.abs(actual).max(axis=0) == pytest.approx(np.ones(20))
    assert actual[:, 5:15].min() > 0.9


def test_height_functions_agree_with_a_literal_version():
    points, normals = sample_points_and_normals(largest_outer_contour(filled(STAR)), 30, "farthest")
    means = np.zeros((30, 6))
    for i, group in np.ndindex(30, 6):
        others = [points[(i + step) % 30] - points[i] for step in range(5 * group, 5 * group + 6)]
        means[i, group] = np.trapezoid([v.real * normals[i].real + v.imag * normals[i].imag for v in others])
    weights = 1 / np.array([1, 3, 5, 5, 3, 1])
    expected = means / np.abs(means).max(axis=0) * weights / weights.sum()
    np.testing.assert_allclose(
        unpack_point_features(height_functions(filled(STAR), points=30, groups=6)), expected, atol=1e-6
    )


def test_shape_context_agrees_with_a_literal_version():
    points, normals = sample_points_and_normals(largest_outer_contour(filled(STAR)), 30, "farthest")
    mean, counts = np.abs(points - points[:, None]).mean(), np.zeros((30, 6, 3))
    for i, j in np.argwhere(~np.eye(30, dtype=bool)):
        chord = points[j] - points[i]
        from_sectors = np.angle(chord / -normals[i] / np.exp(2j * np.pi * (np.arange(6) + 0.5) / 6)) * 6 / (2 * np.pi)
        from_rings = (np.log2(abs(chord) / mean).clip(-3, 1) - [-3, -1, 1]) / 2
        counts[i] += np.outer((1 - np.abs(from_sectors)).clip(0), (1 - np.abs(from_rings)).clip(0))
    roots = np.sqrt(np.hstack([counts[:, :3], counts[:, 3:, ::-1]])).reshape(30, -1)
    actual = unpack_point_features(shape_context(filled(STAR), points=30, rings=3, sectors=6))
    np.testing.assert_allclose(actual, roots / roots.sum(axis=1, keepdims=True) / 2, atol=1e-6)


def test_the_path_between_the_tips_of_a_u_goes_round_its_bend():
    paths = inner_paths(U, [])
    assert paths[7, 2] == pytest.approx((2 * np.sqrt(5) + 1) * (1 - 2j) / np.sqrt(5))
    assert paths[6, 3] == pytest.approx(-5j)
    assert paths[0, 4] == pytest.approx(2 + 1j)


@pytest.mark.parametrize("turn", [0, 0.3, 2])
def test_points_in_line_along_a_u_do_not_bridge_its_gap(turn):
    dense = np.linspace(U, np.roll(U, -1), 4, endpoint=False).T.ravel() * np.exp(1j * turn)
    np.testing.assert_allclose(np.abs(inner_paths(dense, []))[::4, ::4], np.abs(inner_paths(U, [])), rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_inner_distances_agree_with_shortest_paths_between_corners_in_sight(seed):
    corners = np.random.default_rng(seed).uniform(1, 5, 20) * np.exp(2j * np.pi * np.arange(20) / 20)
    polygon, graph = corners.view(float).reshape(-1, 2), np.zeros((20, 20))
    for i, j in np.ndindex(20, 20):
        line = np.linspace(polygon[i], polygon[j], 2000)[1:-1]
        if (i - j) % 20 == 1 or measure.points_in_poly(line, polygon).all():
            graph[i, j] = abs(corners[i] - corners[j])
    np.testing.assert_allclose(np.abs(inner_paths(corners, [])), shortest_path(graph, directed=False), rtol=1e-5)


def test_paths_in_a_ring_follow_tangents_and_an_arc_of_its_hole():
    ring = (RADIUS <= 200.5) & (RADIUS >= 119.5)
    points, _ = sample_points_and_normals(largest_outer_contour(ring), 100, "farthest")
    angles = np.abs(np.angle((points - points.mean()) / (points - points.mean())[:, None]))
    arcs = angles - 2 * np.arccos(120 / 200)
    expected = np.where(arcs > 0, 2 * 160 + 120 * arcs, 400 * np.sin(angles / 2))
    np.testing.assert_allclose(np.abs(inner_paths(points, hole_polygons(ring, spacing=12))), expected, atol=2)


def test_only_the_inner_distance_sees_holes():
    disc, ring = RADIUS < 200, (RADIUS < 200) & (RADIUS > 150)
    np.testing.assert_array_equal(shape_context(ring), shape_context(disc))
    assert apart(DESCRIPTORS["inner"], ring, disc) > 5 * apart(DESCRIPTORS["inner"], disc, RADIUS < 190)


def test_the_inner_distance_forgives_a_bent_limb():
    straight = filled([(0, 0), (120, 0), (120, 10), (0, 10)])
    bent = filled([(0, 0), (65, 0), (65, 65), (55, 65), (55, 10), (0, 10)])
    assert apart(DESCRIPTORS["inner"], straight, bent) < apart(shape_context, straight, bent) / 2


@each_descriptor
def test_reversing_the_features_mirrors_the_shape(describe):
    mirrored = unpack_point_features(describe(filled(STAR)[:, ::-1]))
    np.testing.assert_allclose(mirrored[::-1, ::-1], unpack_point_features(describe(filled(STAR))), atol=1e-4)


@each_descriptor
@pytest.mark.parametrize(
    ("changed", "share"),
    [
        (np.pad(filled(STAR), [(9, 0), (4, 1)]), 0.001),
        (np.rot90(filled(STAR)), 0.001),
        (filled(STAR).T, 0.001),
        (filled((STAR - 60) @ [[0.8, 0.6], [-0.6, 0.8]] + [50, 62]), 0.25),
        (filled(STAR, 5), 0.25),
    ],
    ids=["moved", "quarter turn", "mirrored", "turned", "enlarged"],
)
def test_a_change_of_pose_is_a_small_share_of_a_change_of_shape(describe, changed, share):
    assert apart(describe, filled(STAR), changed) < share * apart(describe, filled(STAR), filled(STAR[1:-1]))


@each_descriptor
def test_the_matcher_finds_another_starting_point(describe):
    from_top, star = partial(describe, start="top"), filled(STAR)
    actual = apart(from_top, star, np.rot90(star))
    assert actual < apart(from_top, star, np.rot90(star), starts=1) / 3
    assert actual < apart(from_top, star, filled(STAR[1:-1])) / 2


@each_descriptor
@pytest.mark.parametrize("start", ["farthest", "top"])
@pytest.mark.parametrize(
    "mask",
    [
        [[1]],
        [[1, 1]],
        [[1]] * 30,
        np.eye(9),
        [[1, 0, 0, 1], [1, 0, 0, 0]],
        np.pad([[0]], 1, constant_values=1),
        np.random.default_rng(0).random((60, 60)) < 0.6,
    ],
)
def test_degenerate_shapes_give_bounded_features_and_finite_distances(describe, start, mask):
    mask = benchbox.crop(np.array(mask, bool))
    assert (np.abs(unpack_point_features(describe(mask, start=start))).sum(axis=1) < 1.001).all()
    assert 0 < apart(partial(describe, start=start), mask, filled(STAR)) < 1


@pytest.mark.parametrize("spec", ["height-functions:points=50:groups=7", "shape-context:inner=true"])
def test_the_checks_pass(spec):
    assert benchbox.check(spec)
