import shutil
from pathlib import Path

import pytest

from benchbox import InputError
from benchbox.core import files


def write_by_content(path, content, force=False):
    files.write_outputs({path: content}, force=force)


def write_by_name(path, content, force=False):
    with files.output_file(path, force=force) as temporary_path:
        temporary_path.write_bytes(content)


def export(folder, names, force=False):
    with files.output_folder(folder, force=force) as temporary_folder:
        for name in names:
            (temporary_folder / name).write_text(name)


def visible_names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != files.CHECKSUM_FOLDER)


@pytest.mark.parametrize("write", [write_by_content, write_by_name])
@pytest.mark.parametrize("name", ["distances.mat", "table.csv"])
def test_only_an_unchanged_output_is_replaced(tmp_path, write, name):
    path = tmp_path / name
    path.write_bytes(b"mine")
    with pytest.raises(InputError, match="did not write it"):
        write(path, b"first")
    assert path.read_bytes() == b"mine"
    write(path, b"first", force=True)
    write(path, b"second")
    path.write_bytes(b"second, and my variable")
    with pytest.raises(InputError, match=r"was changed.*--force"):
        write(path, b"third")
    assert path.read_bytes() == b"second, and my variable"
    assert visible_names(tmp_path) == [name]


def test_nothing_is_written_if_one_output_is_refused(tmp_path):
    (tmp_path / "b.md").write_text("mine")
    with pytest.raises(InputError, match=r"b\.md"):
        files.write_outputs({tmp_path / "a.md": "a", tmp_path / "b.md": "b"})
    assert visible_names(tmp_path) == ["b.md"]


def test_a_clone_with_windows_line_endings_can_be_regenerated(tmp_path):
    files.write_outputs({tmp_path / "board" / "leaderboard.md": "one\ntwo\n"})
    clone = shutil.copytree(tmp_path / "board", tmp_path / "clone")
    for path in clone.rglob("*.*"):
        if path.is_file():
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    files.write_outputs({clone / "leaderboard.md": "new"})
    assert (clone / "leaderboard.md").read_text() == "new"


def test_force_does_not_replace_a_folder_by_a_file(tmp_path):
    with pytest.raises(InputError, match="not a regular file"):
        files.write_outputs({tmp_path: "text"}, force=True)


def test_a_folder_replaces_its_earlier_files_and_never_deletes_others(tmp_path):
    export(tmp_path, ["1.mat", "2.mat"])
    export(tmp_path, ["1.mat"])
    assert visible_names(tmp_path) == ["1.mat"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        export(tmp_path, ["3.mat"])
    for _ in range(2):
        export(tmp_path, ["3.mat"], force=True)
    assert visible_names(tmp_path) == ["3.mat", "notes.txt"]


def test_the_current_folder_stays_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(Path(), ["1.mat"])
    assert Path.cwd() == tmp_path and Path("1.mat").read_text() == "1.mat"


def test_a_failed_export_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.output_folder(tmp_path / "export") as temporary_folder:
        (temporary_folder / "1.mat").write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
