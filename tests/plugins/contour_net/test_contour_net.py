import random

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import benchbox
from benchbox_plugins.contour_net import inputs
from benchbox_plugins.contour_net.distortions import rasterise, synthetic_mask
from benchbox_plugins.contour_net.families import KINDS
from benchbox_plugins.contour_net.variation import ShapeSampler
from benchbox_plugins.descriptors.contour_net import SHIPPED_WEIGHTS, contour_net
from benchbox_plugins.descriptors.fourier import fourier

CIRCLE = np.exp(2j * np.pi * np.arange(inputs.POINTS) / inputs.POINTS)


@pytest.fixture(scope="module")
def synthetic_shapes():
    """Four families of each kind. Training draws 64-bit seeds, so it never saw these."""
    rng = random.Random(1)
    return [rasterise(kind(ShapeSampler.for_member(seed, rng))) for kind in KINDS for seed in range(4)]


def describe_all(images):
    return np.array([contour_net(np.pad(image, 2).astype(bool)) for image in images])


def rotated_and_scaled(image, degrees, scale):
    padded = np.pad(image * 255, 250)
    matrix = cv2.getRotationMatrix2D((padded.shape[1] / 2, padded.shape[0] / 2), degrees, scale)
    return cv2.warpAffine(padded, matrix, padded.shape[::-1]) > 127


@pytest.mark.parametrize(
    ("change", "least_median", "least"),
    [
        (lambda image: np.pad(image, [(31, 0), (0, 8)]), 0.9999, 0.99),
        (np.fliplr, 0.99, 0.95),
        (np.rot90, 0.99, 0.95),
        (lambda image: rotated_and_scaled(image, 37, 1), 0.97, 0.9),
        (lambda image: rotated_and_scaled(image, 0, 2.3), 0.97, 0.8),
        (lambda image: rotated_and_scaled(image, 0, 0.35), 0.9, 0.7),
    ],
    ids=["position", "mirroring", "quarter turn", "37 degrees", "enlarged", "reduced"],
)
def test_how_nearly_it_ignores(change, least_median, least, synthetic_shapes):
    """The bounds are cosine similarities. Those of different shapes have a median under 0.2."""
    similarities = describe_all(synthetic_shapes) @ describe_all(map(change, synthetic_shapes)).T
    assert np.median(similarities) < 0.2
    assert np.median(similarities.diagonal()) > least_median
    assert similarities.diagonal().min() > least


def test_it_finds_unseen_synthetic_families_better_than_fourier_descriptors():
    rng = random.Random(2)
    masks = [synthetic_mask(kind, seed, rng) for kind in KINDS for seed in range(8) for _ in range(2)]

    def nearest_neighbour_accuracy(descriptor):
        features = [descriptor(mask) for mask in masks]
        distances = cdist(features, features)
        np.fill_diagonal(distances, np.inf)
        return np.mean(distances.argmin(axis=1) == np.arange(len(masks)) ^ 1)

    assert nearest_neighbour_accuracy(contour_net) > max(0.8, nearest_neighbour_accuracy(fourier) + 0.2)


def test_the_features_of_a_circle_have_their_closed_form():
    [features] = inputs.anchor_features(5 + 3 * CIRCLE[None])
    angles = 2 * np.pi * inputs.LAGS / inputs.POINTS
    chords = (np.sin(angles) + 1j * (1 - np.cos(angles))) * np.sqrt(1 / angles**2 + 0.5)
    offsets = np.append(chords, 1j)  # The centre is one radius to the left of the tangent.
    expected = np.concatenate([offsets.real, offsets.imag, np.abs(offsets), [0]])
    np.testing.assert_allclose(features, np.broadcast_to(expected, features.shape), atol=1e-3)


def test_the_isotropic_view_of_an_ellipse_is_a_circle():
    ellipse = (3 * CIRCLE.real + 1j * CIRCLE.imag) * np.exp(0.7j) + 0.4
    isotropic = inputs.add_isotropic_view(np.stack([ellipse, ellipse]))[2]
    radii = np.abs(isotropic - isotropic.mean())
    np.testing.assert_allclose(radii, radii.mean(), rtol=1e-3)


def test_closing_fills_a_slit():
    disc = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 90, 1, cv2.FILLED)
    disc[97:103, :110] = 0
    original, closed = inputs.outline_and_closing(disc.view(bool))
    assert np.abs(original).min() < 0.2
    np.testing.assert_allclose(np.abs(closed), 1, atol=0.08)


@pytest.mark.parametrize("image", [[[1]], np.ones((1, 50)), np.eye(40), np.ones((2, 2))])
def test_degenerate_shapes_have_a_vector_of_unit_length(image):
    assert np.linalg.norm(describe_all([np.array(image)])) == pytest.approx(1)


def test_the_shipped_weights_are_small_and_other_files_are_refused(tmp_path):
    assert SHIPPED_WEIGHTS.stat().st_size < 2_000_000
    (tmp_path / "notes.onnx").write_text("not a network")
    with pytest.raises(benchbox.InputError, match=r"notes\.onnx is not an ONNX file"):
        contour_net(np.pad([[True]], 2), weights=tmp_path / "notes.onnx")


@pytest.mark.slow
def test_training_repeats_from_its_seed_and_opencv_runs_what_pytorch_trained(library, tmp_path, synthetic_shapes):
    library("torch")
    library("onnxscript")
    import torch

    from benchbox_plugins.contour_net import train

    first, second = (train.train_network(train.generate_families(128, seed=3), steps=3, seed=3) for _ in range(2))
    features = inputs.network_input(synthetic_shapes[0].view(bool))
    with torch.no_grad():
        expected, repeated = (network(torch.from_numpy(features)).numpy() for network in (first, second))
    np.testing.assert_array_equal(expected, repeated)

    train.export_onnx(first, tmp_path / "weights.onnx")
    exported = cv2.dnn.readNetFromONNX(str(tmp_path / "weights.onnx"))
    exported.setInput(features)
    np.testing.assert_allclose(exported.forward(), expected, atol=1e-4)
    assert b"site-packages" not in (tmp_path / "weights.onnx").read_bytes()


@pytest.mark.slow
def test_the_bulls_eye_on_mpeg7_reaches_its_target(real_data):
    real_data("mpeg7")
    [result] = benchbox.run("contour-net", dataset="mpeg7")
    assert result.scores.retrieval.bulls_eye > 0.904
