import re
import shlex
from pathlib import Path

import pytest
import typer

from benchbox.cli.app import app
from benchbox.core.components import Classifier, Descriptor, Filter, Transform, Windows
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("datasets/*.md"))]
RUNNABLE = [ROOT / "docs/python.md", *sorted(ROOT.glob("docs/plugins/*.md"))]
KINDS = {
    "descriptor": Descriptor,
    "classifier": Classifier,
    "transform": Transform,
    "filter": Filter,
    "perturb": Filter,
    "windows": Windows,
}


def name(page):
    return str(page.relative_to(ROOT))


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def commands(text):
    lines = re.findall(r"^ *benchbox ((?:.*\\\n)*.*)", text, re.MULTILINE)
    return [shlex.split(line.replace("\\\n", " "), comments=True) for line in lines]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_code_blocks_run(page, tmp_path, cli, monkeypatch, library):
    """A Python block that starts with a file's name is saved under it. `.ci/run` tries the installing."""
    monkeypatch.chdir(tmp_path)
    namespace, installed = {}, []
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert blocks
    if any("import torch" in code for _, code in blocks):
        library("torch")
    for language, code in blocks:
        if language == "sh":
            for arguments in commands(code):
                cli(*arguments, *installed)
        elif file := re.match(r"# (\S+\.py)\n", code):
            (tmp_path / file[1]).write_text(code)
            installed = ["--plugin", file[1]] if "/" in file[1] else []
        else:
            exec(code, namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if page not in RUNNABLE], ids=name)
def test_commands_use_real_flags_and_specs(page):
    blocks = re.findall(r"^```sh\n.*?^```|^    .*?$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    registry = Registry()
    for arguments in commands("\n".join(blocks)):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        given = command.make_context("benchbox", arguments).params
        for flag, kind in KINDS.items() if not given.get("plugin") else ():
            for spec in [given[flag]] if isinstance(given.get(flag), str) else given.get(flag) or ():
                assert spec == "none" or resolve_choices(kind, spec, registry)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    inline = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    references = re.findall(r"^\[.*\]: (?!https?:)([^#\n]*)#?(.*)", text, re.MULTILINE)
    for target, anchor in inline + references:
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_table_of_what_was_tuned_on_what_is_what_components_declare():
    rows = re.findall(r"^\| (`.*`) \| (`.*`) \|$", (ROOT / "docs/methods/README.md").read_text("utf-8"), re.MULTILINE)
    listed = {method: set(quoted(datasets)) for methods, datasets in rows for method in quoted(methods)}
    declared = {one.name: {re.sub("/.*", "/*", seen) for seen in one.developed_on} for one in Registry().sources}
    assert listed == {name: datasets for name, datasets in declared.items() if datasets}


def test_the_architecture_page_lists_every_package():
    listed = set(re.findall(r"^ +(\w+)/ ", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE))
    sources = [*ROOT.glob("benchbox/*/**/__init__.py"), *ROOT.glob("plugins/*/*/__init__.py")]
    assert listed == {path.parent.name for path in sources}
