"""Features from a frozen image network of the timm library, such as ResNet-18 or DINOv2."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Defaults, InputError, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.step_pictures import evenly_spaced_frames

SILHOUETTE_FRACTION = 7 / 8
"""The silhouette's longer side, as a fraction of the side of the network's input."""
LOADING_LOCK = threading.Lock()
"""Worker threads share one network, which only the first of them loads."""


def pretrained(
    masks: Sequence[Masks],
    *,
    model: str = "resnet18.a1_in1k",
    weights: Path | None = None,
    size: Annotated[int, Meta(ge=32, le=1024)] = 224,
    frames: Annotated[int, Meta(ge=0)] = 8,
) -> Array:
    """The pooled features of a frozen image network from timm, on a GPU if there is one.

    model: the network's name in timm, such as vit_small_patch14_dinov2.lvd142m
    weights: a file of weights, or a folder that holds model.safetensors; by default they come from Hugging Face
    size: the side of the network's input, in pixels
    frames: how many evenly spaced frames of each clip are described; 0 means all
    """
    weights_file = None if weights is None else find_weights_file(weights)
    modified_time_ns = None if weights_file is None else weights_file.stat().st_mtime_ns
    with LOADING_LOCK:
        network = load_backbone(model, size, weights_file, modified_time_ns)
    import torch

    device = next(network.parameters()).device
    mean, deviation = (torch.tensor(network.pretrained_cfg[key], device=device) for key in ("mean", "std"))
    images = torch.from_numpy(np.stack([square_image(mask, size) for mask in masks])).to(device)
    with torch.inference_mode():
        features = network((images[:, None] - mean[:, None, None]) / deviation[:, None, None])
    return np.asarray(features.cpu().numpy())


def find_weights_file(weights: Path) -> Path:
    """Return the file of weights that the user named, or the one in the folder that they named."""
    weights_file = weights / "model.safetensors" if weights.is_dir() else weights
    if not weights_file.is_file():
        raise InputError(f"{weights} holds no model.safetensors; give weights= the file of weights itself")
    return weights_file


@functools.lru_cache(maxsize=2)
def load_backbone(model: str, size: int, weights_file: Path | None, modified_time_ns: int | None) -> Any:
    """Return the network without its classification layer, ready for inference on the best device.

    `modified_time_ns` is only part of the cache's key, so that a file that has been overwritten is read again.
    """
    try:
        import timm
        import torch
    except ModuleNotFoundError as error:
        raise InputError(
            f'pretrained needs {error.name}; in your clone of benchbox, run: pip install -e ".[learn]"'
        ) from None
    if not timm.is_model(model):
        raise InputError(f"timm has no model named {model!r}; timm.list_pretrained() gives the names")

    overrides: dict[str, Any] = {"input_size": (3, size, size)}
    if weights_file is not None:
        overrides["file"] = str(weights_file)
    try:
        network = timm.create_model(model, pretrained=True, num_classes=0, pretrained_cfg_overlay=overrides)
    except (OSError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the weights of {model} from {weights_file or 'Hugging Face'}: {cause} "
            "Check the model's name. To work offline, download its weights and give their folder as weights=FOLDER."
        ) from None
    return network.eval().to(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def square_image(mask: Masks, size: int) -> Array:
    """The silhouette in white, in the middle of a black square image, with its proportions kept."""
    silhouette = mask[benchbox.box(mask[None])].astype(np.float32)
    scale = SILHOUETTE_FRACTION * size / max(silhouette.shape)
    height, width = (max(1, round(side * scale)) for side in silhouette.shape)
    top, left = (size - height) // 2, (size - width) // 2
    image = np.zeros((size, size), np.float32)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    image[top : top + height, left : left + width] = cv2.resize(
        silhouette, (width, height), interpolation=interpolation
    )
    return image


def draw_steps(masks: Masks, *, size: int, **_: Any) -> list[Picture]:
    inputs = {f"frame {frame}": square_image(masks[frame], size) for frame in evenly_spaced_frames(len(masks))}
    return [Picture("The network's input", inputs)]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    cosine = "nn:metric=cosine"
    return [
        benchbox.Descriptor.per_frame(
            "pretrained",
            pretrained,
            batch_size=16,
            max_frames=lambda *, frames, **_: frames,
            action=Defaults(filters=["face-right"], classifier=cosine),
            gait=Defaults(filters=["face-right"], windows="clip", transforms=["pool"], classifier=cosine),
            shape=Defaults(classifier=cosine),
            cache=True,
            nogil=True,
            steps=draw_steps,
            outside_data=True,
            libraries=["timm", "torch"],
            reference=references.WIGHTMAN_2019,
        )
    ]
