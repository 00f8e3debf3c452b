"""A pipeline of components from masks to labels, and the checks that its steps fit together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchbox.core.arrays import Form
from benchbox.core.components import Classifier, Descriptor, Transform
from benchbox.core.errors import InputError, blame_plugin
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe
from benchbox.extraction.feature_table import RESAMPLED_SEQUENCE_LENGTH
from benchbox.registry.spec import Choice


@dataclass(frozen=True)
class Pipeline:
    """One descriptor with its filters and windows, followed by transforms and a classifier."""

    recipe: FeatureRecipe
    transforms: tuple[Choice[Transform], ...]
    classifier: Choice[Classifier]
    weight: float = 1.0
    """The weight of its distances in a fusion."""

    @property
    def fitted_steps(self) -> list[Choice[Transform] | Choice[Descriptor]]:
        """The steps that are fitted before the classifier: a trained descriptor, then the transforms."""
        descriptor = self.recipe.descriptor
        if descriptor.component.learns:
            return [descriptor, *self.transforms]
        return [*self.transforms]

    @property
    def nogil(self) -> bool:
        """Whether all its fitted steps and its classifier can run in threads."""
        return all(choice.component.nogil for choice in [*self.fitted_steps, self.distance_component])

    @property
    def distance_component(self) -> Choice[Classifier] | Choice[Descriptor]:
        """The component that compares probes with the gallery: the classifier, or the descriptor under `match`."""
        if self.classifier.component.descriptor_distance:
            return self.recipe.descriptor
        return self.classifier

    def keeps_time_steps_after(self, position: int) -> bool:
        """Whether the transform at a position of `fitted_steps` must keep the time steps, for a later step."""
        later_steps: list[Choice[Any]] = [*self.fitted_steps[position + 1 :], self.classifier]
        return self.classifier.component.descriptor_distance or any(map(takes_sequences_or_sets, later_steps))

    def joins_windows_of_a_clip(self, form: Form) -> bool:
        """Whether some step takes all the windows of a clip as one sequence, given the form of the features."""
        has_time_steps = form != "vector" and not self.recipe.descriptor.component.learns
        for choice in filter(takes_sequences_or_sets, [*self.transforms, self.classifier]):
            if not has_time_steps and not choice.declares("within_windows"):
                return True
            has_time_steps = False
        return False


Method = tuple[Pipeline, ...]
"""One pipeline, or several whose distances are fused."""


def takes_sequences_or_sets(learner: Choice[Any]) -> bool:
    """Whether a transform or classifier takes a list of arrays, and not a matrix."""
    return bool(learner.component.sequences or learner.component.sets)


def check_pipeline_accepts_features(pipeline: Pipeline, sample: ClipFeatures) -> None:
    """Raise `InputError` if the transforms or the classifier cannot take features like those of a sample clip."""
    classifier, descriptor = pipeline.classifier, pipeline.recipe.descriptor
    if classifier.component.descriptor_distance and not descriptor.component.distance:
        raise InputError(f"{classifier} needs a descriptor with a distance of its own, and {descriptor} has none")
    if descriptor.component.learns:
        return

    learners: Sequence[Choice[Any]] = [*pipeline.transforms, classifier]
    list_learner = next(filter(takes_sequences_or_sets, learners), None)
    accepts_sets = list_learner.declares("sets") if list_learner else classifier.component.descriptor_distance
    if sample.form == "set" and not accepts_sets:
        raise InputError(
            f"{descriptor} gives sets in no order, which {list_learner or classifier} cannot take; "
            "put --transform codebook, or pool without a pyramid, before it"
        )

    one_vector_per_clip = sample.form == "vector" and pipeline.recipe.windows.component.whole and len(sample.steps) == 1
    if one_vector_per_clip and list_learner is classifier:
        raise InputError(
            f"{classifier} takes sequences, and {descriptor} gives a single vector; "
            "use another classifier, or cut clips into windows with --windows sliding"
        )

    if classifier.component.requires:
        has_fixed_length = sample.form == "vector" or pipeline.recipe.window_length
        step_count = sample.steps[0] if has_fixed_length else RESAMPLED_SEQUENCE_LENGTH
        with blame_plugin(f"{classifier} cannot follow {descriptor}"):
            classifier.component.requires(sample.values.shape[1] * step_count)
            if pipeline.transforms:
                raise InputError("it takes the descriptor's own features; use --transform none")
