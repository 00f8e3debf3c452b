from pathlib import Path

import numpy as np
import pytest

import benchbox
from benchbox_plugins.descriptors.pretrained import pretrained, square_image

MODEL = "resnet18.a1_in1k"


def rectangle(height, width):
    return np.pad(np.ones((height, width), bool), [(3, 9), (5, 2)])


@pytest.fixture
def timm(library):
    library("timm")
    import timm

    return timm


def test_the_silhouette_is_centred_and_keeps_its_proportions():
    expected = np.zeros((64, 64))
    expected[4:60, 18:46] = 1
    np.testing.assert_allclose(square_image(rectangle(20, 10), 64), expected, atol=1e-6)
    np.testing.assert_allclose(square_image(rectangle(200, 100), 64), expected, atol=1e-6)


@pytest.mark.slow
def test_features_are_those_of_timm_whatever_else_is_in_the_batch(timm):
    import torch
    from torchvision.transforms.functional import normalize

    mask = rectangle(30, 12)
    network = timm.create_model(MODEL, pretrained=True).eval()
    image = torch.from_numpy(square_image(mask, 64)).expand(1, 3, 64, 64)
    with torch.no_grad():
        maps = network.forward_features(
            normalize(image, timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
        )
    features = pretrained([rectangle(5, 40), mask], size=64)
    np.testing.assert_allclose(features[1], maps.mean(dim=(0, 2, 3)), atol=1e-4)


@pytest.mark.slow
def test_weights_from_a_folder_give_the_same_features(timm):
    from huggingface_hub import hf_hub_download

    folder = Path(hf_hub_download(f"timm/{MODEL}", "model.safetensors")).parent
    masks = [rectangle(30, 12)]
    np.testing.assert_array_equal(pretrained(masks, weights=folder, size=64), pretrained(masks, size=64))


@pytest.mark.slow
def test_a_file_of_weights_that_is_overwritten_is_read_again(timm, tmp_path):
    import torch

    masks, features = [rectangle(30, 12)], []
    for seed in (0, 1):
        torch.manual_seed(seed)
        torch.save(timm.create_model(MODEL).state_dict(), tmp_path / "weights.pth")
        features.append(pretrained(masks, weights=tmp_path / "weights.pth", size=32))
    assert not np.allclose(*features)


@pytest.mark.slow
def test_an_unknown_model_and_a_folder_without_weights_are_refused(timm, tmp_path):
    with pytest.raises(benchbox.InputError, match="no model named 'resnet-18'"):
        pretrained([rectangle(9, 9)], model="resnet-18")
    with pytest.raises(benchbox.InputError, match=r"holds no model\.safetensors"):
        pretrained([rectangle(9, 9)], weights=tmp_path)


@pytest.mark.slow
def test_a_result_records_the_model_its_library_and_the_outside_data(timm, boxes):
    [result] = benchbox.run("pretrained:size=32:frames=2", dataset=boxes())
    assert result.descriptor.params["model"] == MODEL
    assert result.versions["timm"] == timm.__version__
    assert result.outside_data
