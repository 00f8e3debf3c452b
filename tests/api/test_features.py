from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import benchbox
from benchbox import Descriptor, InputError, PluginError

SIZE = Descriptor.per_frame("size", lambda mask: np.array(mask.shape) / 3, feature_names=lambda: ["height", "width"])


@pytest.fixture
def images(tmp_path):
    (tmp_path / "images").mkdir()
    for number in (1, 2, 10):
        image = np.pad(np.full((8 + number, 30), 255, np.uint8), 9)
        cv2.imwrite(str(tmp_path / "images" / f"leaf{number}.png"), image)
    return tmp_path / "images"


def test_a_folder_of_images_needs_no_labels(images, tmp_path):
    result = benchbox.features(SIZE, data=images, out=tmp_path / "leaves.csv")
    table = pd.read_csv(tmp_path / "leaves.csv")
    assert list(table.columns) == ["clip", *result.feature_names] == ["clip", "height", "width"]
    assert [name.removesuffix(".png") for name in table["clip"]] == ["leaf1", "leaf2", "leaf10"]
    assert table["height"].tolist() == pytest.approx([13 / 3, 14 / 3, 22 / 3])


@pytest.mark.parametrize("windows", ["clip", "sliding"])
def test_every_format_holds_the_same_rows(boxes, tmp_path, windows):
    for name in ("f.csv", "f.npz", "f.mat"):
        matrix, index = result = benchbox.features(SIZE, dataset=boxes(), windows=windows, out=tmp_path / name)
    table, archive = pd.read_csv(tmp_path / "f.csv"), np.load(tmp_path / "f.npz")
    matlab = loadmat(tmp_path / "f.mat", squeeze_me=True)
    assert result.feature_names[:3] == ["height_t0", "width_t0", "height_t1"]
    assert np.array_equal(table[result.feature_names].to_numpy(np.float32), matrix)
    for stored in (archive, matlab):
        assert np.array_equal(stored["features"], matrix) and list(stored["feature_names"]) == result.feature_names
    for stored in (table, archive, matlab):
        assert all(list(stored[column]) == list(index[column]) for column in ("clip", "label", "subject", "first"))


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".mat"])
@pytest.mark.parametrize("options", [{"windows": "sliding"}, {"windows": "clip", "sequences": True}], ids=str)
def test_precomputed_reads_a_file_back(boxes, tmp_path, suffix, options):
    path = tmp_path / f"features{suffix}"
    written = benchbox.features(SIZE, dataset=boxes(), out=path, **options).features
    sequences = options.get("sequences", False)
    read = benchbox.features(f"precomputed:path={path}", dataset=boxes(), sequences=sequences).features
    assert np.array_equal(read, written)


def test_names_stay_text_in_a_csv_file(boxes, tmp_path):
    dataset = boxes(
        edit=lambda clip: replace(clip, name=f'=1+"{clip.name}",\u00e9', label=clip.label.replace("tall", "-1"))
    )
    descriptor = replace(SIZE, feature_names=lambda: ["label", "a,b"])
    benchbox.features(descriptor, dataset=dataset, windows="clip", sequences=True, out=tmp_path / "f.csv")
    table = pd.read_csv(tmp_path / "f.csv")
    assert table.loc[0, ["clip", "label"]].tolist() == ['\'=1+"p0-tall-0",\u00e9', "-1"]
    assert list(table.columns[-3:]) == ["step", "size_label", "a,b"]


@pytest.mark.parametrize(("names", "message"), [(["a"], "1 names for 2 features"), (["a", "a"], "'a' to 2 features")])
def test_wrong_feature_names_are_the_plugins_fault(boxes, names, message):
    with pytest.raises(PluginError, match=message):
        benchbox.features(replace(SIZE, feature_names=lambda: names), dataset=boxes())


def test_a_bad_output_path_is_refused_before_any_work(tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    for name, message in (("f.xlsx", r"must end in \.csv"), ("mine.csv", "did not write it")):
        with pytest.raises(InputError, match=message):
            benchbox.features("hu", data=tmp_path / "absent", out=tmp_path / name)


@pytest.mark.slow
def test_the_command_writes_a_table(images, cli, tmp_path):
    (tmp_path / "hu.csv").write_text("mine")
    output = cli("features", "--descriptor", "hu", "--data", images, "--out", "hu.csv", "--force").stdout
    assert output == "Wrote 3 rows of 7 features to hu.csv\n"
    assert pd.read_csv(tmp_path / "hu.csv").shape == (3, 8)
