import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets import download, loading
from benchbox.datasets.formats import limits, subtraction
from benchbox.inspection import dataset_survey


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHBOX_DATA", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "home"


@pytest.fixture(scope="module")
def server():
    """A loopback address that serves a tiny CASIA-A, whole and in the ways that downloads go wrong."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("fyc/00_1/1.png", cv2.imencode(".png", np.eye(9, dtype=np.uint8))[1].tobytes())
    whole = file.getvalue()
    bodies = {"/whole": whole, "/dropped": whole[:50], "/half": whole[:50], "/page": b"<html>Sign in"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", len(whole if self.path == "/dropped" else body))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def get(url, home):
    return download.download_dataset(url, home / "a.zip", lambda path: loading.load_dataset("casia-a", path))


@pytest.mark.parametrize("fault", ["dropped", "half", "page", "missing"])
def test_a_bad_download_leaves_nothing_and_the_next_works(server, home, fault):
    with pytest.raises(InputError, match=f"{server}/{fault}"):
        get(f"{server}/{fault}", home)
    assert not list(home.iterdir())
    assert len(get(f"{server}/whole", home).clips) == 1
    assert len(get(f"{server}/{fault}", home).clips) == 1, "a good file is not fetched again"


def test_a_huge_download_is_stopped(server, home, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        get(f"{server}/whole", home)


@pytest.mark.slow
def test_get_replaces_a_half_finished_file(cli, server, home):
    assert "Not here: benchbox data get casia-a" in cli("data", "list").stdout
    (home / "casia-a").mkdir(parents=True)
    (home / "casia-a/GaitDatasetA-silh.zip").write_bytes(b"PK")
    printed = cli("data", "get", "casia-a", "--url", f"{server}/whole").stdout
    assert "Cite: CASIA" in printed and "Partial: 1 of 20 people" in printed
    assert cli("data", "show", "casia-a", "--clips").stdout == "fyc/00_1\n"


@pytest.mark.slow
def test_get_gives_the_steps_for_a_dataset_behind_an_agreement(cli, home):
    assert "sign the agreement" in cli("data", "get", "casia-action").stdout
    assert not home.exists()


@pytest.mark.slow
def test_show_counts_defects_and_draws_a_sheet(cli, tmp_path):
    masks = np.zeros((5, 20, 20), bool)
    masks[1:, 5:12, 5:12] = True
    masks[2, 8, 8], masks[3, 15, 15], masks[4, :5, 6] = False, True, True
    for name, clip in {"[red]$a^$/x/1": masks, "[red]$a^$/x/2": masks, "李/y/1": masks & False}.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / "mine" / name, clip)
    done = cli("data", "show", "folder", "--data", "mine", "--out", "seen")
    printed = " ".join(done.stdout.split())
    counts = {dataset_survey.BLANK: 7, dataset_survey.NO_SILHOUETTE: 1}
    counts |= dict.fromkeys(
        [
            dataset_survey.IN_PIECES,
            dataset_survey.WITH_HOLES,
            dataset_survey.AT_BORDER,
            dataset_survey.TOO_SHORT,
            dataset_survey.COPIES,
        ],
        2,
    )
    assert all(f"{defect} {count} (" in printed for defect, count in counts.items())
    assert "[red]$a^$: 2" in printed and "3, in 2 recordings" in printed
    assert "Warning" not in done.stderr, "a missing font is one plain sentence"
    [sheet] = (tmp_path / "seen").glob("*.png")
    assert cv2.imread(str(sheet)).std() > 0


@pytest.mark.slow
def test_show_needs_no_labels_and_names_the_rule_for_each_image(cli, tmp_path):
    disc = cv2.circle(np.zeros((40, 40), np.uint8), (20, 20), 9, 255, -1)
    (tmp_path / "flat").mkdir()
    for name, image in {"light": disc, "dark": ~disc, "cutout": np.dstack([0 * disc] * 3 + [disc])}.items():
        cv2.imwrite(str(tmp_path / f"flat/{name}.png"), image)
    printed = " ".join(cli("data", "show", "folder:task=shape", "--data", "flat").stdout.split())
    for rule in ["light on dark (light)", "dark on light (dark)", "the alpha channel (cutout)"]:
        assert f"1 shape {rule}" in printed
    assert "clip" not in printed


@pytest.mark.slow
@pytest.mark.parametrize("packed", [False, True])
def test_the_sheet_shows_footage_beside_its_mask_and_partial_bodies_are_flagged(tmp_path, monkeypatch, packed):
    monkeypatch.setattr(subtraction, "shows_partial_body", lambda masks: True)
    footage = np.random.default_rng(0).integers(90, 110, (1, 60, 120, 3), np.uint8).repeat(30, axis=0)
    for index, frame in enumerate(footage):
        cv2.ellipse(frame, (15 + 3 * index, 30), (6, 20), 0, 0, 360, (250, 10, 10), -1)
    (tmp_path / "mine/ann/walk").mkdir(parents=True)
    np.save(tmp_path / "mine/ann/walk/1.npy", footage)
    path = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "mine") if packed else tmp_path / "mine"
    for _ in ("decoded", "from the cache"):
        dataset = loading.load_dataset("folder", path)
        assert "only part of a body: 1 (ann/walk/1)" in " ".join(dataset.notes)
    [row] = dataset_survey.draw_clip_rows(dataset, dataset_survey.count_defects(dataset))
    assert row.caption_lines == ["ann/walk/1", "partial body"] and len(row.cells) == dataset_survey.CELLS_PER_ROW
    for frame, mask in zip(row.cells[::2], row.cells[1::2], strict=True):
        is_red, is_white = frame[..., 0] > 180, mask[..., 2] > 127
        assert (is_red & is_white).sum() > 0.9 * (is_red | is_white).sum()


@pytest.mark.slow
def test_export_keeps_the_files_of_the_current_folder(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    export = "data", "export", "mannequin:people=2:takes=1", "--where", "label=walk", "--out", "."
    assert "--force" in cli(*export, status=2).stderr
    cli(*export, "--force")
    assert (tmp_path / "clips.mat").exists() and (tmp_path / "notes.txt").read_text() == "mine"
