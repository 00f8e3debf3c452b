import inspect
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

import benchbox
from benchbox.cli.app import app
from benchbox.core.components import Classifier, Descriptor, Filter, Transform, Windows
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(page for page in DOCS.glob("**/*.md") if not page.is_relative_to(DOCS / "generated")),
    *sorted(ROOT.glob("datasets/*.md")),
]
RUNNABLE_PAGES = [
    DOCS / "getting-started.md",
    DOCS / "python.md",
    DOCS / "features.md",
    *sorted(DOCS.glob("paths/*.md")),
    *sorted(DOCS.glob("plugins/*.md")),
]
COMPONENT_KIND_BY_FLAG = {
    "descriptor": Descriptor,
    "classifier": Classifier,
    "transform": Transform,
    "filter": Filter,
    "perturb": Filter,
    "windows": Windows,
}
NAMES_WITHOUT_DOCSTRING = {"Array", "Masks", "Span", "hookimpl"}
"""Type aliases and an instance, which Python gives no docstring of their own."""


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def quoted_names(text):
    return re.findall(r"`([^`]+)`", text)


def benchbox_commands(text):
    """The arguments of each line that starts with `benchbox`."""
    lines = re.findall(r"^ *benchbox ((?:.*\\\n)*.*)", text, re.MULTILINE)
    return [shlex.split(line.replace("\\\n", " "), comments=True) for line in lines]


@pytest.fixture(scope="module")
def command_line():
    return typer.main.get_command(app)


@pytest.mark.slow
@pytest.mark.parametrize("page", RUNNABLE_PAGES, ids=page_name)
def test_code_blocks_run(page, tmp_path, cli, monkeypatch, library, real_data):
    """A Python block that starts with a file's name is saved under it. Nothing is installed or downloaded."""
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    if any("import torch" in code for _, code in blocks):
        library("torch")
    if "benchbox data get weizmann" in text:
        real_data("weizmann")
        (tmp_path / "leaderboards").symlink_to(ROOT / "leaderboards")
    namespace, flags_in_place_of_installing, printed = {}, [], ""
    for language, code in blocks:
        if language == "sh":
            for arguments in benchbox_commands(code):
                if arguments[:2] != ["data", "get"]:
                    printed += cli(*arguments, *flags_in_place_of_installing).stdout
        elif file := re.match(r"# (\S+\.py)\n", code):
            (tmp_path / file[1]).write_text(code)
            flags_in_place_of_installing = ["--plugin", file[1]] if "/" in file[1] else []
        else:
            exec(code, namespace)
    for quoted_score in re.findall(r"^\d+  .*? (\d+\.\d \d+/\d+)", text, re.MULTILINE):
        assert quoted_score in " ".join(printed.split())


@pytest.mark.parametrize("page", [page for page in PAGES if page not in RUNNABLE_PAGES], ids=page_name)
def test_commands_use_real_flags_and_specs(page, command_line):
    blocks = re.findall(r"^ *```sh\n.*?^ *```|^    .*?$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    registry = Registry()
    for arguments in benchbox_commands("\n".join(blocks)):
        command = command_line
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        values_by_flag = command.make_context("benchbox", arguments).params
        if values_by_flag.get("plugin"):
            continue
        for flag, kind in COMPONENT_KIND_BY_FLAG.items():
            value = values_by_flag.get(flag) or ()
            for spec in [value] if isinstance(value, str) else value:
                for part in spec.split("+" if kind is Descriptor else "|"):
                    assert part in ("none", "all") or resolve_choices(kind, re.sub(":weight=[^:]*", "", part), registry)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    inline = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    references = re.findall(r"^\[.*\]: (?!https?:)([^#\n]*)#?(.*)", text, re.MULTILINE)
    for target, anchor in inline + references:
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{target}#{anchor}"


def test_no_page_installs_benchbox_from_an_index():
    for page in PAGES:
        assert not re.search(r"pip install (-\S+ )*[\"']?benchbox", page.read_text("utf-8")), page_name(page)


def test_the_gallery_has_a_page_for_every_built_in_descriptor():
    """The leaderboard site links to these pages."""
    descriptors = {
        component.name
        for component, module in Registry().sources.items()
        if isinstance(component, Descriptor) and module.startswith("benchbox_plugins.")
    }
    assert {page.stem for page in DOCS.glob("gallery/*.md")} - {"index"} == descriptors
    notes = tomllib.loads((DOCS / "gallery/notes.toml").read_text("utf-8"))
    assert {name for names in notes["groups"].values() for name in names} == descriptors


def docstring_sections(public_object):
    """The text of each numpydoc section, by its heading."""
    _, *headings_and_texts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(public_object) or "", flags=re.MULTILINE)
    return dict(zip(headings_and_texts[::2], headings_and_texts[1::2], strict=True))


@pytest.mark.parametrize("name", [name for name in benchbox.__all__ if name not in NAMES_WITHOUT_DOCSTRING])
def test_public_names_document_their_parameters_returns_and_an_example(name):
    public_object = getattr(benchbox, name)
    sections = docstring_sections(public_object)
    assert ">>>" in sections.get("Examples", "")
    if inspect.isfunction(public_object):
        signature = inspect.signature(public_object)
        definitions = re.findall(r"^(\S.*?)(?: :.*)?$", sections.get("Parameters", ""), re.MULTILINE)
        assert set(re.findall(r"\w+", " ".join(definitions))) == set(signature.parameters)
        assert signature.return_annotation is None or "Returns" in sections or "Yields" in sections


@pytest.mark.slow
def test_the_manual_builds_without_warnings_and_links_into_the_site(tmp_path, library):
    library("sphinx")
    manual = tmp_path / "manual"
    command = [sys.executable, "-m", "sphinx", "-W", "-q", DOCS, manual]
    build = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert build.returncode == 0, build.stderr
    assert (manual / "glossary.html").exists()
    assert "--descriptor" in (manual / "generated/commands/run.html").read_text("utf-8")
    assert "Parameters" in (manual / "generated/api/run.html").read_text("utf-8")

    boards = [results.parent.name for results in ROOT.glob("leaderboards/*/results")]
    site_pages = {tmp_path / "index.html", *(tmp_path / board / "index.html" for board in boards)}
    targets = {
        (page.parent, unquote(link))
        for page in manual.glob("**/*.html")
        if not page.is_relative_to(manual / "_static")
        for link in re.findall(r'<(?:a|img) [^>]*(?:href|src)="(?!\w+:)([^"#?]+)', page.read_text("utf-8"))
    }
    for folder, link in targets:
        assert (folder / link).is_file() or (folder / link).resolve() in site_pages, f"{link} in {folder}"


def test_the_table_of_what_was_tuned_on_what_is_what_components_declare():
    rows = re.findall(r"^\| (`.*`) \| (`.*`) \|$", (ROOT / "docs/methods/README.md").read_text("utf-8"), re.MULTILINE)
    listed = {method: set(quoted_names(datasets)) for methods, datasets in rows for method in quoted_names(methods)}
    declared = {
        component.name: {re.sub("/.*", "/*", dataset) for dataset in component.developed_on}
        for component in Registry().sources
    }
    assert listed == {name: datasets for name, datasets in declared.items() if datasets}


def test_the_architecture_page_lists_every_package():
    listed = set(re.findall(r"^ +(\w+)/ ", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE))
    sources = [*ROOT.glob("benchbox/*/**/__init__.py"), *ROOT.glob("plugins/*/*/__init__.py")]
    assert listed == {path.parent.name for path in sources}
