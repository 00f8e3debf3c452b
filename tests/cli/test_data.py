import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets import download, loading
from benchbox.datasets.formats import limits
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
    assert all(line.startswith("No font that matplotlib knows has 李") for line in done.stderr.splitlines())
    [sheet] = (tmp_path / "seen").glob("*.png")
    assert cv2.imread(str(sheet)).std() > 0
