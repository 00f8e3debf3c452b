import shutil

import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets import decoding, loading
from benchbox.datasets.folder import folder
from benchbox.datasets.formats import limits

HEADER = "path,subject,label,first,last\n"


def by_name(dataset):
    return {clip.name: clip for clip in dataset.clips}


@pytest.fixture
def files(make):
    return {
        **make.pngs("007/walk/a", make.walker(0, frames=12)),
        "007/run/b.npy": make.npy(make.walker(1)),
        "NA/walk/c.AVI": make.video(make.walker(2)),
    }


def test_a_tree_holds_images_stacks_and_videos(make, files):
    clips = by_name(folder(make.write(files)))
    assert {(clip.subject, clip.label) for clip in clips.values()} == {("007", "walk"), ("007", "run"), ("NA", "walk")}
    assert np.array_equal(clips["007/walk/a"].load(), make.walker(0, frames=12))
    assert np.array_equal(clips["007/run/b"].load(), make.walker(1))
    assert np.array_equal(clips["NA/walk/c"].load(), make.walker(2))


def test_the_fingerprint_ignores_how_clips_are_packed_or_listed(make, files):
    people = {
        f"each/{who}.zip": make.zipped({name.removeprefix(strip): data for name, data in files.items() if who in name})
        for who, strip in (("007", ""), ("NA", "NA/"))
    }
    sheet = "\ufeffMy clips;;\n\nLabel; PATH ;Subject\n"
    sheet += "walk;007\\walk\\a;007\n;;\nrun;007/run/b.npy;007\nwalk;NA/walk/c.AVI;NA\n"
    root = make.write(
        {f"high/mine/mine/{name}": data for name, data in files.items()}
        | {f"up/listed/{name}": data for name, data in files.items()}
        | {
            "all.zip": make.zipped(files),
            "up/listed/clips.csv": sheet,
            "up/listed/splits.csv": "clip,fold,role",
            **people,
        }
    )
    places = "high", "high/mine/mine", "all.zip", "each", "up", "up/listed", "up/listed/clips.csv"
    assert len({loading.load("folder", root / place).info.fingerprint for place in places}) == 1


def test_clips_are_decoded_once_and_again_after_a_change(make, files, monkeypatch):
    root = make.write(files)
    before = folder(root)
    with monkeypatch.context() as patch:
        patch.delattr(decoding, "decode")
        assert folder(root) == before
    make.write(make.pngs("007/walk/a", make.walker(5, frames=1)))
    assert np.array_equal(by_name(folder(root))["007/walk/a"].load()[0], make.walker(5)[0])
    shutil.rmtree(root / "NA")
    assert len(folder(root).clips) == 2


def test_what_is_not_a_clip_is_reported(make, files):
    root = make.write(
        files | {"NA/run/d/notes.txt": "", "NA/stray.npy": b"", "NA/run/e.npy": make.npy(make.walker() & False)}
    )
    dataset = folder(root)
    assert [clip.name for clip in dataset.absent] == ["NA/run/d"]
    assert "NA/stray" in dataset.notes[0] and str(root) not in dataset.notes[0]
    assert not by_name(dataset)["NA/run/e"].load().any()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a/b.npy"], "expected SUBJECT/LABEL/CLIP"),
        (["a/walk/side/1.npy", "b/walk/side/1.npy"], "do not lie in one tree"),
        (["ann/walk/1.npy", "Ann/run/1.npy"], "'Ann' and 'ann' look like one"),
    ],
)
def test_trees_that_would_be_misread_are_refused(make, names, message):
    with pytest.raises(InputError, match=message):
        folder(make.write(dict.fromkeys(names, make.npy(make.walker()))))


def test_a_subject_may_share_a_name_with_a_folder_above(make):
    root = make.write({f"ann/clips/{who}/walk/1.npy": make.npy(make.walker()) for who in ("ann", "bob")})
    assert len(folder(root / "ann/clips").clips) == 2


def test_for_gait_the_label_is_the_person(make, files):
    root = make.write(files)
    clip = by_name(folder(root, task="gait"))["007/run/b"]
    assert (clip.label, clip.condition) == ("007", "run")
    make.write({"a.csv": "path,subject,take\n007/run/b.npy,007,01"})
    assert [(clip.label, clip.take) for clip in folder(root, task="gait").clips] == [("007", "01")]


@pytest.mark.parametrize("name", ["long", "long.npy", "long.avi"])
def test_ranges_count_from_one_and_overlaps_are_one_recording(make, name):
    masks = make.walker(frames=300)
    masks[np.arange(300), np.arange(300) // 10, np.arange(300) % 10 + 50] = True
    ranges = [(2, 10), (10, 20), (3, 4), (20, 270), (271, 280), (281, ""), ("", 1)]
    rows = "".join(f"{name},ann,walk,{first},{last}\n" for first, last in ranges)
    sources = {"long.npy": make.npy(masks), "long.avi": make.video(masks), **make.pngs("long", masks, start=50)}
    clips = by_name(folder(make.write(sources | {"a.csv": HEADER + rows})))
    found = [clips[f"{name}[{first}-{last}]"] for first, last in ranges]
    for clip, (first, last) in zip(found, ranges, strict=True):
        assert np.array_equal(clip.load(), masks[(first or 1) - 1 : last or None])
    assert len({clip.recording for clip in found[:4]}) == 1
    assert [bool(clip.recording) for clip in found] == [True] * 4 + [False] * 3


def test_ranges_by_the_numbers_in_names(make):
    root = make.write(make.pngs("a", make.walker(), start=216) | {"a.csv": HEADER + "a,ann,walk,217,219"})
    assert np.array_equal(folder(root, numbering="name").clips[0].load(), make.walker()[1:4])
    with pytest.raises(InputError, match=r"line 2.*numbering=name"):
        folder(root)


def test_named_recordings_backgrounds_and_absolute_paths(make, tmp_path):
    masks = make.walker(step=0)
    videos = {"a.avi": make.video(make.filmed(masks)), "empty.avi": make.video(make.filmed(masks & False))}
    root = make.write(videos | {"b.npy": make.npy(masks[:3])})
    (tmp_path / "lists").mkdir()
    (sheet := tmp_path / "lists/a.csv").write_text(
        f"path,subject,label,recording,background\n{root}/a.avi,ann,wave,r,../data/empty.avi\n../data/b.npy,ann,wave,r,"
    )
    one, other = (dataset := folder(sheet)).clips
    assert (one.name, other.name) == ("a.avi", "b.npy")
    assert one.recording == other.recording != ""
    assert make.overlap(one.load(), masks) > 0.9
    assert dataset.notes[0].endswith("median background: 1.")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.npy,ann,walk,,", "'gone.npy' does not exist"),
        ("a.npy,,walk,,", "'subject' is empty"),
        ("a.npy,ann,walk,0,3", "within frames 1 to 6"),
        ("a.npy,ann,walk,2,7", "within frames 1 to 6"),
        ("a.avi,ann,walk,2,7", "within frames 1 to 6"),
        ("a.avi,ann,walk,7,", "within frames 1 to 6"),
        ("a.npy,ann,walk,4,3", "comes before"),
        ("a.npy,ann,walk,1.000,", "plain digits"),
        ("a.npy,bob,walk,1,2", "listed twice"),
        ("a.npy,ann,walk,1,3,5", "more cells"),
    ],
)
def test_bad_rows_are_named_by_line(make, row, message):
    sources = {"a.npy": make.npy(make.walker()), "a.avi": make.video(make.walker())}
    with pytest.raises(InputError, match=f"a.csv, line 4: .*{message}"):
        folder(make.write(sources | {"a.csv": f"{HEADER}a.npy,ann,walk,1,2\n\n{row}"}))


def test_a_long_clip_is_refused_but_may_be_cut(make, monkeypatch):
    monkeypatch.setattr(limits, "CLIP_FRAMES", 5)
    root = make.write({"ann/walk/a.npy": make.npy(make.walker())})
    with pytest.raises(InputError, match=r"a\.npy is over the limit of 5 frames"):
        folder(root)
    assert len(folder(make.write({"a.csv": HEADER + "ann/walk/a.npy,ann,walk,2,"})).clips[0].load()) == 5
