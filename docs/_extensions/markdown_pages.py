"""A Sphinx extension that builds the manual from Markdown pages that are written for GitHub.

It copies in the pages that lie outside docs/, points links to the leaderboards at their web pages, and makes the
navigation from the links on the contents pages.
"""

import os
import re
from pathlib import Path

from sphinx.application import Sphinx

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
GENERATED = DOCS / "generated"
LEADERBOARDS = ROOT / "leaderboards"

COPY_BY_OUTSIDE_PAGE = {
    page: GENERATED / page.relative_to(ROOT).as_posix().lower()
    for page in [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("datasets/*.md"))]
}
ORIGINAL_BY_COPY = {copy: page for page, copy in COPY_BY_OUTSIDE_PAGE.items()}

CONTENTS_PAGES = {"index", "getting-started", "guides", "gallery/index", "reference/index"}
"""On these pages, a link at the start of a list item or of a table's row puts its page into the navigation."""
CONTENTS_LINK = re.compile(r"^(?:-|\|) \[([^]]+)\]\(([^)#]+\.md)\)", re.MULTILINE)
CODE_BLOCK_OR_LINK = re.compile(
    r"^```.*?^```|(?P<opening>\]\(|^\[[^]\n]+\]: )(?!\w+:)(?P<path>[^)#\s]+)(?P<anchor>#[^)\s]*)?",
    re.MULTILINE | re.DOTALL,
)


def write_if_changed(path: Path, text: str) -> None:
    """Write a generated page. An unchanged page keeps its time, so that Sphinx does not read it again."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def toctree(entries: list[str], caption: str = "") -> str:
    """Return the MyST directive that puts pages into the navigation without listing them on the page."""
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def copy_outside_pages(app: Sphinx) -> None:
    for page, copy in COPY_BY_OUTSIDE_PAGE.items():
        write_if_changed(copy, page.read_text("utf-8"))


def relative_link(target: Path, page: Path) -> str:
    return Path(os.path.relpath(target, page.parent)).as_posix()


def link_in_built_manual(target: Path, anchor: str, page: Path) -> str:
    """Return what a link to a file of the repository becomes. Sphinx offers a source file as a download."""
    if target.is_relative_to(LEADERBOARDS) and (target.is_dir() or target.name == "leaderboard.md"):
        board = target if target.is_dir() else target.parent
        has_web_page = (board / "results").is_dir()
        web_page = ROOT / board.name / "index.html" if has_web_page else ROOT / "index.html"
        # The manual lies in a folder of the site, as docs/ lies in the repository.
        return "site:" + relative_link(web_page, page)
    if target == ROOT / "README.md":
        return relative_link(DOCS / "index.md", page)
    return relative_link(COPY_BY_OUTSIDE_PAGE.get(target, target), page) + anchor


def rewrite_links(text: str, page: Path) -> str:
    original_folder = ORIGINAL_BY_COPY.get(page, page).parent

    def rewrite(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (original_folder / match["path"]).resolve()
        return match["opening"] + link_in_built_manual(target, match["anchor"] or "", page)

    return CODE_BLOCK_OR_LINK.sub(rewrite, text)


def navigation(text: str, with_captions: bool) -> str:
    """Return a toctree for each section of a contents page. The links' texts name the pages."""
    toctrees = []
    for section in re.split(r"^#+ ", text, flags=re.MULTILINE):
        entries = [f"{title.replace('`', '')} <{path}>" for title, path in CONTENTS_LINK.findall(section)]
        if entries:
            toctrees.append(toctree(entries, caption=section.splitlines()[0] if with_captions else ""))
    return "".join(toctrees)


def adapt_page(app: Sphinx, docname: str, source: list[str]) -> None:
    page = DOCS / f"{docname}.md"
    if not page.exists():
        return
    source[0] = rewrite_links(source[0], page)
    if docname in CONTENTS_PAGES:
        # Directly below the title, the toctrees belong to the page and not to its last section.
        title, _, body = source[0].partition("\n")
        source[0] = f"{title}\n{navigation(source[0], with_captions=docname != 'index')}{body}"
    if docname == "datasets":
        cards = [relative_link(copy, page) for copy in ORIGINAL_BY_COPY if copy.parent.name == "datasets"]
        source[0] += toctree(cards)


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("myst_parser")
    app.config.myst_url_schemes = {"http": None, "https": None, "mailto": None, "site": "{{path}}"}
    app.connect("builder-inited", copy_outside_pages)
    app.connect("source-read", adapt_page)
    return {"parallel_read_safe": True}
