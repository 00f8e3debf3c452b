import itertools
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import benchbox
from benchbox import InputError
from benchbox.plugin_checks.synthetic_masks import mannequin_masks

SMALL = {"dataset": "mannequin:people=3:height=64"}
CLIP = np.concatenate([mannequin_masks(action, 24, height=64) for action in ("walk", "jack")])
PLUGIN = """
import benchbox
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_frame("box", lambda mask: [mask.mean() * 9, mask.shape[1] / mask.shape[0]])]

@benchbox.hookimpl
def benchbox_classifiers():
    logistic, forest = lambda: LogisticRegression(max_iter=999), lambda: RandomForestClassifier(3)
    return [benchbox.Classifier("logistic", logistic), benchbox.Classifier("forest", forest)]
"""


@pytest.mark.parametrize(
    "method",
    [
        {"descriptor": "oriented-energy"},
        {"descriptor": "haar-pca:size=16"},
        {"descriptor": "zernike", "windows": "cycle", "transform": "lda", "classifier": "svm"},
        {"descriptor": "mhi-lbp", "transform": "pca:components=8", "classifier": "hmm:states=2"},
        {"descriptor": "meh:level=3+poisson:weight=0.5,2", "tune": True},
    ],
    ids=lambda method: method["descriptor"],
)
@pytest.mark.slow
def test_a_saved_model_answers_as_one_that_has_just_learned(method, tmp_path):
    benchbox.fit(**method, **SMALL, out=tmp_path / "model")
    segments = benchbox.predict(CLIP, model=tmp_path / "model")
    assert segments == benchbox.predict(CLIP, **method, **SMALL)
    assert all(0 <= segment.confidence < 1 for segment in segments)


@pytest.mark.slow
def test_the_command_labels_many_clips_and_rejects_what_is_unlike_the_dataset(cli, tmp_path):
    cli("fit", "--dataset", "mannequin:people=4:height=64", "--descriptor", "meh", "--out", "model")
    np.save(tmp_path / "jack.npy", mannequin_masks("jack", 24, height=64))
    np.save(tmp_path / "ring.npy", np.stack([abs(np.hypot(*np.mgrid[-32:32, -32:32]) - 20) < 3] * 24))
    flags = ["predict", "jack.npy", "ring.npy", "--model", "model"]
    answers = json.loads(cli(*flags, "--reject", "0.02", "--json").stdout)
    assert [(answer["clip"], answer["label"]) for answer in answers] == [
        ("jack.npy", "jack"),
        ("ring.npy", "(none of these)"),
    ]
    assert "none of these" not in cli(*flags).stdout
    assert "descriptor is for fitting" in cli(*flags, "--descriptor", "hu", status=2).stderr


@pytest.mark.slow
def test_a_model_of_shapes_labels_each_image_of_a_folder(cli, tmp_path):
    def draw(path, kind, size, *, dark=False):
        y, x = np.abs(np.mgrid[-size - 5 : size + 6, -size - 5 : size + 6])
        mask = {"disc": np.hypot(y, x) < size, "bar": (y < size) & (x < size / 4)}[kind]
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), (mask != dark) * np.uint8(255))

    for kind, size in itertools.product(["disc", "bar"], [20, 25, 30]):
        draw(tmp_path / "known" / kind / f"{size}.png", kind, size)
    kinds = {"1.png": "disc", "2.png": "bar", "3.png": "disc", "4.png": "disc", "10.png": "bar", "odd.png": "disc"}
    for number, (name, kind) in enumerate(kinds.items()):
        draw(tmp_path / "new" / name, kind, 21 + number, dark=name == "10.png")
    benchbox.fit("hu", dataset="folder:task=shape", data=tmp_path / "known", out=tmp_path / "model")
    segments = benchbox.predict(tmp_path / "new", model=tmp_path / "model")
    assert [(answer.first, answer.label) for answer in segments] == list(enumerate(kinds.values()))
    answers = json.loads(cli("predict", "new", "--model", "model", "--json").stdout)
    assert {Path(answer["clip"]).name: answer["label"] for answer in answers} == kinds
    rows = [line.split() for line in cli("predict", "new", "--model", "model").stdout.splitlines()[1:]]
    assert {Path(row[0]).name: row[-1] for row in rows} == kinds


@pytest.mark.slow
def test_confidence_is_near_the_share_that_is_right_and_is_chance_on_shuffled_labels():
    data, rng = benchbox.load("mannequin:people=6:height=48"), np.random.default_rng(0)
    table = data.clips
    for labels, low, high in ((table.label, 0.6, 1), (rng.permutation(table.label), 0, 0.25)):
        rows = zip(table["clip"], table.subject, labels, strict=True)
        clips = [benchbox.Clip(*row, data.masks(row[0]).copy) for row in rows if row[1] != "p06"]
        model = benchbox.fit("meh:level=4", dataset=benchbox.Dataset(clips, directional=False))
        answers = [benchbox.predict(data.masks(name), model=model) for name in table["clip"][table.subject == "p06"]]
        assert low < np.mean([segment.confidence for segments in answers for segment in segments]) < high


@pytest.mark.slow
def test_a_plugins_model_needs_its_plugin_unchanged_and_holds_no_object(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    flags = SMALL | {"descriptor": "box", "plugin": plugin, "out": tmp_path / "model"}
    with pytest.raises(InputError, match=r"cannot save.*'forest'.*holds a DecisionTreeClassifier"):
        benchbox.fit(**flags, classifier="forest")
    with pytest.raises(InputError, match=r"cannot save.*in no plugin"):
        benchbox.fit(**flags | {"descriptor": lambda mask: mask.shape})
    assert not flags["out"].exists()
    model = benchbox.fit(**flags, classifier="logistic")
    assert benchbox.predict(CLIP, model=flags["out"], plugin=plugin) == benchbox.predict(CLIP, model=model)
    with pytest.raises(InputError, match="'box' is in no plugin"):
        benchbox.predict(CLIP, model=flags["out"])
    plugin.write_text(PLUGIN.replace("* 9", "* 8"))
    with pytest.raises(InputError, match="has changed since it was fitted"):
        benchbox.predict(CLIP, model=flags["out"], plugin=plugin)


def test_a_file_that_is_no_whole_model_is_refused_and_not_replaced(tmp_path):
    benchbox.fit("hu", **SMALL, out=tmp_path / "model")
    (tmp_path / "cut").write_bytes((tmp_path / "model").read_bytes()[:-99])
    np.savez(tmp_path / "pickle.npz", header=np.array([{}]))
    np.savez(tmp_path / "newer.npz", header=np.frombuffer(b'{"format": 99}', np.uint8))
    for name, message in {"cut": "not a complete", "pickle.npz": "pickle", "newer.npz": "`format` is 99"}.items():
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            benchbox.predict(CLIP, model=tmp_path / name)
    with pytest.raises(InputError, match="did not write it"):
        benchbox.fit("hu", **SMALL, out=tmp_path / "newer.npz")


def test_a_model_reads_new_images_as_it_read_its_own(tmp_path):
    """The shapes fill most of their border, so nothing but the setting says that they are dark."""
    for label, size in itertools.product(["ell", "cup"], [30, 36, 42]):
        image = np.zeros((size, size), np.uint8)
        image[: size * 2 // 3, size // 3 : size if label == "ell" else size * 2 // 3] = 255
        (tmp_path / "shapes" / label).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / "shapes" / label / f"{size}.png"), image)
    model = tmp_path / "model"
    benchbox.fit("hu", dataset="folder:task=shape:foreground=dark", data=tmp_path / "shapes", out=model)
    segments = benchbox.predict(tmp_path / "shapes" / "ell", model=model, out=tmp_path / "labels.csv")
    assert [segment.label for segment in segments] == ["ell"] * 3
    assert (tmp_path / "labels.csv").read_text().count(".png,0,0,ell,") == 3
    for array in (image, [image], image == 0):
        assert [segment.label for segment in benchbox.predict(array, model=model)] == ["cup"]


@pytest.mark.slow
@pytest.mark.parametrize("descriptor", ["oriented-energy", "meh", "zernike"])
def test_noise_gets_a_low_confidence(descriptor):
    noise = np.random.default_rng(0).random((24, 64, 48)) > 0.5
    segments = benchbox.predict(noise, descriptor, **SMALL)
    assert all(segment.label is None or segment.confidence < 0.2 for segment in segments)
