"""`--where KEY=A,B` and `--where KEY!=A`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from natsort import natsorted

from benchbox.core.clips import METADATA_KEYS, Clip
from benchbox.core.errors import InputError, unknown_name_error

ClipSelector: TypeAlias = Callable[[Clip], bool]
"""Whether a run needs a clip's masks, going by its facts."""


@dataclass(frozen=True)
class Condition:
    key: str
    values: frozenset[str]
    negated: bool

    def holds(self, clip: Clip) -> bool:
        return (str(getattr(clip, self.key)) in self.values) != self.negated

    def check(self, clips: Sequence[Clip]) -> None:
        """A value that no clip has is a typing error, which under `!=` would otherwise go unnoticed."""
        known = {str(getattr(clip, self.key)) for clip in clips} - {""}
        for value in sorted(self.values - known):
            raise InputError(f"--where {self}: {unknown_name_error(self.key, value, known)}")

    def __str__(self) -> str:
        return f"{self.key}{'!=' if self.negated else '='}{','.join(natsorted(self.values))}"


def parse(text: str) -> Condition:
    match = re.fullmatch(r"\s*(\w+)\s*(!?)=(.*\S.*)", text)
    if not match:
        raise InputError(f"cannot read --where {text!r}; write KEY=A,B or KEY!=A")
    key, negated, values = match.groups()
    if key not in METADATA_KEYS:
        raise unknown_name_error("--where key", key, METADATA_KEYS)
    return Condition(key, frozenset(value.strip() for value in values.split(",")), bool(negated))


def selecting(conditions: Sequence[Condition]) -> ClipSelector:
    return lambda clip: all(condition.holds(clip) for condition in conditions)


def select_all(_: Clip) -> bool:
    return True
