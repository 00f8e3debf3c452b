"""Train `contour-net` on synthetic shapes and export it to ONNX. No dataset is read.

python -m benchbox_plugins.contour_net.train --out weights.onnx --seed 0
"""

import random
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch.nn import functional

import benchbox
from benchbox import Array
from benchbox_plugins.contour_net import inputs
from benchbox_plugins.contour_net.distortions import augment, synthetic_mask
from benchbox_plugins.contour_net.families import KINDS
from benchbox_plugins.contour_net.network import ContourNetwork

MEMBERS = 4
"""The number of shapes drawn from each family."""
FAMILIES_PER_STEP = 128
VIEW_PROBABILITIES = (0.5, 0.25, 0.25)
TEMPERATURE = 0.07
LEARNING_RATE = 0.003


def generate_families(count: int, seed: int) -> Array:
    """The outlines and closings of synthetic shapes, as `(count, MEMBERS, 2, POINTS)`."""
    rng = random.Random(seed)
    contours = np.empty((count, MEMBERS, 2, inputs.POINTS), np.complex64)
    for family in benchbox.progress(range(count), count, "drawing shapes"):
        [kind] = rng.choices(list(KINDS), list(KINDS.values()))
        family_seed = rng.getrandbits(64)
        for member in range(MEMBERS):
            contours[family, member] = inputs.outline_and_closing(synthetic_mask(kind, family_seed, rng))
    return contours


def sample_batch(families: Array, rng: np.random.Generator) -> torch.Tensor:
    """Two members of each of some families, in the same view: first one of each family, then the other."""
    chosen = rng.choice(len(families), FAMILIES_PER_STEP, replace=False)
    first = rng.integers(MEMBERS, size=len(chosen))
    second = (first + rng.integers(1, MEMBERS, len(chosen))) % MEMBERS
    shapes = augment(np.concatenate([families[chosen, first], families[chosen, second]]), rng)
    views = np.tile(rng.choice(len(inputs.VIEW_NAMES), len(chosen), p=VIEW_PROBABILITIES), 2)
    contours = inputs.add_isotropic_view(shapes)[np.arange(len(shapes)), views]
    starts = rng.integers(inputs.POINTS, size=len(contours))
    return torch.from_numpy(inputs.anchor_features(inputs.resample(contours, starts)))


def contrastive_loss(embeddings: torch.Tensor) -> torch.Tensor:
    """InfoNCE: each shape must pick the other member of its family, by cosine similarity, out of the batch."""
    unit_vectors = functional.normalize(embeddings)
    logits = (unit_vectors @ unit_vectors.T / TEMPERATURE).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(embeddings)).roll(len(embeddings) // 2)
    return functional.cross_entropy(logits, partners)


def train_network(families: Array, steps: int, seed: int) -> ContourNetwork:
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), ContourNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in benchbox.progress(range(steps), steps, "training"):
        loss = contrastive_loss(network(sample_batch(families, rng)))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    return network.eval()


def export_onnx(network: ContourNetwork, path: Path) -> None:
    """Save the network for one shape at a time: its views and their mirror images."""
    import onnx

    example = torch.zeros(2 * len(inputs.VIEW_NAMES), len(inputs.ANCHORS), inputs.CHANNELS)
    program = torch.onnx.export(network, (example,), opset_version=18, verbose=False)
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # They hold stack traces, with the paths of the machine that trained it.
    onnx.save(model, path)


def main(
    out: Annotated[Path, typer.Option(help="The ONNX file to write. It must not exist yet.")],
    seed: Annotated[int, typer.Option(min=0, help="The seed of the shapes and of the training.")] = 0,
    families: Annotated[int, typer.Option(min=FAMILIES_PER_STEP, help="The number of families of shapes.")] = 40_000,
    steps: Annotated[int, typer.Option(min=20, help="The number of training steps.")] = 6_000,
) -> None:
    """Train contour-net on synthetic shapes, and save its weights."""
    if out.exists() or not out.parent.is_dir():
        raise typer.BadParameter(f"{out} must be a new file in an existing folder", param_hint="--out")
    torch.set_num_threads(1)  # Sums would otherwise depend on the number of cores, and so would the weights.
    export_onnx(train_network(generate_families(families, seed), steps, seed), out)


if __name__ == "__main__":
    typer.run(main)
