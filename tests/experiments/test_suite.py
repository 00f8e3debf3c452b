import json
import os
import subprocess
import sys

import pytest

import benchbox
from benchbox.experiments.suite import run_suite

SMALL = 'dataset = "mannequin:people=2:height=48"\n'
PLUGIN = """
import numpy as np, benchbox

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_frame("area", lambda mask: np.array([mask.mean()]))]
"""


@pytest.fixture
def suite(tmp_path):
    def write(text):
        path = tmp_path / "suites" / "suite.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8-sig")
        return path

    return write


def test_an_experiment_takes_the_top_flags_that_it_does_not_state(suite):
    path = suite(
        SMALL + 'descriptor = "hu"\nseed = 3\n[[experiment]]\n[[experiment]]\ndescriptor = ["meh:level=2,3"]\nseed = 0'
    )
    results = run_suite(path, jobs=1)
    assert [(result.descriptor.name, result.seed) for result in results] == [("hu", 3), ("meh", 0), ("meh", 0)]
    [alone] = benchbox.run("hu", dataset="mannequin:people=2:height=48", seed=3, jobs=1)
    assert results[0].predictions == alone.predictions


def test_paths_start_from_the_suite(suite, capsys):
    [known] = benchbox.run("hu", dataset="mannequin:people=2:height=48", jobs=1)
    path = suite(SMALL + 'plugin = "area.py"\ndescriptor = "area"\nprotocol = "file:path=splits.csv"')
    path.with_name("area.py").write_text(PLUGIN)
    rows = [f"{clip.name},1,{'probe' if number < 3 else 'gallery'}" for number, clip in enumerate(known.clips)]
    path.with_name("splits.csv").write_text("\n".join(["clip,fold,role", *rows]))
    [result] = run_suite(path, jobs=1)
    assert result.scores.clip.total == 3 and "loads the plugin" in capsys.readouterr().err
    with pytest.raises(benchbox.InputError, match=r"suites.clips does not exist"):
        run_suite(suite('dataset = "folder"\ndata = "clips"\ndescriptor = "hu"'))


def test_a_plugin_beside_a_suite_is_not_loaded_unless_named(suite):
    path = suite(SMALL + 'descriptor = "area"')
    path.with_name("area.py").write_text(PLUGIN)
    with pytest.raises(benchbox.InputError, match="unknown descriptor 'area'"):
        run_suite(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('descriptors = "hu"', "unknown key 'descriptors'; did you mean 'descriptor'"),
        (
            '[[experiment]]\n[[experiment]]\nwindow = "clip"',
            "experiment 2: unknown key 'window'; did you mean 'windows'",
        ),
        ('[[experiment]]\nseed = "one"', "experiment 1, seed: Expected `int"),
        ('[[experiment]]\ndescriptor = "meh:level=99"', "experiment 1: descriptor 'meh': level=99"),
        ('descriptor = "hu"\nwhere = "colour=red"', "unknown --where key 'colour'"),
        ('descriptor = "hu', "is not TOML"),
        pytest.param("notes = " + "[" * 5000, "is not TOML", id="nested"),
        pytest.param("#" * 2**21, "is larger than a suite may be", id="large"),
        ("", "has no `descriptor`"),
        ('[[published]]\nmethod = "a"\nclips = 1', "published 1: Object missing required field `source`"),
        ('[[published]]\nmethod = "a"\nsource = "b"', "published 1: it has no figure"),
        ('[[published]]\nmethod = "a"\nsource = "b"\nclips = 101', "published 1, clips: Expected `float` <= 100"),
    ],
)
def test_a_bad_suite_is_named_with_its_field(suite, text, message):
    with pytest.raises(benchbox.InputError, match=rf"suite\.toml.*{message}"):
        run_suite(suite(text))


@pytest.mark.slow
def test_a_descriptor_beside_a_suite_replaces_its_methods(suite, cli):
    path = suite(SMALL + '[[experiment]]\ndescriptor = "hu"\n[[experiment]]\ndescriptor = "hu"\ntransform = "pca"')
    [result] = json.loads(cli("run", path, "--descriptor", "meh", "--jobs", 1, "--json").stdout)
    assert (result["descriptor"]["name"], result["transforms"], result["dataset"]["params"]["people"]) == ("meh", [], 2)


@pytest.mark.slow
def test_other_flags_beside_a_suite_are_refused(suite, cli):
    path = suite(SMALL + 'descriptor = "hu"')
    assert "--seed cannot be given beside a suite" in cli("run", path, "--seed", 0, status=2).stderr
    with pytest.raises(benchbox.InputError, match="give its --descriptor"):
        run_suite(path, classifier="svm")


@pytest.mark.slow
def test_a_run_of_several_ends_with_the_table_and_no_heavy_import(suite, cli, tmp_path):
    path = suite(SMALL + 'title = "Levels"\ndescriptor = "meh:level=2,3"')
    command = [sys.executable, "-X", "importtime", "-m", "benchbox", "run", path, "--jobs", "1"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True, env=ascii_only)
    assert all(text in done.stdout for text in ("meh:level=2", "meh:level=3", "(grid)", "synthetic", "too few"))
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert not {"pandas", "matplotlib", "scipy.stats"} & {
        line.split("|")[-1].strip() for line in done.stderr.split("\n")
    }
    cli("leaderboard", "results", "--suite", path, "--out", "board")
    assert "<title>Levels</title>" in (tmp_path / "board" / "index.html").read_text("utf-8")


def test_a_suite_with_nothing_left_to_run_is_refused(suite):
    with pytest.raises(benchbox.InputError, match="nothing is left to run"):
        run_suite(suite(SMALL + 'track = "plain"'), descriptor="hu", classifier="nn")


def test_precomputed_features_skip_the_tracks_that_filter(suite, capsys):
    clips = benchbox.features("hu", dataset="mannequin:people=2:height=48", windows="clip").by_clip()
    results = run_suite(suite(SMALL + 'track = ["own", "plain"]'), descriptor=[clips, "hu"], jobs=1)
    ran = sorted((result.descriptor.name, result.track) for result in results)
    assert ran == [("hu", "own"), ("hu", "plain"), ("precomputed", "own")]
    assert "Skipped on the plain track" in capsys.readouterr().err
    with pytest.raises(benchbox.InputError, match="never sees the masks"):
        run_suite(suite(SMALL + 'track = "plain"'), descriptor=clips)


def test_a_fusion_needs_a_weight_above_zero(suite):
    with pytest.raises(benchbox.InputError, match="every weight of the fusion is 0"):
        run_suite(suite(SMALL + 'descriptor = "hu:weight=0+meh:weight=0"'))
    assert len(run_suite(suite(SMALL + 'descriptor = "hu:weight=0,1+meh:weight=0"'), jobs=1)) == 1


def test_a_list_of_datasets_runs_each(suite):
    datasets = 'dataset = ["mannequin:people=2:height=48", "mannequin:people=3:height=48"]\n'
    results = run_suite(suite(datasets + 'descriptor = "meh:level=2"'), jobs=1)
    assert [result.dataset.params["people"] for result in results] == [2, 3]
    with pytest.raises(benchbox.InputError, match="one `data` path cannot hold several datasets"):
        run_suite(suite('dataset = ["weizmann", "mpeg7"]\ndescriptor = "hu"'), data="somewhere")


def test_one_track_of_a_suite_can_be_run_alone(suite):
    path = suite(SMALL + 'track = ["own", "plain"]\ndescriptor = "meh:level=2"')
    assert [result.track for result in run_suite(path, track="plain", jobs=1)] == ["plain"]
    with pytest.raises(benchbox.InputError, match="no experiment to run on the track learned"):
        run_suite(path, track="learned")


def test_a_fusion_skips_a_track_whose_classifier_has_no_distance(suite, capsys):
    results = run_suite(suite(SMALL + 'track = ["plain", "learned"]'), descriptor="hu+meh:level=2", jobs=1)
    assert [result.track for result in results] == ["plain"]
    assert "Skipped on the learned track" in capsys.readouterr().err
