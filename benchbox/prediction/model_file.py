"""A model's file: a .npz of arrays and one JSON header. This is a stored format: every later release must read it.

It names components by their SPECs, which are looked up among the installed plugins, and holds no code.
"""

import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, field

from benchbox.core import files, terminal
from benchbox.core.arrays import Array, Form, Masks
from benchbox.core.components import Classifier, Component, ComponentRecord, Descriptor, Filter, Transform, Windows
from benchbox.core.errors import InputError, blame_plugin
from benchbox.evaluation.estimators import FittedClassifier, make_estimator
from benchbox.evaluation.pipelines import Pipeline
from benchbox.evaluation.transforms import FittedTransform, TransformInputKind
from benchbox.experiments.records import pipeline_record
from benchbox.extraction.clip_features import FeatureRecipe, describe_masks
from benchbox.plugin_checks.synthetic_masks import mannequin_masks
from benchbox.prediction.calibration import Calibration, NoveltyDetector, SilhouetteRanges
from benchbox.prediction.estimator_state import decode_state, encode_state, restore_state
from benchbox.prediction.frame_edges import Edge
from benchbox.prediction.model import FittedPipeline, Gallery, Model
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, format_spec
from benchbox.results.result_file import Header
from benchbox.results.schema import DatasetInfo, PipelineRecord
from benchbox.runtime import provenance
from benchbox.runtime.resources import free_memory

FORMAT = 1
MAX_FEATURE_DRIFT = 0.01
"""How far the sample clip's features may move, as a share of their norm, from one machine or release to another."""


class StoredPipeline(Struct):
    """A `FittedPipeline` in the header. Fields of the type `Any` are made by `encode_state`."""

    record: PipelineRecord = field(name="named")
    weight: float
    form: Form
    feature_count: int = field(name="width")
    sequence_length: int = field(name="length")
    transform_states: list[tuple[TransformInputKind, Any]] = field(name="chain")
    gallery: Any
    sample_features: Any = field(name="witness")
    """The features of the header's `sample_masks`."""
    novelty_detector: Any = None


class StoredModel(Struct):
    """The header of a model's file. Fields of the type `Any` are made by `encode_state`."""

    format: int
    versions: dict[str, str]
    dataset: DatasetInfo
    windows: ComponentRecord
    seed: int
    parts: list[StoredPipeline]
    labels: Any
    classes: Any
    classifier: Any
    calibration: Calibration | None
    sample_masks: Any = field(name="witness")
    """A synthetic clip, as packed bits. Describing it again shows whether a descriptor has changed."""
    read_parameters: dict[str, Any] | None = None
    tolerated_edges: list[Edge] = field(default_factory=lambda: ["top", "bottom"])
    silhouette_ranges: SilhouetteRanges | None = None


def save_model(model: Model, path: Path, registry: Registry, *, force: bool = False) -> None:
    arrays: list[Array] = []
    sample_masks = mannequin_masks("walk", height=128)  # Its width is a multiple of 8, so packing adds no bits.

    def encode(value: Any) -> Any:
        return encode_state(value, arrays)

    def encode_estimator(fitted: FittedTransform | FittedClassifier) -> Any:
        with blame_plugin(str(fitted.choice)):
            return encode(fitted.estimator.__getstate__())

    def encode_pipeline(part: FittedPipeline) -> StoredPipeline:
        return StoredPipeline(
            record=pipeline_record(part.pipeline, weighted=False),
            weight=part.pipeline.weight,
            form=part.form,
            feature_count=part.feature_count,
            sequence_length=part.sequence_length,
            transform_states=[(transform.takes, encode_estimator(transform)) for transform in part.transforms],
            gallery=encode(part.gallery and vars(part.gallery)),
            sample_features=encode(describe_sample(part.pipeline.recipe, sample_masks)),
            novelty_detector=encode(part.novelty_detector and vars(part.novelty_detector)),
        )

    recipe, classifier = model.parts[0].pipeline.recipe, model.classifier
    with blame_plugin(f"cannot save {path}"):
        header = StoredModel(
            format=FORMAT,
            versions=provenance.library_versions(),
            dataset=model.dataset,
            windows=recipe.windows.record,
            seed=recipe.seed,
            parts=[encode_pipeline(part) for part in model.parts],
            labels=encode(model.labels),
            classes=encode(classifier and classifier.classes),
            classifier=classifier and encode_estimator(classifier),
            calibration=model.calibration,
            sample_masks=encode(np.packbits(sample_masks, axis=2)),
            read_parameters=model.read_parameters,
            tolerated_edges=model.tolerated_edges,
            silhouette_ranges=model.silhouette_ranges,
        )
        for stored, part in zip(header.parts, model.parts, strict=True):
            if resolve_pipeline(header, stored, registry) != part.pipeline:
                raise InputError("a model names its components, so register each in a plugin, with plain parameters")
    np.savez(content := io.BytesIO(), *arrays, header=np.frombuffer(msgspec.json.encode(header), np.uint8))
    files.write_outputs({path: content.getvalue()}, force=force)


def read_model(path: Path, registry: Registry) -> Model:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as content:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > free_memory():
                raise InputError("it does not fit in memory")
            header_json = content["header"].tobytes()
            file_format = msgspec.json.decode(header_json, type=Header).format
            if file_format != FORMAT:
                raise InputError(f"`format` is {file_format}, and this benchbox reads format {FORMAT}; update benchbox")
            arrays = [content[f"arr_{number}"] for number in range(len(content) - 1)]
        return restore_model(msgspec.json.decode(header_json, type=StoredModel), arrays, registry)
    except InputError as error:
        raise InputError(f"the model {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, ValueError, LookupError, TypeError, EOFError, RecursionError) as error:
        raise InputError(f"{path} is not a complete model from `benchbox fit`: {error}") from None


def restore_model(header: StoredModel, arrays: list[Array], registry: Registry) -> Model:
    def decode(value: Any) -> Any:
        return decode_state(value, arrays)

    def restore_estimator(choice: Choice[Any], state: Any) -> Any:
        return restore_state(make_estimator(choice, header.seed), decode(state))

    sample_masks = np.unpackbits(decode(header.sample_masks), axis=2).view(bool)
    parts = []
    for stored in header.parts:
        pipeline = resolve_pipeline(header, stored, registry)
        require_same_features(pipeline.recipe, sample_masks, decode(stored.sample_features))
        if code_digests(pipeline_record(pipeline, weighted=False)) != code_digests(stored.record):
            terminal.print_note("A plugin's code differs from that which the model was fitted with.")
        transforms = [
            FittedTransform(choice, restore_estimator(choice, state), takes)
            for choice, (takes, state) in zip(pipeline.fitted_steps, stored.transform_states, strict=True)
        ]
        gallery = Gallery(**decode(stored.gallery)) if stored.gallery else None
        detector = NoveltyDetector(**decode(stored.novelty_detector)) if stored.novelty_detector else None
        parts.append(
            FittedPipeline(
                pipeline, stored.form, stored.feature_count, stored.sequence_length, transforms, gallery, detector
            )
        )
    classifier = None
    if header.classes:
        choice = parts[0].pipeline.classifier
        classifier = FittedClassifier(choice, restore_estimator(choice, header.classifier), decode(header.classes))
    read_parameters = header.read_parameters
    if read_parameters is None:  # Earlier files have them only among the parameters of the dataset `folder`.
        read_parameters = dict(header.dataset.params) if header.dataset.name == "folder" else {}
    labels = decode(header.labels)
    return Model(
        header.dataset,
        parts,
        labels,
        classifier,
        header.calibration,
        read_parameters,
        header.tolerated_edges,
        header.silhouette_ranges,
    )


def resolve_pipeline(header: StoredModel, stored: StoredPipeline, registry: Registry) -> Pipeline:
    """Find the installed components that the file names."""

    def resolve(kind: type[Component], record: ComponentRecord) -> Any:
        if not registry.find_all(kind, record.name):
            raise InputError(f"the {kind.kind} {record.name!r} is in no plugin; install its plugin, or give --plugin")
        return resolve_single_choice(kind, format_spec(record), registry, header.dataset.task)

    filters = tuple(resolve(Filter, record) for record in stored.record.filters)
    descriptor, windows = resolve(Descriptor, stored.record.descriptor), resolve(Windows, header.windows)
    transforms = tuple(resolve(Transform, record) for record in stored.record.transforms)
    recipe = FeatureRecipe(descriptor, filters, windows, header.seed)
    return Pipeline(recipe, transforms, resolve(Classifier, stored.record.classifier), stored.weight)


def require_same_features(recipe: FeatureRecipe, sample_masks: Masks, saved_features: Array) -> None:
    features = describe_sample(recipe, sample_masks)
    tolerance = MAX_FEATURE_DRIFT * np.linalg.norm(saved_features)
    if features.shape != saved_features.shape or np.linalg.norm(features - saved_features) > tolerance:
        raise InputError(f"{recipe.descriptor} or a filter has changed since it was fitted; fit it again")


def describe_sample(recipe: FeatureRecipe, sample_masks: Masks) -> Array:
    return describe_masks(recipe, "sample", sample_masks, [0]).values


def code_digests(record: PipelineRecord) -> list[str]:
    return [component.code for component in record.components]
