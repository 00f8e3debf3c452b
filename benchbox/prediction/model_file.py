"""A model's file: a .npz of arrays and one JSON header. This is a stored format: every later release must read it.

It names components by their SPECs, which are looked up among the installed plugins, and holds no code.
"""

import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from benchbox.core import files, terminal
from benchbox.core.arrays import Array, Form, Masks
from benchbox.core.components import Classifier, Component, ComponentRecord, Descriptor, Filter, Transform, Windows
from benchbox.core.errors import InputError, blame_plugin
from benchbox.evaluation.classifying import FittedClassifier
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.methods import Pipeline
from benchbox.evaluation.transforming import FittedTransform, Takes
from benchbox.experiments import naming
from benchbox.extraction.clip_features import FeatureRecipe, describe_masks
from benchbox.plugin_checks.shapes import figure
from benchbox.prediction import plain_state
from benchbox.prediction.calibration import Calibration
from benchbox.prediction.model import FittedPart, Gallery, Model
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, format_spec
from benchbox.results.result_file import Header
from benchbox.results.schema import DatasetInfo, PipelineRecord
from benchbox.runtime import provenance
from benchbox.runtime.resources import free_memory

FORMAT = 1
DRIFT = 0.01
"""How far the witness's features may move, as a share of their length, from one machine or release to another."""


class StoredPart(Struct):
    named: PipelineRecord
    weight: float
    form: Form
    width: int
    length: int
    chain: list[tuple[Takes, Any]]
    gallery: Any
    witness: Any
    """The features of the model's witness."""


class StoredModel(Struct):
    """Fields of any type are encoded as `plain_state` does it."""

    format: int
    generator: str
    versions: dict[str, str]
    dataset: DatasetInfo
    windows: ComponentRecord
    seed: int
    parts: list[StoredPart]
    labels: Any
    classes: Any
    classifier: Any
    calibration: Calibration | None
    witness: Any
    """Synthetic masks, packed, by which to tell that the descriptors are still those that it learned with."""


def save(model: Model, path: Path, registry: Registry) -> None:
    arrays: list[Array] = []
    witness = figure("walk", height=128)  # Its width is whole bytes.

    def plain(value: Any) -> Any:
        return plain_state.encode(value, arrays)

    def state(choice: Choice[Any], estimator: Any) -> Any:
        with blame_plugin(str(choice)):
            return plain(estimator.__getstate__())

    def stored(part: FittedPart) -> StoredPart:
        pipeline = part.pipeline
        chain = [(transform.takes, state(transform.choice, transform.estimator)) for transform in part.chain]
        gallery, features = plain(part.gallery and vars(part.gallery)), plain(features_of(pipeline.recipe, witness))
        named = naming.pipeline_record(pipeline, weighted=False)
        return StoredPart(named, pipeline.weight, part.form, part.width, part.length, chain, gallery, features)

    recipe, classifier = model.parts[0].pipeline.recipe, model.classifier
    with blame_plugin(f"cannot save {path}"):
        header = StoredModel(
            format=FORMAT,
            generator=files.SIGNATURE,
            versions=provenance.library_versions(),
            dataset=model.dataset,
            windows=recipe.windows.named,
            seed=recipe.seed,
            parts=list(map(stored, model.parts)),
            labels=plain(model.labels),
            classes=plain(classifier and classifier.classes),
            classifier=classifier and state(classifier.choice, classifier.estimator),
            calibration=model.calibration,
            witness=plain(np.packbits(witness, axis=2)),
        )
        for part, pipeline in zip(header.parts, (part.pipeline for part in model.parts), strict=True):
            if pipeline_of(header, part, registry) != pipeline:
                raise InputError("a model names its components, so register each in a plugin, with plain parameters")
    np.savez(content := io.BytesIO(), *arrays, header=np.frombuffer(msgspec.json.encode(header), np.uint8))
    files.write_outputs({path: content.getvalue()})


def read(path: Path, registry: Registry) -> Model:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as content:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > free_memory():
                raise InputError("it does not fit in memory")
            text = content["header"].tobytes()
            if (found := msgspec.json.decode(text, type=Header).format) != FORMAT:
                raise InputError(f"`format` is {found}, and this benchbox reads format {FORMAT}; a newer one may")
            arrays = [content[f"arr_{number}"] for number in range(len(content) - 1)]
        return restored(msgspec.json.decode(text, type=StoredModel), arrays, registry)
    except InputError as error:
        raise InputError(f"the model {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, ValueError, LookupError, TypeError, EOFError, RecursionError) as error:
        raise InputError(f"{path} is not a whole model from `benchbox fit`: {error}") from None


def restored(header: StoredModel, arrays: list[Array], registry: Registry) -> Model:
    def plain(value: Any) -> Any:
        return plain_state.decode(value, arrays)

    def estimator(choice: Choice[Any], state: Any) -> Any:
        return plain_state.restore(make_estimator(choice, header.seed), plain(state))

    parts, witness = [], np.unpackbits(plain(header.witness), axis=2).view(bool)
    for part in header.parts:
        pipeline = pipeline_of(header, part, registry)
        before, now = plain(part.witness), features_of(pipeline.recipe, witness)
        if before.shape != now.shape or np.linalg.norm(now - before) > DRIFT * np.linalg.norm(before):
            raise InputError(f"{pipeline.recipe.descriptor} or a filter has changed since it was fitted; fit it again")
        if naming.pipeline_record(pipeline, weighted=False) != part.named:
            terminal.print_note("A plugin's code differs from that which the model was fitted with.")
        chain = [
            FittedTransform(choice, estimator(choice, state), takes)
            for choice, (takes, state) in zip(pipeline.chain, part.chain, strict=True)
        ]
        gallery = Gallery(**plain(part.gallery)) if part.gallery else None
        parts.append(FittedPart(pipeline, part.form, part.width, part.length, chain, gallery))
    choice, classifier = parts[0].pipeline.classifier, None
    if header.classes:
        classifier = FittedClassifier(choice, estimator(choice, header.classifier), plain(header.classes))
    return Model(header.dataset, parts, plain(header.labels), classifier, header.calibration)


def pipeline_of(header: StoredModel, part: StoredPart, registry: Registry) -> Pipeline:
    def choice(kind: type[Component], named: ComponentRecord) -> Any:
        if not registry.called(kind, named.name):
            raise InputError(f"the {kind.kind} {named.name!r} is in no plugin; install its plugin, or give --plugin")
        return resolve_single_choice(kind, format_spec(named), registry, header.dataset.task)

    named = part.named
    filters = tuple(choice(Filter, one) for one in named.filters)
    recipe = FeatureRecipe(choice(Descriptor, named.descriptor), filters, choice(Windows, header.windows), header.seed)
    transforms = tuple(choice(Transform, one) for one in named.transforms)
    return Pipeline(recipe, transforms, choice(Classifier, named.classifier), part.weight)


def features_of(recipe: FeatureRecipe, witness: Masks) -> Array:
    return describe_masks(recipe, "witness", witness, [0]).values
