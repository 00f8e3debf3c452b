import shutil
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import benchbox
from benchbox import InputError
from benchbox.datasets.loading import load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.planning import plan_runs
from benchbox.registry.discovery import Registry
from benchbox.results import result_file
from benchbox.results.notes import result_notes


def test_a_grid_computes_each_set_of_features_once(boxes):
    calls = []
    results = benchbox.run(
        lambda masks: calls.append(1) or masks.shape,
        dataset=boxes(),
        classifier=["nn:k=1,2", "nn:metric=l1"],
        protocol=["leave-subject-out", "leave-clip-out"],
        jobs=1,
    )
    assert (len(results), len(calls)) == (6, 12 + 2)  # One clip of two windows is described twice, as a check.
    assert results.to_frame()["classifier.k"].tolist() == [1, 2, 1] * 2


def test_other_runs_finish_and_are_saved_when_one_fails(boxes, shape, tmp_path):
    with pytest.raises(benchbox.RunsFailedError, match="ZeroDivisionError") as caught:
        benchbox.run([lambda mask: 1 / 0, shape], dataset=boxes(), out=tmp_path, jobs=1)
    assert [result_file.read(path) for path in tmp_path.iterdir()] == caught.value.results
    assert [result.descriptor.name for result in caught.value.results] == ["shape"]


@pytest.mark.slow
def test_different_runs_never_share_a_file(boxes, tmp_path):
    def power(mask, *, exponent=1):
        return [mask.sum() ** exponent]

    descriptors = [lambda mask: [1], lambda mask: [2], power, partial(power, exponent=2)]
    for seed in (0, 1):
        benchbox.run(
            descriptors,
            dataset=boxes(),
            classifier=[KNeighborsClassifier(k) for k in (1, 2)],
            seed=seed,
            out=tmp_path,
            jobs=1,
        )
    assert len(list(tmp_path.iterdir())) == 16


def test_gait_defaults_follow_the_shape_of_the_features(boxes, shape):
    descriptors = [shape, lambda masks: masks.shape[1:], lambda masks: masks.sum(axis=(1, 2))[:, None]]
    results = benchbox.run(descriptors, dataset=boxes(people=4, takes=2, task="gait"), jobs=1)
    assert [result.windows.name for result in results] == ["sliding", "clip", "sliding"]
    assert {result.protocol.name for result in results} == {"same-view"}


def test_a_run_that_cannot_fit_the_disk_is_refused_at_the_start(boxes, monkeypatch):
    calls = []
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2 * 2**20))
    with pytest.raises(InputError, match=r"need about 40 MiB.* has 2 MiB free"):
        benchbox.run(lambda masks: calls.append(1) or [0.0] * 2**18, dataset=boxes(people=10), cache=False)
    assert len(calls) < 20  # Only sample clips were described, and the dataset has 40 windows.


def test_a_failed_write_keeps_the_earlier_result(boxes, shape, tmp_path, monkeypatch):
    [result] = benchbox.run(shape, dataset=boxes(), out=tmp_path, jobs=1)

    def full_disk(path, content):
        path.write_text("{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(tmp_path), "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        benchbox.run(shape, dataset=boxes(), out=tmp_path, jobs=1)
    assert [result_file.read(path) for path in tmp_path.iterdir()] == [result]


@pytest.mark.parametrize("least_total", [0, 1])
def test_gait_windows_do_not_depend_on_how_a_descriptor_treats_a_motionless_clip(least_total):
    def shares_of_motion(masks):
        changes = (masks[1:] != masks[:-1]).sum(axis=(1, 2))[:, None]
        return changes / max(changes.sum(), least_total)

    [result] = benchbox.run(shares_of_motion, dataset="mannequin:people=4:takes=2:height=48:task=gait", jobs=1)
    assert result.windows.name == "sliding"


@pytest.mark.parametrize(
    ("descriptor", "windows"),
    [
        (lambda masks: masks.sum(axis=(1, 2)).reshape(12, 1), "sliding"),
        (lambda masks: masks[15].sum(axis=0)[4:6], "clip"),
    ],
)
def test_a_gait_descriptor_that_takes_only_one_kind_of_window_gets_it(boxes, descriptor, windows):
    [result] = benchbox.run(descriptor, dataset=boxes(people=4, takes=2, task="gait"), jobs=1)
    assert result.windows.name == windows


def test_planning_calls_no_descriptor(boxes):
    calls = []
    experiment = Experiment(descriptor=[lambda masks: calls.append(1) or [1.0]])
    runs = plan_runs(experiment, load_dataset(boxes(people=4, takes=2, task="gait")), Registry())
    assert (len(runs), calls) == (1, [])


def test_unlabelled_data_is_refused(boxes, shape):
    data = boxes(edit=lambda clip: replace(clip, label="") if clip.subject == "p0" else clip)
    with pytest.raises(InputError, match="p0-tall-0 has no label, and this command needs labels"):
        benchbox.run(shape, dataset=data)


def test_a_result_records_outside_data_and_the_versions_of_declared_libraries(boxes, shape):
    borrowed = replace(shape, name="borrowed", outside_data=True, libraries=["pytest"])
    with_outside_data, without = benchbox.run([borrowed, shape], dataset=boxes(), jobs=1)
    assert (with_outside_data.outside_data, without.outside_data) == (["borrowed"], [])
    assert with_outside_data.versions["pytest"] == pytest.__version__ and "pytest" not in without.versions
    assert any("outside this dataset" in note for note in result_notes(with_outside_data))


@pytest.fixture
def installed_descriptors(monkeypatch):
    """Make `--descriptor all` see only a few descriptors, most of which cannot run on still shapes."""

    def needs_a_value(mask, *, size: int):
        return [size]

    descriptors = [
        benchbox.Descriptor.per_frame("box", lambda mask: np.array(mask.shape)),
        benchbox.Descriptor.per_frame("area", lambda mask: [mask.sum()]),
        benchbox.Descriptor.per_frame("motion", lambda mask: [0], shape="it needs several frames"),
        benchbox.Descriptor.per_frame("unset", needs_a_value),
        benchbox.Descriptor.per_frame("absent", lambda mask: [0], libraries=["not-installed-anywhere"]),
        benchbox.Descriptor.per_frame("points", lambda mask: np.argwhere(mask), unordered=True),
    ]
    registry = Registry()
    registry.sources.update(dict.fromkeys(descriptors, "test"))
    by_name = {descriptor.name: [descriptor] for descriptor in descriptors}
    monkeypatch.setattr(registry, "components_by_name", lambda kind: by_name)
    monkeypatch.setattr("benchbox.experiments.running.load_registry", lambda plugin: registry)


def test_all_runs_the_descriptors_that_can_do_the_task_and_names_the_others(installed_descriptors, boxes, capsys):
    results = benchbox.run("all", dataset=boxes(frames=1, task="shape"), jobs=1)
    assert [result.descriptor.name for result in results] == ["box", "area"]
    notes = " ".join(capsys.readouterr().err.split())
    for name in ("motion", "unset", "absent", "points"):
        assert f"Left out {name}: " in notes


def test_all_does_not_hide_a_mistake_in_another_flag(installed_descriptors, boxes):
    with pytest.raises(InputError, match="unknown classifier 'smv'"):
        benchbox.run("all", dataset=boxes(), classifier="smv")
    with pytest.raises(InputError, match="gives sets"):
        benchbox.run(["all", "points"], dataset=boxes(), jobs=1)


@pytest.mark.parametrize(
    ("filters", "chains"),
    [
        (["none", "face-right"], [[], ["face-right"]]),
        (["largest|dilate:level=2", "face-right"], [["largest", "face-right"], ["dilate", "face-right"]]),
        (["largest", "none|face-right"], [["largest"], ["largest", "face-right"]]),
    ],
)
def test_filters_may_be_alternatives(boxes, shape, filters, chains):
    results = benchbox.run(shape, dataset=boxes(), filter=filters, jobs=1)
    assert [[step.name for step in result.filters] for result in results] == chains


@pytest.mark.slow
def test_seeds_are_a_grid_from_the_command_line(cli):
    flags = ["--dataset", "mannequin:people=3:height=48", "--perturb", "noise", "--seed", "0,1,2"]
    assert "3 seeds" in " ".join(cli("run", "--descriptor", "hu", *flags).stdout.split())
