"""A user's naming of clips, such as `{label}/{subject}_{take}`."""

import re
from dataclasses import dataclass
from functools import cached_property

from benchbox.core.clips import METADATA_KEYS, Clip, Task
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.datasets.formats import names

TOKEN = re.compile(r"\{(\w*)([#*]?)\}|.", re.DOTALL)
REQUIRED: dict[Task, list[str]] = {"action": ["subject", "label"], "gait": ["subject"], "shape": ["label"]}
DIGITS = r"(?<!\d)\d+(?!\d)"


@dataclass(frozen=True)
class Pattern:
    """What ends a clip's path, in which an archive counts as a folder."""

    text: str

    @cached_property
    def levels(self) -> list[str]:
        return names.clip_name_of(self.text).split("/")

    @cached_property
    def extension(self) -> str:
        found = names.EXTENSION.search(self.text)
        return found[0].lower() if found else ""

    @cached_property
    def readings(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """With the earlier fields as short as can be, and as long. A name is ambiguous if these disagree."""
        return self.regex(greedy=False), self.regex(greedy=True)

    def regex(self, *, greedy: bool) -> re.Pattern[str]:
        regex = ""
        for level in self.levels:
            repeat = "" if greedy and "*}" not in level else "?"
            fields = {"": f"[^/]+{repeat}", "*": "[^/]+", "#": DIGITS}
            wildcards = {"*": f"[^/]*{repeat}", "?": "[:,]"}
            regex += "/"
            for token in TOKEN.finditer(level):
                key, kind = token.groups()
                if key is None:
                    regex += wildcards.get(token[0], re.escape(token[0]))
                elif f"(?P<{key}>" in regex:
                    regex += f"(?P={key})"
                else:
                    regex += f"(?P<{key}>{fields[kind]})"
        return re.compile(f"{regex}$", re.IGNORECASE)

    def check(self, task: Task) -> None:
        tokens = list(TOKEN.finditer(self.text))
        keys = [token[1] for token in tokens if token[1] is not None]
        if any(token[0] in "{}:,\\" for token in tokens) or not all(self.levels):
            raise InputError(
                f"cannot read the pattern {self.text}; write it like {{label}}/{{subject}}_{{take}}, with no slash at "
                "either end, and with ? for a colon or a comma"
            )
        for key in keys:
            if key not in METADATA_KEYS:
                raise InputError(f"the pattern {self.text}: {unknown_name_error('field', key, METADATA_KEYS)}")
        # Without a subject, nothing would say which views show one object.
        for key in [*REQUIRED[task], "subject"] if "view" in keys else REQUIRED[task]:
            if key not in keys:
                raise InputError(f"the pattern {self.text} needs {{{key}}}")

    def named(self, where: str) -> str:
        """The path as it is matched. OpenGait's `090/090.pkl` is `090`, unless the pattern spells the file out."""
        folder, _, stem = (name := names.clip_name_of(where)).rpartition("/")
        spelt_out = self.extension or self.levels[-1] in ("*", *self.levels[-2:-1])
        return (
            folder
            if names.has_extension(where, (".pkl",)) and f"/{folder}".endswith(f"/{stem}") and not spelt_out
            else name
        )

    def clip(self, where: str) -> Clip | None:
        """The clip at a path that starts in the data's folder, if it fits. The views of a take are one recording."""
        name = f"/{self.named(where)}"
        shortest, longest = (regex.search(name) for regex in self.readings)
        if not (shortest and longest and names.has_extension(where, (self.extension,))):
            return None
        facts = shortest.groupdict()
        for key in facts:
            if shortest[key] != longest[key]:
                raise InputError(
                    f"{where} fits the pattern {self.text} in two ways: its {key} is {shortest[key]!r} or "
                    f"{longest[key]!r}. Mark the field that may hold separators as {{label*}}, or digits as {{take#}}"
                )
        name = shortest[0].removeprefix("/")
        subject, label, view, condition, take = (facts.get(key, "") for key in METADATA_KEYS)
        recording = "/".join([subject, label, condition, take]) if view else ""
        return Clip(name, subject or name, label, view=view, condition=condition, take=take, recording=recording)
