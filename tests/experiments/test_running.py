import shutil
from functools import partial
from types import SimpleNamespace

import pytest
from sklearn.neighbors import KNeighborsClassifier

import benchbox
from benchbox import InputError
from benchbox.results import result_file


def test_a_grid_computes_each_set_of_features_once(boxes):
    calls = []
    results = benchbox.run(
        lambda masks: calls.append(1) or masks.shape,
        dataset=boxes(),
        classifier=["nn:k=1,2", "nn:metric=l1"],
        protocol=["leave-subject-out", "leave-clip-out"],
        jobs=1,
    )
    assert (len(results), len(calls)) == (6, 12 + 2)  # One clip is described twice, as a check.
    assert results.to_frame()["classifier.k"].tolist() == [1, 2, 1] * 2


def test_other_runs_finish_and_are_saved_when_one_fails(boxes, shape, tmp_path):
    with pytest.raises(benchbox.RunsFailedError, match="ZeroDivisionError") as caught:
        benchbox.run([lambda mask: 1 / 0, shape], dataset=boxes(), out=tmp_path)
    assert [result_file.read(path) for path in tmp_path.iterdir()] == caught.value.results
    assert [result.descriptor.name for result in caught.value.results] == ["shape"]


def test_different_runs_never_share_a_file(boxes, tmp_path):
    def power(mask, *, exponent=1):
        return [mask.sum() ** exponent]

    descriptors = [lambda mask: [1], lambda mask: [2], power, partial(power, exponent=2)]
    for seed in (0, 1):
        benchbox.run(
            descriptors, dataset=boxes(), classifier=[KNeighborsClassifier(k) for k in (1, 2)], seed=seed, out=tmp_path
        )
    assert len(list(tmp_path.iterdir())) == 16


def test_gait_defaults_follow_the_shape_of_the_features(boxes, shape):
    descriptors = [shape, lambda masks: masks.shape[1:], lambda masks: masks.sum(axis=(1, 2))[:, None]]
    results = benchbox.run(descriptors, dataset=boxes(people=4, takes=2, task="gait"))
    assert [result.windows.name for result in results] == ["sliding", "clip", "sliding"]
    assert {result.protocol.name for result in results} == {"same-view"}


def test_a_run_that_cannot_fit_the_disk_is_refused_at_the_start(boxes, monkeypatch):
    calls = []
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2 * 2**20))
    with pytest.raises(InputError, match=r"need about 40 MiB.* has 2 MiB free"):
        benchbox.run(lambda masks: calls.append(1) or [0.0] * 2**18, dataset=boxes(people=10), cache=False)
    assert len(calls) < 20  # Only sample clips were described, and the dataset has 40 windows.


def test_a_failed_write_keeps_the_earlier_result(boxes, shape, tmp_path, monkeypatch):
    [result] = benchbox.run(shape, dataset=boxes(), out=tmp_path)

    def full_disk(path, content):
        path.write_text("{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(tmp_path), "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        benchbox.run(shape, dataset=boxes(), out=tmp_path)
    assert [result_file.read(path) for path in tmp_path.iterdir()] == [result]
