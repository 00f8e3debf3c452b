"""Patterns such as `{label}/{subject}_{take}`, which read a clip's metadata from its path."""

import re
from dataclasses import dataclass
from functools import cached_property

from benchbox.core.clips import METADATA_KEYS, Clip, Task
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.datasets.formats import names

TOKEN = re.compile(r"\{(\w*)([#*]?)\}|.", re.DOTALL)
"""A field with its optional modifier, or any other single character."""
REQUIRED_FIELDS: dict[Task, list[str]] = {"action": ["subject", "label"], "gait": ["subject"], "shape": ["label"]}
DIGITS = r"(?<!\d)\d+(?!\d)"


@dataclass(frozen=True)
class PathPattern:
    """A pattern for the end of a clip's path. In the path, an archive counts as a folder."""

    text: str

    @cached_property
    def levels(self) -> list[str]:
        """The pattern for each folder, and last for the clip itself."""
        return names.clip_name_of(self.text).split("/")

    @cached_property
    def extension(self) -> str:
        match = names.EXTENSION_PATTERN.search(self.text)
        return match[0].lower() if match else ""

    @cached_property
    def lazy_and_greedy_regex(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """One makes earlier fields as short as possible, the other as long. A path is ambiguous if they disagree."""
        return self.compile_regex(greedy=False), self.compile_regex(greedy=True)

    def compile_regex(self, *, greedy: bool) -> re.Pattern[str]:
        regex = ""
        for level in self.levels:
            laziness = "" if greedy and "*}" not in level else "?"
            regex_of_modifier = {"": f"[^/]+{laziness}", "*": "[^/]+", "#": DIGITS}
            regex_of_wildcard = {"*": f"[^/]*{laziness}", "?": "[:,]"}
            regex += "/"
            for token in TOKEN.finditer(level):
                field, modifier = token.groups()
                if field is None:
                    regex += regex_of_wildcard.get(token[0], re.escape(token[0]))
                elif f"(?P<{field}>" in regex:
                    regex += f"(?P={field})"
                else:
                    regex += f"(?P<{field}>{regex_of_modifier[modifier]})"
        return re.compile(f"{regex}$", re.IGNORECASE)

    def validate_for_task(self, task: Task) -> None:
        """Raise an `InputError` if the pattern is malformed, or lacks a field that the task needs."""
        tokens = list(TOKEN.finditer(self.text))
        fields = [token[1] for token in tokens if token[1] is not None]
        if any(token[0] in "{}:,\\" for token in tokens) or not all(self.levels):
            raise InputError(
                f"cannot read the pattern {self.text}; write it like {{label}}/{{subject}}_{{take}}, with no slash at "
                "either end, and with ? for a colon or a comma"
            )
        for field in fields:
            if field not in METADATA_KEYS:
                raise InputError(f"the pattern {self.text}: {unknown_name_error('field', field, METADATA_KEYS)}")
        required_fields = list(REQUIRED_FIELDS[task])
        if "view" in fields:  # Without a subject, nothing would say which views show one object.
            required_fields.append("subject")
        for field in required_fields:
            if field not in fields:
                raise InputError(f"the pattern {self.text} needs {{{field}}}")

    def path_to_match(self, path: str) -> str:
        """Drop extensions. OpenGait's `090/090.pkl` becomes `090`, unless the pattern has a level for the file."""
        name = names.clip_name_of(path)
        folder, _, stem = name.rpartition("/")
        repeats_folder = names.has_extension(path, (".pkl",)) and f"/{folder}".endswith(f"/{stem}")
        has_level_for_file = self.extension or self.levels[-1] in ("*", *self.levels[-2:-1])
        return folder if repeats_folder and not has_level_for_file else name

    def clip_at(self, path: str) -> Clip | None:
        """Return the clip, without masks, at a path below the data's folder, or None if the path does not fit."""
        name = f"/{self.path_to_match(path)}"
        lazy_match, greedy_match = (regex.search(name) for regex in self.lazy_and_greedy_regex)
        if not (lazy_match and greedy_match and names.has_extension(path, (self.extension,))):
            return None
        metadata = lazy_match.groupdict()
        for field in metadata:
            if lazy_match[field] != greedy_match[field]:
                raise InputError(
                    f"{path} fits the pattern {self.text} in two ways: its {field} is {lazy_match[field]!r} or "
                    f"{greedy_match[field]!r}. Mark the field that may hold separators as {{label*}}, "
                    "or digits as {take#}"
                )
        name = lazy_match[0].removeprefix("/")
        subject, label, view, condition, take = (metadata.get(field, "") for field in METADATA_KEYS)
        # The views of one take show one performance.
        recording = "/".join([subject, label, condition, take]) if view else ""
        return Clip(name, subject or name, label, view=view, condition=condition, take=take, recording=recording)
