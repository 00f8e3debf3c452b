import pytest

from benchbox import InputError
from benchbox.datasets.formats import limits, names, walk

FILES = {"a/x/1.png": b"one", "b/é 1.NPY": b"three", "a/x/2.PNG": b"two"}
LITTER = {"a/x/.DS_Store": b"", "a/x/Thumbs.db": b"", "a/x/._1.png": b"", "__MACOSX/a/x/1.png": b""}


def contents(path):
    return {
        "/".join(names.clip_name_of(source.where).split("/")[-2:]): sorted(file.read() for file in source.files)
        for source in walk.SourceFinder(bool).sources(walk.list_files(path))
        if source.files
    }


@pytest.mark.parametrize("form", ["tree", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar in zip", "zip in tar"])
def test_every_packing_gives_the_same_sources(make, form):
    files = FILES | LITTER
    packed = {
        "tree": files,
        "zip": {"d.ZIP": make.zipped(files)},
        "tar in zip": {"d.zip": make.zipped({"e.tgz": make.tarred(files)})},
        "zip in tar": {"d.tgz": make.tarred({"e.zip": make.zipped(files)})},
    }.get(form) or {f"d.{form}": make.tarred(files, "w:" + form[4:])}
    assert contents(make.write(packed)) == {"a/x": [b"one", b"two"], "b/é 1": [b"three"]}


def test_members_are_never_written_by_name(make, tmp_path, empty_cache):
    files = {"../../a/x/1.png": b"one", f"{tmp_path}/b/y/1.png": b"two"}
    root = make.write({"d.zip": make.zipped(files), "e.tgz": make.tarred(files)})
    assert contents(root) == {"a/x": [b"one"], "b/y": [b"two"]}
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == ["d.zip", "e.tgz"]


@pytest.mark.parametrize("name", ["d.zip", "d.tar.gz", "d.tar"])
def test_cut_off_archives_and_web_pages_are_named(make, name):
    whole = make.zipped(FILES) if name == "d.zip" else make.tarred(FILES, "w:" + name[6:])
    cuts = (1024, 1100, 1540) if name == "d.tar" else (len(whole) // 2, len(whole) - 5)
    for content in (b"", b"<!DOCTYPE html><p>Not found", *(whole[:cut] for cut in cuts)):
        with pytest.raises(InputError, match=f"{name}.*download it again"):
            contents(make.write({name: content}))


@pytest.mark.parametrize(("offset", "value", "cause"), [(10, 9, "Deflate64"), (8, 1, "password")])
def test_zips_that_python_cannot_read_are_named(make, offset, value, cause):
    content = bytearray(make.zipped(FILES))
    content[content.index(b"PK\1\2") + offset] = value
    with pytest.raises(InputError, match=rf"d\.zip.*{cause}.*unpack it first"):
        contents(make.write({"d.zip": content}))


def test_links_are_followed_but_not_in_circles(make, tmp_path):
    root = make.write(FILES)
    (root / "a" / "back").symlink_to(root)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "link").symlink_to(root)
    assert len(list(walk.SourceFinder(bool).sources(walk.list_files(tmp_path / "other")))) == 2
    (root / "a/x/3.png").symlink_to("gone")
    with pytest.raises(InputError, match=r"3\.png.*broken link"):
        contents(root)


@pytest.mark.parametrize("limit", ["UNPACKED_BYTES", "PACKED_CLIP_BYTES", "ARCHIVE_FILES", "ARCHIVE_DEPTH"])
def test_limits(make, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=r"d\.zip.*over the limit"):
        contents(make.write({"d.zip": make.zipped({"e.tgz": make.tarred(FILES)})}))
