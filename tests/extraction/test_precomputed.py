import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import benchbox
from benchbox import InputError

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
