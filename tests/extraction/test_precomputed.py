import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import benchbox
from benchbox import InputError, Precomputed
from benchbox.experiments import reproduction
from benchbox.extraction import feature_files

SMALL = {"dataset": "mannequin:people=3:height=48"}


def as_csv(path, clips, **options):
    frames = [pd.DataFrame(np.atleast_2d(rows)).assign(clip=name, subject="7") for name, rows in clips.items()]
    pd.concat(frames).to_csv(path, **options)


def side_by_side(path, clips):
    features = np.empty(len(clips), object)
    features[:] = list(clips.values())
    savemat(path, {"clip": np.array(list(clips), object), "features": features}, oned_as="column")


WRITERS = {
    "a.npz": lambda path, clips: np.savez(path, **clips),
    "a.mat": savemat,
    "struct.mat": lambda path, clips: savemat(path, {"all": clips}),
    "cells.mat": side_by_side,
    "a+b.csv": as_csv,
    "european.CSV": lambda path, clips: as_csv(path, clips, sep=";", decimal=",", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("descriptor", ["mhi-lbp:grid=1", "hu"])
def test_exported_features_give_the_same_predictions_in_the_same_table(tmp_path, name, descriptor):
    flags = SMALL | {"windows": "clip"}
    WRITERS[name](tmp_path / name, benchbox.features(descriptor, **flags, sequences=descriptor == "hu").by_clip())
    [own], [read] = benchbox.run(descriptor, **flags), benchbox.run(f"precomputed:path={tmp_path / name}", **SMALL)
    assert read.predictions == own.predictions
    [table] = benchbox.rank([own, read]).tables
    assert any("could not check what these features were trained on" in note for note in table.notes)


def test_rows_may_be_windows_that_vote_or_frames_to_cut(tmp_path):
    [own] = benchbox.run("zernike", **SMALL)
    np.savez(tmp_path / "windows.npz", **benchbox.features("zernike", **SMALL).by_clip())
    [voted] = benchbox.run(f"precomputed:path={tmp_path / 'windows.npz'}:rows=windows", **SMALL)
    frames = benchbox.features("zernike", **SMALL, windows="clip", sequences=True).by_clip()
    [cut] = benchbox.run(frames, **SMALL, windows="sliding")
    assert own.predictions == voted.predictions == cut.predictions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda clips: clips.pop("p1-wide-0"), r"lacks 1 of the clips \(p1-wide-0\)"),
        (lambda clips: clips.update(stray=[1, 2]), r"has 1 that custom lacks \(stray\)"),
        (lambda clips: clips.update({"p2-tall-0": [1, 2, 3]}), r"ragged: clip p2-tall-0 has the shape \(3,\)"),
        (lambda clips: clips.update({"p2-tall-0": [1, np.nan]}), "p2-tall-0.*NaN"),
        (lambda clips: clips.update({"p2-tall-0": ["a", "b"]}), "p2-tall-0 are not an array of real numbers"),
    ],
)
def test_clips_that_do_not_fit_are_refused_by_name(boxes, change, message):
    clips = {clip.name: [1, 2] for clip in boxes().clips}
    benchbox.run(clips, dataset=boxes(), where="subject!=p2")
    change(clips)
    with pytest.raises(InputError, match=message):
        benchbox.run(clips, dataset=boxes())


@pytest.mark.parametrize("flags", [{"perturb": "noise"}, {"filter": "largest"}, {"windows": "sliding"}])
def test_what_needs_the_masks_is_refused(boxes, flags):
    with pytest.raises(InputError, match=r"never sees the masks|a row for each frame"):
        benchbox.run({clip.name: [1, 2] for clip in boxes().clips}, dataset=boxes(), **flags)


def test_a_pickle_in_a_file_is_not_loaded(boxes, tmp_path):
    np.savez(tmp_path / "a.npz", clip=np.array([{}]))
    with pytest.raises(InputError, match=r"a\.npz.*pickle"):
        benchbox.run(f"precomputed:path={tmp_path / 'a.npz'}", dataset=boxes())


def test_the_export_for_matlab_holds_the_clips_masks_and_splits(cli, tmp_path):
    cli("data", "export", SMALL["dataset"], "--out", "out")
    dataset, index = benchbox.load(**SMALL), loadmat(tmp_path / "out/clips.mat", simplify_cells=True)
    assert [clip["name"] for clip in index["clips"]] == list(dataset.clips["clip"])
    assert [tuple(split["probe"] - 1) for split in index["splits"]] == [split.probe for split in dataset.splits()]
    last = index["clips"][-1]
    masks = loadmat(tmp_path / "out" / last["file"])["masks"]
    assert np.array_equal(masks.transpose(2, 0, 1), dataset.masks(last["name"]))
    assert "exists" in cli("data", "export", SMALL["dataset"], "--out", "out", status=2).stderr


@pytest.mark.parametrize("fact", ["label", "subject"])
@pytest.mark.parametrize("lines", [1, 3])
def test_a_column_that_gives_the_answer_away_is_refused(boxes, tmp_path, fact, lines):
    clips = pd.concat([benchbox.load(boxes()).clips] * lines)
    table = clips.assign(constant=1, noise=np.random.default_rng(0).random(len(clips)))
    table.to_csv(tmp_path / "a.csv")
    assert feature_files.read(tmp_path / "a.csv").columns == ("constant", "noise")
    benchbox.run(f"precomputed:path={tmp_path / 'a.csv'}", dataset=boxes())
    table.assign(y=pd.factorize(table[fact])[0]).to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=rf"a\.csv: column 'y' has one value for each {fact}"):
        benchbox.run(f"precomputed:path={tmp_path / 'a.csv'}", dataset=boxes())


@pytest.mark.parametrize("column", ["frame", "first"])
def test_a_clips_lines_are_sorted_by_frame(tmp_path, column):
    (tmp_path / "a.csv").write_text(f"clip,{column},x\na,10,1\nb,0,7\na,0,3\na,2,2\n")
    assert feature_files.read(tmp_path / "a.csv").clips["a"].tolist() == [[3], [2], [1]]


def test_names_may_be_bytes(tmp_path):
    np.savez(tmp_path / "a.npz", clip=np.array([b"p01", "é".encode()]), features=np.eye(2))
    assert list(feature_files.read(tmp_path / "a.npz").clips) == ["p01", "é"]


def test_windows_by_clip_give_the_same_predictions():
    def profile(masks):
        return np.array([masks.mean(), masks.std(axis=0).mean(), masks.any(axis=1).sum()])

    clips = benchbox.features(profile, **SMALL).by_clip()
    own, kept, stated = benchbox.run([profile, clips, Precomputed(dict(clips), rows="windows")], **SMALL)
    assert own.predictions == kept.predictions == stated.predictions
    assert kept.descriptor.params == {"rows": "windows"}


def test_sets_by_clip_stay_sets():
    points = benchbox.Descriptor.per_window("points", lambda masks: np.argwhere(masks[0])[::20], unordered=True)
    clips = benchbox.features(points, **SMALL, windows="clip").by_clip()
    own, kept = benchbox.run([points, clips], **SMALL, windows="clip", transform="pool", classifier="nn")
    assert clips.rows == "set" and own.predictions == kept.predictions
    with pytest.raises(InputError, match="one set for each clip"):
        benchbox.features(points, **SMALL, windows="sliding").by_clip()


def test_unknown_rows_are_refused():
    with pytest.raises(InputError, match="kind of rows"):
        Precomputed({}, rows="sets")


def test_the_command_asks_for_the_features_and_not_for_a_plugin(tmp_path):
    clips = benchbox.features("hu", **SMALL, windows="clip").by_clip()
    np.savez(tmp_path / "a.npz", **clips)
    results = benchbox.run([clips, f"precomputed:path={tmp_path / 'a.npz'}"], **SMALL)
    of_dict, of_file = map(reproduction.command_for_result, results)
    assert of_dict.endswith("# add its file as precomputed:path=FILE")
    assert "precomputed:path=a.npz" in of_file and "#" not in of_file
