from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import benchbox
from benchbox import InputError, Precomputed
from benchbox.experiments import reproduction
from benchbox.extraction.feature_files import FeatureOptions, read_feature_file

SMALL = {"dataset": "mannequin:people=3:height=48"}


def read(path, **options):
    return read_feature_file(path, FeatureOptions(**options))


def as_hdf5(path, clips):
    with h5py.File(path, "w") as file:
        file.update(clips)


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
    "a.h5": as_hdf5,
    "struct.mat": lambda path, clips: savemat(path, {"all": clips}),
    "cells.mat": side_by_side,
    "a+b.csv": as_csv,
    "european.CSV": lambda path, clips: as_csv(path, clips, sep=";", decimal=",", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("descriptor", ["mhi-lbp:grid=1", "hu"])
@pytest.mark.slow
def test_exported_features_give_the_same_predictions_in_the_same_table(tmp_path, name, descriptor):
    flags = SMALL | {"windows": "clip"}
    WRITERS[name](tmp_path / name, benchbox.features(descriptor, **flags, sequences=descriptor == "hu").by_clip())
    [computed], [from_file] = (
        benchbox.run(descriptor, **flags),
        benchbox.run(f"precomputed:path={tmp_path / name}", **SMALL),
    )
    assert from_file.predictions == computed.predictions
    [table] = benchbox.rank([computed, from_file]).tables
    assert any("could not check what these features were trained on" in note for note in table.notes)


@pytest.mark.slow
def test_rows_may_be_windows_that_vote_or_frames_to_cut(tmp_path):
    [computed] = benchbox.run("zernike", **SMALL)
    np.savez(tmp_path / "windows.npz", **benchbox.features("zernike", **SMALL).by_clip())
    [voted] = benchbox.run(f"precomputed:path={tmp_path / 'windows.npz'}:rows=windows", **SMALL)
    frames = benchbox.features("zernike", **SMALL, windows="clip", sequences=True).by_clip()
    [cut] = benchbox.run(frames, **SMALL, windows="sliding")
    assert computed.predictions == voted.predictions == cut.predictions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda clips: clips.pop("p1-wide-0"), r"lacks 1 of the clips \(p1-wide-0\)"),
        (lambda clips: clips.update(stray=[1, 2]), r"has 1 that custom lacks \(stray\)"),
        (lambda clips: clips.update({"p2-tall-0": [1, 2, 3]}), r"ragged: clip p2-tall-0 has the shape \(3,\)"),
        (lambda clips: clips.update({"p2-tall-0": [1, np.nan]}), "p2-tall-0.*column '1' is missing or NaN"),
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
    with pytest.raises(InputError, match=r"a\.npz.*'clip' holds Python objects.*dtype=str"):
        benchbox.run(f"precomputed:path={tmp_path / 'a.npz'}", dataset=boxes())


@pytest.mark.slow
def test_the_export_for_matlab_holds_the_clips_masks_and_splits(cli, tmp_path):
    cli("data", "export", SMALL["dataset"], "--out", "out")
    dataset, index = benchbox.load(**SMALL), loadmat(tmp_path / "out/clips.mat", simplify_cells=True)
    assert [clip["name"] for clip in index["clips"]] == list(dataset.clips["clip"])
    assert [tuple(split["probe"] - 1) for split in index["splits"]] == [split.probe for split in dataset.splits()]
    last = index["clips"][-1]
    masks = loadmat(tmp_path / "out" / last["file"])["masks"]
    assert np.array_equal(masks.transpose(2, 0, 1), dataset.masks(last["name"]))
    (tmp_path / "out/clips.mat").write_text("edited")
    assert "were changed" in cli("data", "export", SMALL["dataset"], "--out", "out", status=2).stderr


@pytest.mark.parametrize("fact", ["label", "subject"])
@pytest.mark.parametrize("lines", [1, 3])
def test_a_column_that_gives_the_answer_away_is_refused(boxes, tmp_path, fact, lines):
    clips = pd.concat([benchbox.load(boxes()).clips] * lines)
    table = clips.assign(constant=1, noise=np.random.default_rng(0).random(len(clips)))
    table.to_csv(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv").column_names == ["constant", "noise"]
    benchbox.run(f"precomputed:path={tmp_path / 'a.csv'}", dataset=boxes())
    table.assign(y=pd.factorize(table[fact])[0]).to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=rf"a\.csv: column 'y' has one value for each {fact}"):
        benchbox.run(f"precomputed:path={tmp_path / 'a.csv'}", dataset=boxes())


@pytest.mark.parametrize("column", ["frame", "first"])
def test_a_clips_lines_are_sorted_by_frame(tmp_path, column):
    (tmp_path / "a.csv").write_text(f"clip,{column},x\na,10,1\nb,0,7\na,0,3\na,2,2\n")
    assert read(tmp_path / "a.csv").by_clip["a"].tolist() == [[3], [2], [1]]


def test_names_may_be_bytes(tmp_path):
    np.savez(tmp_path / "a.npz", clip=np.array([b"p01", "é".encode()]), features=np.eye(2))
    assert list(read(tmp_path / "a.npz").by_clip) == ["p01", "é"]


@pytest.mark.slow
def test_windows_by_clip_give_the_same_predictions():
    def profile(masks):
        return np.array([masks.mean(), masks.std(axis=0).mean(), masks.any(axis=1).sum()])

    clips = benchbox.features(profile, **SMALL).by_clip()
    computed, kept, stated = benchbox.run([profile, clips, Precomputed(dict(clips), rows="windows")], **SMALL)
    assert computed.predictions == kept.predictions == stated.predictions
    assert kept.descriptor.params == {"rows": "windows"}


@pytest.mark.slow
def test_sets_by_clip_stay_sets():
    points = benchbox.Descriptor.per_window("points", lambda masks: np.argwhere(masks[0])[::20], unordered=True)
    clips = benchbox.features(points, **SMALL, windows="clip").by_clip()
    computed, kept = benchbox.run([points, clips], **SMALL, windows="clip", transform="pool", classifier="nn")
    assert clips.rows == "set" and computed.predictions == kept.predictions
    with pytest.raises(InputError, match="one set for each clip"):
        benchbox.features(points, **SMALL, windows="sliding").by_clip()


def test_unknown_rows_are_refused():
    with pytest.raises(InputError, match="kind of rows"):
        Precomputed({}, rows="sets")


@pytest.mark.slow
def test_the_command_asks_for_the_features_and_not_for_a_plugin(tmp_path):
    clips = benchbox.features("hu", **SMALL, windows="clip").by_clip()
    np.savez(tmp_path / "a.npz", **clips)
    results = benchbox.run([clips, f"precomputed:path={tmp_path / 'a.npz'}"], **SMALL)
    of_dict, of_file = map(reproduction.command_for_result, results)
    assert of_dict.endswith("# add its file as precomputed:path=FILE")
    assert "precomputed:path=a.npz" in of_file and "#" not in of_file


@pytest.fixture
def noise(boxes):
    """A dataset, and a table of meaningless features for it that is sorted by class."""
    dataset = boxes(people=4, takes=3, frames=2)
    table = pd.DataFrame([(clip.name, clip.label) for clip in dataset.clips], columns=["clip", "label"])
    table = table.sort_values("label", ignore_index=True)
    table[["f1", "f2"]] = np.random.default_rng(0).normal(size=(len(table), 2))
    return dataset, table


def run_on_csv(tmp_path, dataset, table, settings=""):
    table.to_csv(tmp_path / "a.csv", index=False)
    [result] = benchbox.run(f"precomputed:path={tmp_path / 'a.csv'}{settings}", dataset=dataset)
    return result


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "numbers"),
    [("X", range(1, 25)), ("Unnamed: 0.1", range(24)), ("n", range(2400, 0, -100)), ("t", np.arange(24) * 3.0)],
)
def test_row_numbers_are_skipped_under_any_name(noise, tmp_path, name, numbers, shuffled):
    dataset, table = noise
    numbered = table.assign(**{name: numbers, "file": table["clip"] + ".png"})
    result = run_on_csv(tmp_path, dataset, numbered.sample(frac=1, random_state=0) if shuffled else numbered)
    assert result.predictions == run_on_csv(tmp_path, dataset, table).predictions
    assert any(
        all(part in note for part in (f"{name} (row numbers)", "file (text)", "label (")) for note in result.notes
    )


def test_rising_numbers_with_gaps_are_refused_until_the_user_decides(noise, tmp_path):
    dataset, table = noise
    numbered = table.assign(serial=np.arange(24) ** 2)
    with pytest.raises(InputError, match=r"'serial' may number the rows.*skip=serial.*keep=serial"):
        run_on_csv(tmp_path, dataset, numbered)
    without = run_on_csv(tmp_path, dataset, table).predictions
    assert run_on_csv(tmp_path, dataset, numbered, ":skip=ser*|other").predictions == without
    assert run_on_csv(tmp_path, dataset, numbered, ":keep=serial").predictions != without


@pytest.mark.parametrize("columns", [slice(None), slice(1, None), slice(1)], ids=["all", "drop-first", "one"])
def test_one_hot_labels_are_refused(boxes, tmp_path, columns):
    dataset = boxes(people=4, takes=2, frames=2, edit=lambda clip: replace(clip, label=clip.label + clip.take))
    table = pd.DataFrame({"clip": [clip.name for clip in dataset.clips], "f": np.random.default_rng(0).random(16)})
    one_hot = pd.get_dummies([clip.label for clip in dataset.clips], "is", dtype=int).iloc[:, columns]
    with pytest.raises(InputError, match=r"is_.*one value for each label"):
        run_on_csv(tmp_path, dataset, table.join(one_hot))


def test_unnamed_columns_are_checked_too(noise, tmp_path):
    dataset, table = noise
    names, spec = table["clip"].to_numpy(str), f"precomputed:path={tmp_path / 'a.npz'}"
    with_labels = np.column_stack([table[["f1", "f2"]], table.label == "tall"])
    np.savez(tmp_path / "a.npz", clip=names, features=with_labels)
    for features in (spec, dict(zip(names, with_labels, strict=True))):
        with pytest.raises(InputError, match=r"column '2' .* has one value for each label"):
            benchbox.run(features, dataset=dataset)
    np.savez(tmp_path / "a.npz", clip=names, features=table[["f1", "f2"]].reset_index())
    assert benchbox.run(spec, dataset=dataset)[0].predictions == run_on_csv(tmp_path, dataset, table).predictions


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('clip,x\na,"1,010"\nb,2.5', {}, [1010, 2.5]),
        ('clip,x\na,"1,010"\nb,"2,5"', {}, [1.01, 2.5]),
        ('clip,x\na,"1,010"\nb,"2,000,000"', {}, [1010, 2e6]),
        ('clip,x\na,"1,010"\nb,2', {"decimal": "point"}, [1010, 2]),
        ("clip;x\na;1.010,5\nb;\u22122", {}, [1010.5, -2]),
        ("clip,x\na,1.010\nb,1 000", {}, [1.01, 1000]),
        ("clip,x\na,1\nb,2\nclip,x\na,1\nc,3", {}, [1, 2, 3]),
    ],
)
def test_numbers_and_repeated_lines_as_people_save_them(tmp_path, text, options, expected):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert [values.tolist() for values in read(tmp_path / "a.csv", **options).by_clip.values()] == [
        [x] for x in expected
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('clip,x\na,"1,010"\nb,2', r"line 2: '1,010' in the column 'x' can mean 1010 or 1\.01.*decimal=point"),
        ('clip,x\na,0.5\nb,"2,5"', "line 3: '2,5'.*decimal point"),
        ("clip,x\na,failed\nb,2\nc,3", "line 2: 'failed'.*skip=x"),
        ("clip,x,y\na,1,12%\nb,2,13%", "line 2: '12%'"),
        ("clip,x\na,1\nb,2\nc,3\na,4", "lines 2 and 5 are both for clip a"),
    ],
)
def test_what_is_ambiguous_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv")


def test_a_matrix_beside_a_list_of_names(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(2))
    with pytest.raises(InputError, match=r"a\.txt beside it"):
        read(tmp_path / "a.npy")
    (tmp_path / "a.txt").write_text("first clip\r\n\nsecond\n")
    (tmp_path / "list.csv").write_text("label;Clip\nx;first clip\ny;second\n")
    for names in (None, tmp_path / "list.csv"):
        by_clip = read(tmp_path / "a.npy", names=names).by_clip
        assert {name: row.tolist() for name, row in by_clip.items()} == {"first clip": [1, 0], "second": [0, 1]}


def test_hdf5_with_names_and_numbered_windows(tmp_path):
    as_hdf5(tmp_path / "a.h5", {"clip": ["é", "é", "b"], "window": [1, 0, 0], "features": [[1.0], [2.0], [3.0]]})
    supplied = read(tmp_path / "a.h5")
    assert supplied.rows_are_windows
    assert {name: rows.tolist() for name, rows in supplied.by_clip.items()} == {"é": [[2], [1]], "b": [[3]]}


def test_matlab_v73_stores_matrices_transposed(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["features"] = np.array([[1.0, 2, 3], [4, 5, 6]]).T
        file["clip"] = np.array([list(b"ab "), list(b"cde")], np.uint16).T
        file["features"].attrs["MATLAB_class"], file["clip"].attrs["MATLAB_class"] = (
            np.bytes_("double"),
            np.bytes_("char"),
        )
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    by_clip = read(tmp_path / "a.mat").by_clip
    assert {name: row.tolist() for name, row in by_clip.items()} == {"ab": [1, 2, 3], "cde": [4, 5, 6]}


@pytest.mark.parametrize("ending", ["", "\n\n", ",,,\n", "clip,frame,note,x\n", '007,2,,"1,000"\n'])
def test_a_large_file_is_read_as_a_small_one_is(tmp_path, monkeypatch, ending):
    (tmp_path / "a.csv").write_text('Title\n\nclip,frame,note,x\n007,1,"a, b",0.5\n NA ,0,,1e3\n007,0,c,-2\n' + ending)
    expected = {name: rows.tolist() for name, rows in read(tmp_path / "a.csv").by_clip.items()}
    monkeypatch.setattr("benchbox.extraction.feature_files.LARGE_CSV_CHARACTERS", 0)
    assert {name: rows.tolist() for name, rows in read(tmp_path / "a.csv").by_clip.items()} == expected
    assert expected["NA"] == [[1000]] and expected["007"][:2] == [[-2], [0.5]]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv", "a.npz", "a.mat"])
@pytest.mark.parametrize(("windows", "sequences"), [("sliding", False), ("sliding", True), ("clip", True)])
def test_what_the_features_command_writes_is_read_back(tmp_path, name, windows, sequences):
    benchbox.features("zernike", **SMALL, windows=windows, sequences=sequences, out=tmp_path / name)
    [computed] = benchbox.run("zernike", **SMALL, windows=windows)
    [from_file] = benchbox.run(f"precomputed:path={tmp_path / name}", **SMALL)
    assert from_file.predictions == computed.predictions
