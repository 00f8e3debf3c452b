"""From a result back to the experiment, and the command, that gives it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from benchbox.core.components import Named
from benchbox.core.grouping import listed
from benchbox.experiments.planning import NONE, Experiment
from benchbox.registry.spec import spelled
from benchbox.results.schema import Result


def experiment(result: Result) -> Experiment:
    """Every choice is spelled out, so that it holds even if a default changes."""
    return Experiment(
        dataset=spelled(Named(result.dataset.name, result.dataset.params)),
        where=result.dataset.where,
        protocol=[spelled(result.protocol)],
        perturb=[spelled(result.perturb)] if result.perturb else [],
        filter=list(map(spelled, result.filters)) or [NONE],
        windows=[spelled(result.windows)],
        descriptor=[spelled(result.descriptor)],
        transform=list(map(spelled, result.transforms)) or [NONE],
        classifier=[spelled(result.classifier)],
        tune=bool(result.tuned),
        seed=result.seed,
    )


def command(result: Result, perturb: Sequence[str] = ()) -> str:
    """For a POSIX shell. A result holds no paths, so a comment names the flags that need one."""
    stated = experiment(result)
    stated = replace(stated, perturb=perturb or stated.perturb)
    repeated = ("where", "protocol", "perturb", "filter", "windows", "descriptor", "transform", "classifier")
    words = ["benchbox", "run", "--dataset", stated.dataset]
    words += [word for flag in repeated for value in getattr(stated, flag) for word in (f"--{flag}", value)]
    words += ["--tune"] * stated.tune + ["--seed", str(stated.seed)] * bool(stated.seed)
    steps = [*result.filters, result.descriptor, *result.transforms, result.classifier, *listed(result.perturb)]
    paths = ["--data PATH"] * (result.dataset.name == "folder") + ["--plugin FILE.py"] * any(s.code for s in steps)
    return shlex.join(words) + (f"  # add {' and '.join(paths)}" if paths else "")
