"""From a result back to the experiment, and the command, that gives it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from benchbox.core.components import Component, Named
from benchbox.datasets.cards import cards
from benchbox.experiments.experiment import NONE, Experiment
from benchbox.experiments.tracks import OWN
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters
from benchbox.registry.spec import spelled
from benchbox.results.schema import Result
from benchbox.runtime.provenance import in_harness


def experiment(result: Result) -> Experiment:
    """Every choice is spelled out, so that it holds even if a default changes."""
    parts = result.parts
    stated = Experiment(
        dataset=spelled(result.dataset.named),
        where=result.dataset.where,
        protocol=[spelled(result.protocol)],
        perturb=[spelled(result.perturb)] if result.perturb else [],
        filter=shared([list(map(spelled, part.filters)) or [NONE] for part in parts]),
        windows=[spelled(result.windows)],
        descriptor=["+".join(spelled(part.descriptor) for part in parts)],
        transform=shared([list(map(spelled, part.transforms)) or [NONE] for part in parts]),
        classifier=shared([[spelled(part.classifier)] for part in parts]),
        tune=bool(result.tuned),
        seed=result.seed,
        track=result.track,
        rerank=[spelled(result.rerank)] if result.rerank else [],
    )
    return stated if result.track == OWN else replace(stated, filter=[], windows=[], transform=[], classifier=[])


def shared(flags: Sequence[list[str]]) -> list[str]:
    """A flag holds for all the parts of a fusion. Where they differ, each had its own default."""
    return flags[0] if all(flag == flags[0] for flag in flags) else []


def command(result: Result, perturb: Sequence[str] = (), seeds: Sequence[int] = ()) -> str:
    """For a POSIX shell. A result holds no paths, so a comment names the flags that need one."""
    stated = experiment(result)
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
    paths = [] if result.dataset.name in cards() else ["--data PATH"]
    paths += dict.fromkeys(flag for component in result.components for flag in lacking(component))
    return shlex.join(words) + (f"  # add {' and '.join(paths)}" if paths else "")


def lacking(component: Named) -> list[str]:
    """What a component's SPEC cannot say. Its digest covers a plugin's code, or the files that a built-in one read."""
    if not component.code:
        return []
    built_in = [one for one in Registry().in_sight(Component, component.name) if in_harness(one.function)]
    files = [name for one in built_in for name, parameter in parameters(one.function).items() if parameter.is_path]
    if not files:
        return ["--plugin FILE.py"]
    return [f"its file as {component.name}:{name}=FILE" for name in files if name not in component.params]
