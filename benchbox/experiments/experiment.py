"""An experiment: what the user asked for, before any SPEC is resolved."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchbox.core.grouping import as_list
from benchbox.registry.spec import bounded_product

NONE = "none"
"""The SPEC that selects no filter, transform, perturbation or reranker."""
ALL = "all"
"""The SPEC that selects every installed descriptor that can do the task."""
SINGLE_VALUED_FLAGS = ("dataset", "data", "tune", "seed", "track")


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The flags of `benchbox run` that decide its numbers, as SPECs or objects. An empty flag means the default."""

    descriptor: Sequence[Any]
    classifier: Sequence[Any] = ()
    transform: Sequence[Any] = ()
    dataset: Any = "mannequin"
    data: str | Path | None = None
    where: Sequence[str] = ()
    windows: Sequence[Any] = ()
    protocol: Sequence[Any] = ()
    filter: Sequence[Any] = ()
    perturb: Sequence[Any] = ()
    tune: bool = False
    seed: int = 0
    track: str = "own"
    rerank: Sequence[Any] = ()

    @classmethod
    def from_arguments(cls, **flags: Any) -> "Experiment":
        """Make an experiment from a public function's arguments, where a repeatable flag may be one value or None."""
        fields: dict[str, Any] = {
            name: value if name in SINGLE_VALUED_FLAGS else as_list(value) for name, value in flags.items()
        }
        return cls(**fields)

    @classmethod
    def for_each_seed_and_track(cls, *, seed: Any = 0, track: Any = "own", **flags: Any) -> "list[Experiment]":
        """Make one experiment for each combination of the given seeds and tracks."""
        combinations = dict.fromkeys(itertools.product(as_list(track) or ["own"], as_list(seed) or [0]))
        return [cls.from_arguments(**flags, track=track, seed=seed) for track, seed in combinations]


def is_none(spec: Any) -> bool:
    """Whether a SPEC or an object selects nothing."""
    return spec is None or (isinstance(spec, str) and spec == NONE)


def is_all(spec: Any) -> bool:
    """Whether a SPEC or an object selects all descriptors."""
    return isinstance(spec, str) and spec == ALL


def chain_alternatives(specs: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The chains of filters or transforms that a flag asks for.

    `A|B` offers alternatives at one place of the chain. `none` beside a chain also offers the empty chain.
    """
    steps = [spec for spec in specs if not is_none(spec)]
    if not steps:
        return [tuple(specs)]
    options_by_step = [list(map(str.strip, step.split("|"))) if isinstance(step, str) else [step] for step in steps]
    chains = bounded_product(*options_by_step)
    if len(steps) < len(specs):
        return [(NONE,), *chains]
    return chains
