"""From a result back to the experiment, and the command, that gives it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from benchbox.core.components import Component, ComponentRecord
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.experiments.experiment import NONE, Experiment
from benchbox.experiments.tracks import OWN
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.registry.spec import format_spec
from benchbox.results.schema import Result
from benchbox.runtime.provenance import is_built_in


def experiment_from_result(result: Result) -> Experiment:
    """Every choice is spelled out, so that it holds even if a default changes."""
    parts = result.parts
    stated = Experiment(
        dataset=format_spec(result.dataset.named),
        where=result.dataset.where,
        protocol=[format_spec(result.protocol)],
        perturb=[format_spec(result.perturb)] if result.perturb else [],
        filter=shared([list(map(format_spec, part.filters)) or [NONE] for part in parts]),
        windows=[format_spec(result.windows)],
        descriptor=["+".join(format_spec(part.descriptor) for part in parts)],
        transform=shared([list(map(format_spec, part.transforms)) or [NONE] for part in parts]),
        classifier=shared([[format_spec(part.classifier)] for part in parts]),
        tune=bool(result.tuned),
        seed=result.seed,
        track=result.track,
        rerank=[format_spec(result.rerank)] if result.rerank else [],
    )
    return stated if result.track == OWN else replace(stated, filter=[], windows=[], transform=[], classifier=[])


def shared(flags: Sequence[list[str]]) -> list[str]:
    """A flag holds for all the parts of a fusion. Where they differ, each had its own default."""
    return flags[0] if all(flag == flags[0] for flag in flags) else []


def command_for_result(result: Result, perturb: Sequence[str] = (), seeds: Sequence[int] = ()) -> str:
    """For a POSIX shell. A result holds no paths, so a comment names the flags that need one."""
    stated = experiment_from_result(result)
    stated = replace(stated, perturb=perturb or stated.perturb)
    repeated = ("where", "protocol", "perturb", "filter", "windows", "descriptor", "transform", "classifier", "rerank")
    words = ["benchbox", "run", "--dataset", stated.dataset]
    words += [word for flag in repeated for value in getattr(stated, flag) for word in (f"--{flag}", value)]
    if stated.tune:
        words.append("--tune")
    if stated.track != OWN:
        words += ["--track", stated.track]
    if any(seeds := seeds or [stated.seed]):
        words += ["--seed", ",".join(map(str, seeds))]
    paths = [] if result.dataset.name in dataset_cards() else ["--data PATH"]
    paths += dict.fromkeys(flag for component in result.components for flag in lacking(component))
    return shlex.join(words) + (f"  # add {' and '.join(paths)}" if paths else "")


def lacking(component: ComponentRecord) -> list[str]:
    """What a component's SPEC cannot say. Its digest covers a plugin's code, or the files that a built-in one read."""
    if not component.code:
        return []
    built_in = [one for one in Registry().in_sight(Component, component.name) if is_built_in(one.function)]
    files = [name for one in built_in for name, parameter in parameters_of(one.function).items() if parameter.is_path]
    if not files:
        return ["--plugin FILE.py"]
    return [f"its file as {component.name}:{name}=FILE" for name in files if name not in component.params]
