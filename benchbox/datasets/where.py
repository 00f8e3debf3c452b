"""Selecting clips by their metadata: `--where KEY=A,B` and `--where KEY!=A`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from natsort import natsorted

from benchbox.core.clips import METADATA_KEYS, Clip
from benchbox.core.errors import InputError, unknown_name_error

ClipSelector: TypeAlias = Callable[[Clip], bool]
"""Tells from a clip's metadata whether a run needs its masks."""


@dataclass(frozen=True)
class WhereCondition:
    key: str
    values: frozenset[str]
    negated: bool

    def is_met_by(self, clip: Clip) -> bool:
        return (str(getattr(clip, self.key)) in self.values) != self.negated

    def require_known_values(self, clips: Sequence[Clip]) -> None:
        """Refuse a value that no clip has. It is a typing error, which under `!=` would otherwise go unnoticed."""
        known_values = {str(getattr(clip, self.key)) for clip in clips} - {""}
        if unknown_values := self.values - known_values:
            raise InputError(f"--where {self}: {unknown_name_error(self.key, min(unknown_values), known_values)}")

    def __str__(self) -> str:
        return f"{self.key}{'!=' if self.negated else '='}{','.join(natsorted(self.values))}"


def parse_where_condition(text: str) -> WhereCondition:
    match = re.fullmatch(r"\s*(\w+)\s*(!?)=(.*\S.*)", text)
    if not match:
        raise InputError(f"cannot read --where {text!r}; write KEY=A,B or KEY!=A")
    key, negation, values = match.groups()
    if key not in METADATA_KEYS:
        raise unknown_name_error("--where key", key, METADATA_KEYS)
    return WhereCondition(key, frozenset(value.strip() for value in values.split(",")), bool(negation))


def select_all(_: Clip) -> bool:
    return True
