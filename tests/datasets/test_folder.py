import shutil
from functools import partial

import cv2
import numpy as np
import pytest

from benchbox import InputError
from benchbox.core.clips import LONG_GAP
from benchbox.datasets import decoding, loading, where
from benchbox.datasets import folder as module
from benchbox.datasets.formats import limits

folder = partial(module.folder, selected=where.select_all)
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
    table = "\ufeffMy clips;;\n\nLabel; PATH ;Subject\n"
    table += "walk;007\\walk\\a;007\n;;\nrun;007/run/b.npy;007\nwalk;NA/walk/c.AVI;NA\n"
    root = make.write(
        {f"high/mine/mine/{name}": data for name, data in files.items()}
        | {f"up/listed/{name}": data for name, data in files.items()}
        | {
            "all.zip": make.zipped(files),
            "up/listed/clips.csv": table,
            "up/listed/splits.csv": "clip,fold,role",
            **people,
        }
    )
    places = "high", "high/mine/mine", "all.zip", "each", "up", "up/listed", "up/listed/clips.csv"
    assert len({loading.load_dataset("folder", root / place).info.fingerprint for place in places}) == 1


def test_clips_are_decoded_once_and_again_after_a_change(make, files, monkeypatch):
    root = make.write(files)
    before = folder(root)
    with monkeypatch.context() as patch:
        patch.delattr(decoding, "decode_clip")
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
        (["notes.txt"], "expected SUBJECT/LABEL/CLIP"),
        (["a/walk/side/1.npy", "b/walk/side/1.npy"], "do not lie in one tree"),
        (["train/walk/1.npy", "Test/walk/1.npy"], "'Test' and 'train' would be taken for people"),
        (["gallery/001/1.npy", "probe/001/1.npy"], "'gallery' and 'probe' would be taken for people"),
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
    (table := tmp_path / "lists/a.csv").write_text(
        f"path,subject,label,recording,background\n{root}/a.avi,ann,wave,r,../data/empty.avi\n../data/b.npy,ann,wave,r,"
    )
    one, other = (dataset := folder(table)).clips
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


@pytest.mark.parametrize("pack", ["zip", "tgz"])
def test_a_list_inside_an_archive(make, files, pack):
    rows = "007/walk/a,ann,stroll,2,5\nNA/walk/c.AVI,bob,stroll,,\n"
    inside = {f"mine/{name}": data for name, data in (files | {"list.csv": (HEADER + rows).encode()}).items()}
    root = make.write({f"a.{pack}": make.zipped(inside) if pack == "zip" else make.tarred(inside)})
    one, other = folder(root).clips
    assert (one.name, one.subject, other.name, other.label) == ("007/walk/a[2-5]", "ann", "NA/walk/c.AVI", "stroll")
    assert np.array_equal(one.load(), make.walker(0, frames=12)[1:5])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.csv", HEADER.encode("utf-16"), "UTF-8"), ("clips.csv", "take,subject,label", "no column 'path'")],
)
def test_a_faulty_list_is_not_passed_over(make, files, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        folder(make.write(files | {name: content}))


@pytest.mark.parametrize("packed", [False, True])
def test_files_among_the_clips_that_were_not_read_are_reported(make, files, packed):
    files |= dict.fromkeys(["README.txt", "NA/jump/1.nii", "007/walk/a/13.exr", "007/walk/a/Thumbs.db"], b"")
    [note] = folder(make.write({"a.zip": make.zipped(files)} if packed else files)).notes
    assert note == "Files among the clips that were not read: 2 (007/walk/a/13.exr, NA/jump/1.nii)."


def test_gaps_are_reported_and_long_ones_are_breaks(make):
    masks = make.walker(frames=12)
    parts = (masks[:4], 1), (masks[4:8], 5 + LONG_GAP), (masks[8:], 10 + 2 * LONG_GAP)
    root = make.write({name: data for part in parts for name, data in make.pngs("ann/walk/a", *part).items()})
    dataset = folder(root)
    assert dataset.clips[0].breaks == (8,) and np.array_equal(dataset.clips[0].load(), masks)
    assert f"1 (ann/walk/a). Frames missing: {2 * LONG_GAP + 1}." in dataset.notes[0]
    rows = "".join(f"ann/walk/a,ann,walk,{cells}\n" for cells in ("3,10", "9,", ",8"))
    assert [clip.breaks for clip in by_name(folder(make.write({"a.csv": HEADER + rows}))).values()] == [(), (6,), ()]


@pytest.mark.parametrize("listed", [False, True])
def test_fragments_of_a_person_in_place_are_refused(make, listed):
    masks = make.walker(frames=30, step=0).repeat(2, 1).repeat(2, 2)
    for t, mask in enumerate(masks.view(np.uint8)):
        cv2.line(mask, (24, 36), (50, 36 + round(22 * np.sin(t / 2))), 1, 5)
    files = {"ann/wave/a.avi": make.video(make.filmed(masks)), "empty.avi": make.video(make.filmed(masks & False))}
    root = make.write(files | ({"a.csv": HEADER + "ann/wave/a.avi,ann,wave,,"} if listed else {}))
    with pytest.raises(InputError, match=r"a\.avi.*only fragments.*Give a background"):
        folder(root)
    assert make.overlap(folder(root, background=root / "empty.avi").clips[0].load(), masks) > 0.9


def test_direction_is_not_stated_unless_given(make, files):
    root = make.write(files)
    assert (folder(root).directional, folder(root, directional=False).directional) == (None, False)


@pytest.mark.parametrize("cells", ["12.0,walk", "12,walk.", "12,walk\0", "12,\x1b[32mwalk\x1b[0m"])
def test_slips_that_would_make_another_person_or_class_are_refused(make, cells):
    rows = f"a.npy,12,walk,1,2\na.npy,{cells},3,4"
    with pytest.raises(InputError, match="look like one"):
        folder(make.write({"a.npy": make.npy(make.walker()), "a.csv": HEADER + rows}))


def test_a_long_clip_is_refused_but_may_be_cut(make, monkeypatch):
    monkeypatch.setattr(limits, "CLIP_FRAMES", 5)
    root = make.write({"ann/walk/a.npy": make.npy(make.walker())})
    with pytest.raises(InputError, match=r"a\.npy is over the limit of 5 frames"):
        folder(root)
    assert len(folder(make.write({"a.csv": HEADER + "ann/walk/a.npy,ann,walk,2,"})).clips[0].load()) == 5
