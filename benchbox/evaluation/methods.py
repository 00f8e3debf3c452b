"""A way from masks to labels, and what each of its learners is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchbox.core.arrays import Form
from benchbox.core.components import Classifier, Descriptor, Transform
from benchbox.core.errors import InputError, blame_plugin
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe
from benchbox.extraction.feature_table import JOINED_STEPS
from benchbox.registry.spec import Choice


@dataclass(frozen=True)
class Pipeline:
    """One descriptor, with all that comes before and after it."""

    recipe: FeatureRecipe
    transforms: tuple[Choice[Transform], ...]
    classifier: Choice[Classifier]
    weight: float = 1.0
    """In a fusion."""

    @property
    def chain(self) -> list[Choice[Transform] | Choice[Descriptor]]:
        """What is fitted before the classifier."""
        descriptor = self.recipe.descriptor
        return [descriptor, *self.transforms] if descriptor.component.learns else [*self.transforms]

    @property
    def nogil(self) -> bool:
        return all(choice.component.nogil for choice in [*self.chain, self.measurer])

    @property
    def measurer(self) -> Choice[Classifier] | Choice[Descriptor]:
        """Whose code classifies."""
        return self.recipe.descriptor if self.classifier.component.descriptor_distance else self.classifier

    def keeps_steps(self, position: int) -> bool:
        """Whether the transform at a position of `chain` maps each step by itself, since a later learner needs them."""
        later: list[Choice[Any]] = [*self.chain[position + 1 :], self.classifier]
        return self.classifier.component.descriptor_distance or any(map(takes_sequences_or_sets, later))

    def spans_windows(self, form: Form) -> bool:
        """Whether a learner takes a clip's windows together, given what the descriptor gives."""
        has_steps = form != "vector" and not self.recipe.descriptor.component.learns
        for choice in filter(takes_sequences_or_sets, [*self.transforms, self.classifier]):
            if not has_steps and not choice.declares("within_windows"):
                return True
            has_steps = False
        return False


Method = tuple[Pipeline, ...]
"""One pipeline, or several whose distances are fused."""


def takes_sequences_or_sets(choice: Choice[Any]) -> bool:
    return bool(choice.component.sequences or choice.component.sets)


def check_fit(pipeline: Pipeline, sample: ClipFeatures) -> None:
    """Refuse learners that cannot take the descriptor's features."""
    classifier, descriptor = pipeline.classifier, pipeline.recipe.descriptor
    learners: Sequence[Choice[Any]] = [*pipeline.transforms, classifier]
    taker = next(filter(takes_sequences_or_sets, learners), None)
    if classifier.component.descriptor_distance and not descriptor.component.distance:
        raise InputError(f"{classifier} needs a descriptor with a distance of its own, and {descriptor} has none")
    if descriptor.component.learns:
        return
    if sample.form == "set" and not (taker.declares("sets") if taker else classifier.component.descriptor_distance):
        raise InputError(
            f"{descriptor} gives sets in no order, which {taker or classifier} cannot take; "
            "put --transform codebook, or pool without a pyramid, before it"
        )
    single = sample.form == "vector" and pipeline.recipe.windows.component.whole and len(sample.steps) == 1
    if single and taker is classifier:
        raise InputError(f"{classifier} takes sequences, and {descriptor} gives one vector per clip; cut it in windows")
    if classifier.component.requires:
        fixed = sample.form == "vector" or pipeline.recipe.window_length
        with blame_plugin(f"{classifier} cannot follow {descriptor}"):
            classifier.component.requires(sample.values.shape[1] * (sample.steps[0] if fixed else JOINED_STEPS))
            if pipeline.transforms:
                raise InputError("it takes the descriptor's own features; use --transform none")
