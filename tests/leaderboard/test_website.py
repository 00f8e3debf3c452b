import html
import re
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

import benchbox
from benchbox.core.components import ComponentRecord
from benchbox.results import result_file

pytestmark = pytest.mark.slow


@pytest.fixture
def boards(tmp_path, entry):
    """Two datasets on which `a` beats `b`; a study and a robustness board, where `b` is perfect; a suite alone."""
    folder = tmp_path / "boards"

    def save(board, dataset, people, name, mistakes, **fields):
        result = entry(name, lambda clip: int(clip.take) < mistakes, people, **fields)
        result = replace(result, timings=replace(result.timings, per_frame=None))  # Spares a figure.
        result_file.save(replace(result, dataset=replace(result.dataset, name=dataset)), folder / board / "results")

    for board, dataset, people in (("first", "x", 3), ("Zoë's #2?", "y", 4)):
        save(board, dataset, people, "a", 1)
        save(board, dataset, people, "b", 2)
    save("study", "x", 3, "b", 0, params={"k": 2})
    for name, mistakes in (("a", 3), ("b", 0)):
        save("damage", "x", 3, name, mistakes, params={"k": 3})
        save("damage", "x", 3, name, 4, params={"k": 3}, perturb=ComponentRecord("specks", {"level": 1}))
    (folder / "unrun").mkdir()
    (folder / "unrun" / "suite.toml").write_text('title = "Not <yet>"')
    (folder / "summary.toml").write_text('title = "All & sundry"\nnotes = "A note."')
    return folder


def test_every_link_leads_somewhere_and_every_file_has_a_link(boards, tmp_path, cli):
    cli("site", boards, "--out", out := tmp_path / "site")
    reached = set()
    for page in out.rglob("index.html"):
        for link in re.findall(r'<a [^>]*?href="([^"]*)"', page.read_text("utf-8")):
            path, _, anchor = html.unescape(link).partition("#")
            reached.add(target := (page.parent / unquote(path)).resolve() if path else page)
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8")
    assert reached == {path for path in out.rglob("*") if path.is_file() and path.suffix != ".sha256"}
    front = (out / "index.html").read_text("utf-8")
    assert "<h1>All &amp; sundry</h1>" in front and "A note." in front
    assert "Not &lt;yet&gt;" in front and not (out / "unrun").exists()


def test_studies_and_robustness_boards_stay_out_of_the_summary(boards):
    out = benchbox.site(boards, out=boards).parent
    summary = benchbox.rank(boards, summary=True)
    [table] = summary.tables
    scores = [(row.name, [cell.text for cell in row.cells[3:5]]) for row in table.rows()]
    assert scores == [("a", ["80.0", "80.0"]), ("b", ["60.0", "60.0"])]
    assert (out / "leaderboard.md").read_text("utf-8") == summary.text_files()["leaderboard.md"]


def visible_text(page):
    body = re.sub(r"(?s)<(script|style|svg).*?</\1>", "", page.read_text("utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", body)).split())


def test_the_front_page_leads_with_the_answer_and_then_lists_the_boards(boards, tmp_path):
    (boards / "first" / "suite.toml").write_text('title = "The first board"\ndescription = "One line about it."')
    text = visible_text(benchbox.site(boards, out=tmp_path / "site"))
    gap = benchbox.rank(boards, summary=True).board.task_summaries[0].rows[1].pooled_gap
    expected_in_order = [
        "A shape descriptor turns a silhouette",
        "Recognising actions",
        "a is first on the own track, with a mean clip accuracy of 80.0%.",
        f"b, by 20.0 points (95% interval {-100 * gap.high:.1f} to {-100 * gap.low:.1f})",
        "on these datasets",
        "The first board One line about it.",
        "All methods across datasets",
    ]
    assert re.search(".*".join(map(re.escape, expected_in_order)), text)


@pytest.mark.parametrize(
    ("manual", "from_front", "from_board"),
    [
        ("manual", "manual/", "../manual/"),
        ("https://example.org/m/", "https://example.org/m/", "https://example.org/m/"),
    ],
)
def test_only_built_in_descriptors_link_to_the_manual(entry, tmp_path, manual, from_front, from_board):
    for dataset, people in (("x", 3), ("y", 4)):
        namesake = replace(entry("a", people=people, on=dataset), descriptor=ComponentRecord("poisson", {}, "digest"))
        for result in (entry("hu", people=people, on=dataset), namesake):
            result_file.save(result, tmp_path / "boards" / dataset)
    front = benchbox.site(tmp_path / "boards", out=tmp_path / "site", manual=manual)
    for page, address in ((front, from_front), (front.parent / "x" / "index.html", from_board)):
        links = set(re.findall(rf'href="{re.escape(address)}(.*?)"', page.read_text("utf-8")))
        assert links == {"index.html", "glossary.html", "gallery/hu.html"}


def test_an_address_that_is_not_a_folder_of_pages_is_refused_for_the_manual(boards, tmp_path):
    with pytest.raises(benchbox.InputError, match="cannot link to the manual"):
        benchbox.site(boards, out=tmp_path / "site", manual="mailto:someone")


def test_one_board_makes_a_site_that_can_be_built_again(entry, tmp_path):
    result_file.save(entry("a", people=3), tmp_path / "boards" / "only")
    front = benchbox.site(tmp_path / "boards", out=tmp_path / "site")
    assert '<a href="only/index.html">only</a>' in (first := front.read_text("utf-8"))
    assert benchbox.site(tmp_path / "boards", out=tmp_path / "site").read_text("utf-8") == first


def test_nothing_is_written_over_a_users_page_or_from_an_invalid_result(boards, tmp_path):
    (out := tmp_path / "site").mkdir()
    (out / "index.html").write_text("mine")
    with pytest.raises(benchbox.InputError, match="benchbox did not write it"):
        benchbox.site(boards, out=out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]
    [path] = (boards / "study" / "results").iterdir()
    path.write_text(path.read_text().replace('"correct": 30', '"correct": 29'))
    with pytest.raises(benchbox.InputError, match="cannot be ranked"):
        benchbox.site(boards, out=tmp_path / "other")
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "is not a folder"), ("unrun", "is one board"), ("first/results", "no folder in")]
)
def test_a_folder_without_boards_is_refused(boards, tmp_path, name, message):
    with pytest.raises(benchbox.InputError, match=message):
        benchbox.site(boards / name, out=tmp_path / "site")
