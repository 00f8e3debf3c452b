"""From a result back to the experiment, and the command, that gives it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from benchbox import spec
from benchbox.api import listed
from benchbox.planning import NONE, Experiment
from benchbox.result import Named, Result
from benchbox.spec import spelled


def stated_windows(result: Result) -> Named:
    """The windows without an overlap of half the length. Under `--tune`, stating it would widen the grid."""
    windows = result.windows
    lengths = listed(windows.params.get("length"))
    if windows.name != "sliding" or not all(isinstance(length, int) for length in lengths):
        return windows
    chosen = [spec.parse(text)[1] for texts in (result.tuned or {}).values() for text in texts if "overlap=" in text]
    pairs = {(*grid.get("length", []), *grid.get("overlap", [])) for grid in chosen}
    halves = list(dict.fromkeys(length // 2 for length in lengths))
    if listed(windows.params.get("overlap")) != halves or pairs - {(str(n), str(n // 2)) for n in lengths}:
        return windows
    return Named(windows.name, {"length": windows.params.get("length")})


def experiment(result: Result) -> Experiment:
    """Every choice is spelled out, so that it holds even if a default changes."""
    return Experiment(
        dataset=spelled(Named(result.dataset.name, result.dataset.params)),
        where=result.dataset.where,
        protocol=[spelled(result.protocol)],
        perturb=[spelled(result.perturb)] if result.perturb else [],
        filter=list(map(spelled, result.filters)) or [NONE],
        windows=[spelled(stated_windows(result))],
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
