import itertools
from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchbox
from benchbox import InputError
from benchbox.core.clips import ClipInfo
from benchbox.core.splits import positions_in_any
from benchbox.datasets.loading import load_dataset
from benchbox.evaluation import gait_protocols, protocols, splitting


def catalogue(people, takes, views):
    recordings = enumerate(itertools.product(range(people), range(takes)))
    return [
        ClipInfo(f"{p}-{t}-{v}", f"p{p}", f"p{p}", str(v), "", str(t), recording, "", "")
        for recording, (p, t) in recordings
        for v in range(views)
    ]


def values(clips, part, key):
    return {getattr(clips[position], key) for position in part}


catalogues = st.builds(catalogue, st.integers(2, 12), st.integers(2, 4), st.integers(2, 3))


@given(catalogues, st.sampled_from([protocols.leave_subject_out, protocols.holdout]))
def test_no_subject_is_on_both_sides(clips, protocol):
    for split in protocol(clips, "action"):
        assert not values(clips, split.probe, "subject") & values(clips, split.fit + split.gallery, "subject")
        assert len(split.probe + split.gallery) == len(clips)


@given(catalogues, st.sampled_from([protocols.leave_subject_out, protocols.leave_clip_out, protocols.leave_view_out]))
def test_every_clip_is_a_probe_once(clips, protocol):
    assert sorted(position for split in protocol(clips, "action") for position in split.probe) == list(
        range(len(clips))
    )


@given(catalogues, st.sampled_from([protocols.leave_clip_out, gait_protocols.same_view, gait_protocols.cross_view]))
def test_no_recording_is_on_both_sides(clips, protocol):
    for split in protocol(clips, "gait"):
        assert not values(clips, split.probe, "recording") & values(clips, split.fit + split.gallery, "recording")


def test_gait_fits_on_the_first_people_and_enrols_the_first_takes():
    clips = catalogue(12, 4, 3)
    for protocol, others in ((gait_protocols.same_view, {"0"}), (gait_protocols.cross_view, {"1", "2"})):
        split = protocol(clips, "gait")[0]
        assert values(clips, split.fit, "subject") == {f"p{p}" for p in range(6)}
        assert values(clips, split.gallery + split.probe, "subject") == {f"p{p}" for p in range(6, 12)}
        assert (values(clips, split.gallery, "take"), values(clips, split.probe, "take")) == ({"0", "1"}, {"2", "3"})
        assert (values(clips, split.gallery, "view"), values(clips, split.probe, "view")) == ({"0"}, others)


def test_a_copy_under_another_subject_is_not_learned_from(boxes):
    original = boxes().clips[0]
    clips = load_dataset(
        boxes(edit=lambda clip: replace(clip, load=original.load) if clip.name == "p1-tall-0" else clip)
    ).clips
    assert "p1-tall-0" not in values(clips, protocols.leave_subject_out(clips, "action")[0].gallery, "name")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "protocol", "message"),
    [
        ({"people": 1}, "leave-subject-out", "at least two subjects"),
        ({"task": "gait"}, "leave-subject-out", "the label is the person"),
        ({"task": "gait"}, "holdout", "the label is the person"),
        ({"task": "gait"}, "cross-view", "at least two views"),
        ({}, "same-view", "task is action"),
        ({}, "leave-view-out", "at least two views"),
    ],
)
def test_a_protocol_that_cannot_apply_says_why(boxes, shape, options, protocol, message):
    with pytest.raises(InputError, match=message):
        benchbox.run(shape, dataset=boxes(**options), protocol=protocol)


@pytest.mark.slow
def test_leave_view_out_says_that_it_shares_recordings(boxes, shape):
    [result] = benchbox.run(shape, dataset=boxes(views=("a", "b")), protocol="leave-view-out")
    assert any("own people and recordings" in note for note in result.notes)


def run_splits(boxes, shape, path, text):
    path.write_text(text)
    return benchbox.run(shape, dataset=boxes(views=("a", "b")), protocol=f"file:path={path}")[0]


@pytest.mark.slow
def test_a_file_gives_splits_and_reports_people_on_both_sides(boxes, shape, tmp_path):
    text = "Clip;Fold;Role\np0-tall-0a;1;Train\np1-wide-0a;1;gallery\n\np0-wide-0a;1;TEST\np2-tall-0b;1;probe\n"
    result = run_splits(boxes, shape, tmp_path / "splits.csv", text)
    assert [(one.clip, one.predicted) for one in result.predictions] == [("p0-wide-0a", "wide"), ("p2-tall-0b", "tall")]
    assert any("both sides" in note and "(p0)" in note for note in result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p0-tall-0a,1,train\np0-tall-0b,1,test", "one recording"),
        ("p0-tall-0a,1,train\np0-tall-0a,1,test", "one recording"),
        ("p0-tall-0a,1,train", "no probe"),
        ("p0-tall-0a,1,train\np1-tal-0a,1,test", "line 3: unknown clip"),
        ("p0-tall-0a,1,trian", "line 2: unknown role"),
    ],
)
def test_a_bad_file_is_refused(boxes, shape, tmp_path, rows, message):
    with pytest.raises(InputError, match=f"splits.csv.*{message}"):
        run_splits(boxes, shape, tmp_path / "splits.csv", f"clip,fold,role\n{rows}\n")


@pytest.mark.slow
def test_casia_b_agrees_with_a_literal_computation(real_data):
    real_data("casia-b")
    same, cross = benchbox.run("meh:level=4", dataset="casia-b", protocol=["same-view", "cross-view"])
    features, table = benchbox.features("meh:level=4", dataset="casia-b")
    tested = table.subject.astype(int) >= 75
    enrolled = (table.condition == "nm") & (table["take"].astype(int) <= 4)
    for condition, total in {"nm": 200, "bg": 199, "cl": 200}.items():
        pairs = []
        for probe_view, gallery_view in [("054", "090"), ("090", "054")]:
            gallery = table.index[tested & enrolled & (table.view == gallery_view)]
            probes = table.index[tested & ~enrolled & (table.view == probe_view) & (table.condition == condition)]
            nearest = [
                gallery[np.abs(features[gallery] - features[p].astype(float)).sum(axis=1).argmin()] for p in probes
            ]
            pairs.append(table.subject[nearest].to_numpy() == table.subject[probes].to_numpy())
        found = cross.breakdown["condition"][condition]
        assert (found.correct, found.total) == (sum(map(sum, pairs)), total)
        assert found.mean_over_views == pytest.approx(np.mean([pair.mean() for pair in pairs]))
        assert same.breakdown["views"][f"{condition} 090 > 090"].total == 100
    assert len(cross.dataset.absent) == 6


def test_clips_without_takes_are_halved_by_name_in_each_view_and_condition():
    facts = enumerate(itertools.product("ab", ("bg", "nm"), "xy", (10, 2, 1, 3)))
    clips = [ClipInfo(f"{p}/{c}/{v}/{n}", p, p, v, c, "", number, "", "") for number, (p, c, v, n) in facts]
    gallery = {clips[position].name for split in gait_protocols.cross_view(clips, "gait") for position in split.gallery}
    assert gallery == {f"b/{condition}/{view}/{n}" for condition in ("bg", "nm") for view in "xy" for n in (1, 2)}


@pytest.mark.slow
def test_a_gallery_of_one_class_is_refused(boxes, shape):
    with pytest.raises(InputError, match="has the one class 'p1'"):
        benchbox.run(shape, dataset=boxes(people=2, takes=2, task="gait"))


@pytest.mark.slow
def test_a_class_that_can_never_be_right_is_noted(boxes, shape):
    dataset = boxes(edit=lambda clip: replace(clip, label="odd") if clip.name == "p1-tall-0" else clip)
    assert any("never be right (odd)" in note for note in benchbox.run(shape, dataset=dataset)[0].notes)


def test_a_protocol_that_leaks_is_refused(boxes, shape):
    leaky = benchbox.Protocol("leaky", lambda clips, task: [benchbox.Split("all", (0, 2), (0, 2), (1,))])
    with pytest.raises(InputError, match=r"protocol 'leaky'.*one recording"):
        benchbox.run(shape, dataset=boxes(views=("a", "b")), protocol=leaky)


PLUGIN = """
import benchbox

def halves(masks, *, trim: int = 0):
    middle = len(masks) // 2
    return [(trim, middle), (middle, len(masks) - trim)]

def pairs(clips, task, *, size: int = 2):
    people = sorted({clip.subject for clip in clips})
    everything = range(len(clips))
    for first in range(0, len(people), size):
        probe = [p for p in everything if clips[p].subject in people[first : first + size]]
        yield benchbox.Split.apart(clips, people[first], everything, everything, probe)

@benchbox.hookimpl
def benchbox_windows():
    return [benchbox.Windows("halves", halves)]

@benchbox.hookimpl
def benchbox_protocols():
    return [benchbox.Protocol("pairs", pairs, notes=lambda clips, splits, task: ["In pairs."], unit="recording")]
"""


@pytest.mark.slow
def test_a_protocol_and_windows_from_one_plugin_file_run_tune_rank_and_verify(tmp_path, cli):
    (tmp_path / "mine.py").write_text(PLUGIN)
    flags = ["--dataset", "mannequin:people=6:height=48", "--plugin", "mine.py", "--protocol", "pairs"]
    cli("run", *flags, "--descriptor", "meh:level=2", "--descriptor", "hu", "--windows", "halves:trim=0,2", "--tune")
    [ranking] = benchbox.rank(tmp_path / "results").board.rankings
    for entry in ranking.entries:
        result = entry.result
        assert (result.scores.window.total, set(result.tuned)) == (120, {"p01", "p03", "p05"})
        assert "In pairs." in result.notes
        assert result.splits.unit == "recording"
    assert "2 of 2 verified" in cli("verify", "results").stdout
    assert "2 of 2 verified" in cli("verify", "results", "--rerun", "--plugin", "mine.py").stdout


def people(*names):
    return [ClipInfo(name, name, "walk", "", "", "", number, "", "") for number, name in enumerate(names)]


def test_odd_even_goes_by_the_numbers_and_not_by_the_order():
    [split] = protocols.odd_even(people("s01", "s03", "s04", "s10", "s11"), "action")
    assert (split.fit, split.gallery, split.probe) == ((0, 1, 4), (0, 1, 4), (2, 3))


@pytest.mark.parametrize(
    ("names", "task", "message"),
    [
        (["p1", "ann"], "action", "'ann'"),
        (["p1", "day1p2"], "action", "'day1p2'"),
        (["p1", "p3"], "action", "both odd and even"),
        (["p2", "p4"], "action", "both odd and even"),
        (["p1", "p2"], "gait", "the label is the person"),
    ],
)
def test_odd_even_refuses_what_it_cannot_split(names, task, message):
    with pytest.raises(InputError, match=message):
        protocols.odd_even(people(*names), task)


@given(catalogues, st.sampled_from([protocols.leave_subject_out, protocols.leave_clip_out]))
def test_leave_out_splits_act_like_the_tuples_that_they_stand_for(clips, protocol):
    splits = protocol(clips, "action")
    listed = [benchbox.Split.apart(clips, s.name, range(len(clips)), range(len(clips)), s.probe) for s in splits]
    assert [split.with_tuples() for split in splits] == listed
    assert splitting.fingerprint_splits(splits) == splitting.fingerprint_splits(listed)
    assert positions_in_any(split.gallery for split in splits[:2]) == {*listed[0].gallery, *listed[1].gallery}
    assert np.asarray(splits[0].gallery).tolist() == list(listed[0].gallery)


def images(class_sizes, views=1):
    objects = [f"c{label}" for label, size in enumerate(class_sizes) for _ in range(size)]
    return [
        ClipInfo(f"{n}-{view}", f"o{n}", label, "", "", "", n * views + view, "", str(n * 7919 % 101))
        for n, label in enumerate(objects)
        for view in range(views)
    ]


@given(st.lists(st.integers(3, 30), min_size=2, max_size=6), st.integers(1, 3), st.integers(2, 6))
def test_k_fold_is_stratified_and_keeps_each_subject_in_one_fold(class_sizes, views, folds):
    clips = images(class_sizes, views)
    splits = protocols.k_fold(clips, "shape", folds=folds)
    assert sorted(position for split in splits for position in split.probe) == list(range(len(clips)))
    for split in splits:
        assert not values(clips, split.probe, "subject") & values(clips, split.gallery, "subject")
        counts = Counter(clips[position].label for position in split.probe)
        for label, size in enumerate(class_sizes):
            assert size // folds <= counts[f"c{label}"] / views <= -(-size // folds)


def test_k_fold_keeps_together_the_subjects_that_share_a_recording():
    clips = images([10, 10], views=2)
    clips[0] = msgspec.structs.replace(clips[0], recording=clips[-1].recording)
    [fold] = [split for split in protocols.k_fold(clips, "shape") if 0 in split.probe]
    assert {"o0", "o19"} <= values(clips, fold.probe, "subject")


def test_k_fold_says_how_many_folds_the_data_allows_and_lets_gait_share_people():
    with pytest.raises(InputError, match="use k-fold:folds=4"):
        protocols.k_fold(images([2, 2], views=9), "shape")
    clips = catalogue(2, 4, 2)
    for split in protocols.k_fold(clips, "gait", folds=4):
        assert values(clips, split.probe, "subject") == values(clips, split.gallery, "subject") == {"p0", "p1"}
