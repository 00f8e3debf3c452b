"""`benchbox.predict`: learn from a dataset, then label a clip over time."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks, crop
from benchbox.core.errors import PluginError
from benchbox.core.grouping import listed
from benchbox.datasets.loading import Data, load
from benchbox.evaluation.fitting import fit_chain, fit_classifier, through
from benchbox.experiments.outcome import SYNTHETIC
from benchbox.experiments.planning import Experiment, Method, only_method
from benchbox.experiments.running import Bench, bench, check_fit
from benchbox.extraction.describing import Described, Recipe, describe_masks
from benchbox.extraction.extractor import Extractor
from benchbox.extraction.feature_table import joined_steps
from benchbox.extraction.rows import write_rows
from benchbox.extraction.windows import CLIP
from benchbox.registry.discovery import registry_of
from benchbox.registry.spec import Choice
from benchbox.tools.predicting.timeline import Piece, Segment, assemble, cut, timeline

BATCH = 96
"""Windows described and classified at a time."""


def predict(
    clip: str | Path | Iterable[Masks],
    descriptor: Any,
    *,
    dataset: Any = "mannequin",
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    filter: Any = None,
    windows: Any = None,
    transform: Any = None,
    classifier: Any = None,
    seed: int = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> list[Segment]:
    """Label every frame of a video, a folder of masks, a .npy stack or an iterable of `(H, W)` masks."""
    from benchbox.datasets import frames

    stream = iter(frames.masks(Path(clip)) if isinstance(clip, str | Path) else clip)
    first = list(itertools.islice(stream, 1))  # A file that cannot be read is refused before the learning.
    registry = registry_of(plugin)
    experiment = Experiment(
        descriptor=listed(descriptor),
        filter=listed(filter),
        windows=listed(windows),
        transform=listed(transform),
        classifier=listed(classifier),
        seed=seed,
    )
    count = 0

    def counted() -> Iterator[Masks]:
        nonlocal count
        for frame in itertools.chain(first, stream):
            count += 1
            yield np.asarray(frame, bool)

    with bench(jobs, cached=cache) as place:
        loaded = load(dataset, data, listed(where), registry)
        if loaded.info.synthetic:
            terminal.note(SYNTHETIC)
        method = only_method(experiment, loaded, registry)
        label = learn(method, loaded, place)
        found = list(timeline(labelled(cut(counted(), method.recipe), method.recipe, label, place)))
    if not found:
        return [Segment(0, count - 1, None)] if count else []
    before, after = Segment(0, found[0].first - 1, None), Segment(found[-1].last + 1, count - 1, None)
    return [segment for segment in (before, *found, after) if segment.first <= segment.last]


def learn(method: Method, data: Data, place: Bench) -> Callable[[list[Array]], list[str]]:
    """Fit on all of the dataset, and return the function from windows' features to their labels."""
    extractor = Extractor(method.recipe, data, range(len(data.clips)), place.workers, cached=place.cached)
    check_fit(method, extractor.sample[1])
    table = extractor.extract(place.folder).table
    rows = table.joined(joined_steps([table])).rows
    labels = np.array([clip.label for clip in data.clips])[table.owners]
    seed, sequences = method.recipe.seed, method.classifier.component.sequences
    chain = fit_chain(method.transforms, rows, labels, sequences=sequences, seed=seed, folder=place.folder)
    classifier = fit_classifier(method.classifier, through(chain, rows, place.folder), labels, seed)

    def label(windows: list[Array]) -> list[str]:
        if any(window.shape[1] != rows.width for window in windows):
            raise PluginError(f"{method.recipe.descriptor}: the features' length differs from that on the dataset")
        with TemporaryDirectory(dir=place.folder) as folder:
            asked = replace(write_rows(Path(folder), windows), length=rows.length)
            verdicts = classifier(through(chain, asked, Path(folder)))
        return list(map(str, verdicts.classes[verdicts.predicted]))

    return label


def labelled(
    windows: Iterator[list[Piece]], recipe: Recipe, label: Callable[[list[Array]], list[str]], place: Bench
) -> Iterator[Segment]:
    """Each window is filtered and described as a clip of its own, since the action may change at any frame."""
    if not recipe.window_length:
        recipe = replace(recipe, windows=Choice(CLIP, {}))
    while batch := list(itertools.islice(windows, BATCH)):
        described = place.workers.map(partial(describe_window, recipe), batch, nogil=recipe.nogil)
        usable = [(window, found.windows()[0]) for window, found in zip(batch, described, strict=True) if found.steps]
        labels = label([features for _, features in usable]) if usable else []
        for (window, _), name in zip(usable, labels, strict=True):
            yield Segment(window[0].number, window[-1].number, name)


def describe_window(recipe: Recipe, window: list[Piece]) -> Described:
    masks = assemble(window)
    room = max(window[0].shape.shape) // 4  # For filters that thicken.
    name = f"at frame {window[0].number}"
    return describe_masks(recipe, name, crop(masks, room), [recipe.seed, window[0].number])
