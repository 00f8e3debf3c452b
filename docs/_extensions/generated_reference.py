"""A Sphinx extension that generates the reference from the commands' help and the public names' docstrings."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import typer
from markdown_pages import GENERATED, toctree, write_if_changed
from sphinx.application import Sphinx

import benchbox
from benchbox.cli.app import app as command_line

API_PAGES = GENERATED / "api"
COMMAND_PAGES = GENERATED / "commands"
PLACEHOLDER = "<!-- The generated lists go here. -->"

PUBLIC_NAMES = [name for name in benchbox.__all__ if name not in ("Array", "Masks", "Span", "hookimpl")]
"""The four that are left out have no docstring of their own, so reference/api.md describes them."""
PUBLIC_NAMES_BY_HEADING = {
    "Describing shapes": "describe DescriptorTransformer features Features show",
    "Labelling new data": "fit predict Model",
    "Running experiments": "run run_suite fuse Precomputed load read verify Results Result",
    "Comparing methods": (
        "compare rank benchmark site errors distances Comparison PooledComparison Leaderboard BenchmarkReport"
    ),
    "Datasets": "Dataset Clip ClipInfo Split",
    "Writing a plugin": (
        "Descriptor Defaults Picture Filter Transform Classifier Reranker Loader Protocol Windows check"
    ),
    "Helpers for plugins": "crop box heading progress Rows",
    "Exceptions": "InputError PluginError RunsFailedError",
}
HEADING_OF_OTHER_NAMES = "Optional interfaces of classifiers and rerankers"


def public_names_by_heading() -> dict[str, list[str]]:
    """Return every public name under one heading."""
    grouped = {heading: names.split() for heading, names in PUBLIC_NAMES_BY_HEADING.items()}
    listed_names = {name for names in grouped.values() for name in names}
    return grouped | {HEADING_OF_OTHER_NAMES: [name for name in PUBLIC_NAMES if name not in listed_names]}


def api_page(name: str) -> str:
    """Return the reStructuredText page of one public name."""
    if inspect.isclass(getattr(benchbox, name)):
        directive = f".. autoclass:: {name}\n   :members:"
    else:
        directive = f".. autofunction:: {name}"
    return f"{name}\n{'=' * len(name)}\n\n.. currentmodule:: benchbox\n\n{directive}\n"


def api_contents() -> str:
    sections = []
    for heading, names in public_names_by_heading().items():
        summary = [".. currentmodule:: benchbox", "", ".. autosummary::", "   :nosignatures:", ""]
        summary += [f"   {name}" for name in names]
        sections.append("\n".join(["", f"## {heading}", "", "```{eval-rst}", *summary, "```", ""]))
    pages = [f"/generated/api/{api_page_name(name)}" for name in sorted(PUBLIC_NAMES, key=str.lower)]
    return toctree(pages) + "".join(sections)


def api_page_name(name: str) -> str:
    """`features` and `Features` need file names that differ in more than their letter case."""
    return f"{name}-class" if name[0].isupper() else name


def commands_below(group: Any, words: str = "benchbox") -> Iterator[tuple[str, Any]]:
    """Yield each command that can be run, with the words that call it."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_below(command, f"{words} {name}")
        else:
            yield f"{words} {name}", command


def help_as_markdown(text: str) -> str:
    """Escape a help text, which is plain text but for its backticks, and set its flags as code."""

    def convert(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0].replace("|", "\\|")
        return f"`{match[0]}`" if match["flag"] else f"\\{match[0]}"

    return re.sub(r"(?P<code>`[^`]*`)|(?P<flag>--[a-z][a-z-]*)|[|*_<>\[\]\\]", convert, text)


def command_page(words: str, command: Any) -> str:
    """Return the Markdown page of one command."""
    context = typer.Context(command, info_name=words)
    usage = " ".join([words, *command.collect_usage_pieces(context)])
    lines = [f"# {words}", "", help_as_markdown(inspect.cleandoc(command.help)), "", "```text", usage, "```", ""]
    records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
    if records:
        lines += ["| argument or option | meaning |", "| --- | --- |"]
    for spelling, meaning in records:
        lines.append(f"| {help_as_markdown(f'`{spelling}`')} | {help_as_markdown(' '.join(meaning.split()))} |")
    return "\n".join([*lines, ""])


def command_page_name(words: str) -> str:
    return "-".join(words.split()[1:]) + ".md"


def command_contents() -> str:
    lines, entries = ["", "| command | what it does |", "| --- | --- |"], []
    for words, command in commands_below(typer.main.get_command(command_line)):
        summary = " ".join(command.help.split("\n\n")[0].split())
        path = f"../generated/commands/{command_page_name(words)}"
        lines.append(f"| [`{words}`]({path}) | {help_as_markdown(summary)} |")
        entries.append(f"{words.removeprefix('benchbox ')} <{path}>")
    return "\n".join([*lines, toctree(entries)])


def write_reference_pages(app: Sphinx) -> None:
    pages = {API_PAGES / f"{api_page_name(name)}.rst": api_page(name) for name in PUBLIC_NAMES}
    for words, command in commands_below(typer.main.get_command(command_line)):
        pages[COMMAND_PAGES / command_page_name(words)] = command_page(words, command)
    for outdated_page in {*API_PAGES.glob("*"), *COMMAND_PAGES.glob("*")} - pages.keys():
        outdated_page.unlink()
    for path, text in pages.items():
        write_if_changed(path, text)


def insert_contents(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == "reference/api":
        source[0] = source[0].replace(PLACEHOLDER, api_contents())
    elif docname == "reference/cli":
        source[0] = source[0].replace(PLACEHOLDER, command_contents())


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", write_reference_pages)
    app.connect("source-read", insert_contents)
    return {"parallel_read_safe": True}
