"""The checks on classifiers, transforms, filters and datasets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.components import Classifier, Filter, Loader, Transform
from benchbox.core.errors import PluginError
from benchbox.datasets.loading import load
from benchbox.evaluation.fitting import fit_chain, fit_classifier, through
from benchbox.extraction.describing import filtered
from benchbox.extraction.rows import write_rows
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import cache
from benchbox.tools.checking.shapes import degenerate, figure

LABELS = np.array(["a", "b", "c"] * 12)


def checks(choice: Choice[Any], registry: Registry, data: str | Path | None) -> dict[str, Callable[[], object]]:
    if isinstance(choice.component, Loader):
        return repeatable(lambda: load(choice, data, (), registry).info.fingerprint)
    if isinstance(choice.component, Filter):
        return {
            **repeatable(lambda: filtered(figure("walk"), [choice], "synthetic walk", [0])[0]),
            "degenerate shapes": lambda: [filtered(masks, [choice], name, [0]) for name, masks in degenerate()],
        }
    learn = classify if isinstance(choice.component, Classifier) else transform
    return repeatable(partial(learn, choice, 0)) | {"no state between splits": partial(forgets, partial(learn, choice))}


def repeatable(work: Callable[[], Any]) -> dict[str, Callable[[], object]]:
    def twice() -> None:
        if not np.array_equal(work(), work()):
            raise PluginError("the same input gave different output twice in a row")

    return {"runs": work, "deterministic": twice}


def forgets(learn: Callable[[int], Array]) -> None:
    before, _, after = learn(0), learn(1), learn(0)
    if not np.array_equal(before, after):
        raise PluginError("its output depends on what an earlier estimator was fitted on")


def samples(seed: int, *, sequences: bool) -> Array:
    """Windows of three overlapping classes: twelve each to learn from, and as many to ask about."""
    rng = np.random.default_rng(seed)
    centres = np.tile(rng.random((3, 1, 16)), (24, 1, 1))
    return np.asarray(centres + 2 * rng.random((72, 8 if sequences else 1, 16)))


def classify(choice: Choice[Classifier], seed: int) -> Array:
    with cache.scratch() as folder:
        rows = write_rows(folder, samples(seed, sequences=choice.component.sequences))
        return fit_classifier(choice, rows[:36], LABELS, 0)(rows[36:]).predicted


def transform(choice: Choice[Transform], seed: int) -> Array:
    with cache.scratch() as folder:
        rows = write_rows(folder, samples(seed, sequences=False))
        chain = fit_chain([choice], rows[:36], LABELS, sequences=False, seed=0, folder=folder)
        return np.asarray(through(chain, rows[36:], folder))
