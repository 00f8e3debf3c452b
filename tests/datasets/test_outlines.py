import cv2
import numpy as np
import pytest

import benchbox
from benchbox import InputError
from benchbox.datasets.outlines import outline_to_mask


def blob(seed, count=40):
    """A star-shaped outline without any symmetry."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 100 + 30 * np.sin(2 * angles + seed) + 20 * np.cos(3 * angles)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).round(2)


def lines(points, template="{} {}"):
    return "".join(template.format(*point) + "\n" for point in points)


def load(path, parameters=""):
    return benchbox.load(f"folder:task=shape{parameters}", data=path)


def labels(dataset):
    return dict(zip(dataset.clips["clip"], dataset.clips["label"], strict=True))


def has_outline(dataset, name, outline):
    return np.array_equal(dataset.masks(name)[0], outline_to_mask(outline))


def test_an_ellipse_has_its_area_and_moments_in_any_unit():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    for scale, offset in [(1e-6, 0), (1, -500), (1e3, 1e9)]:
        mask = outline_to_mask(np.column_stack([2 * np.cos(angles), np.sin(angles)]) * scale + offset)
        moments = cv2.moments(mask.view(np.uint8))
        assert moments["m00"] == pytest.approx(np.pi * 128 * 64, rel=0.02)
        assert moments["mu20"] / moments["mu02"] == pytest.approx(4, rel=0.02)


def test_the_scale_does_not_depend_on_rotation_and_holes_stay_empty():
    turned = blob(0) @ [[0.8, 0.6], [-0.6, 0.8]]
    area = outline_to_mask(blob(0)).sum()
    assert outline_to_mask(turned).sum() == pytest.approx(area, rel=0.01)
    assert outline_to_mask(blob(0), [blob(0) / 2]).sum() == pytest.approx(0.75 * area, rel=0.02)


@pytest.mark.parametrize(
    ("outline", "message"),
    [
        (blob(0)[:2], "at least 3 rows"),
        ([[0, 0], [1, np.nan], [1, 1]], "NaN"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        (np.random.default_rng(0).permutation(blob(0)), "in order"),
        (sorted(blob(0).tolist()), "in order"),
    ],
)
def test_what_is_no_outline_is_refused(outline, message):
    with pytest.raises(InputError, match=message):
        outline_to_mask(outline)


@pytest.mark.parametrize(
    "text",
    [
        lines(blob(0)),
        "Leaf 1\r\n# traced\r\nX Y\r\n" + lines(blob(0), " {}\t{}\r"),
        lines(blob(0), "{},{}"),
        lines(blob(0), "{};{}").replace(".", ","),
        lines(blob(0), "{:.6e} {:.6e}"),
        "x,y,\n" + lines(blob(0), "{},{},"),
        '"","y","x"\n' + "".join(f"{row},{y},{x}\n" for row, (x, y) in enumerate(blob(0))),
        "id,x,y\n" + "".join(f"{row},{x},{y}\n" for row, (x, y) in enumerate(blob(0))),
    ],
    ids=range(8),
)
def test_a_file_for_each_outline_takes_its_label_from_its_folder(make, text):
    dataset = load(make.write({"oak/1.txt": text, "elm/1.csv": lines(blob(1)), "README.txt": "Two leaves"}))
    assert labels(dataset) == {"elm/1": "elm", "oak/1": "oak"}
    assert has_outline(dataset, "oak/1", blob(0))


def test_outline_files_take_labels_from_a_list_or_a_pattern(make):
    root = make.write({"a/oak-1.txt": lines(blob(0)), "a/elm-2.txt": lines(blob(1)), "l.csv": "id,label\noak-1,x"})
    assert labels(load(root / "a")) == {"elm-2": "", "oak-1": ""}
    assert labels(load(root / "a", ":pattern={label}-*")) == {"elm-2": "elm", "oak-1": "oak"}
    assert labels(load(root / "a", f":labels={root / 'l.csv'}")) == {"oak-1": "x"}
    assert has_outline(load(root / "l.csv"), "a/oak-1.txt", blob(0))


def long_table(header="specimen_id,coord_id,x,y", template="{0},{1},{2},{3}"):
    rows = [template.format(seed, number, *point) for seed in range(3) for number, point in enumerate(blob(seed))]
    return "\n".join([header, *rows])


def test_a_long_table_is_sorted_by_its_point_numbers_and_labelled_by_a_list(make):
    header, *rows = long_table().splitlines()
    root = make.write({"a.csv": "\n".join([header, *sorted(rows)]), "meta.csv": "specimen_id,Genus\n2,AN\n0,AE"})
    dataset = load(root / "a.csv", f":labels={root / 'meta.csv'}:label_column=genus")
    assert labels(dataset) == {"0": "AE", "2": "AN"}
    assert has_outline(dataset, "2", blob(2))
    assert "list of labels: 1 (1)" in dataset.data.notes[-1]


def test_a_long_table_may_hold_its_labels_and_subjects(make):
    root = make.write({"a.csv": long_table("wing;genus;fly;x;y", "w{0};g{0};f;{2};{3}").replace(".", ",")})
    dataset = load(root, ":id_column=wing:label_column=genus:subject_column=fly")
    assert labels(dataset) == {"w0": "g0", "w1": "g1", "w2": "g2"}
    assert set(dataset.clips["subject"]) == {"f"}
    assert has_outline(dataset, "w1", blob(1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long_table("wing,x,y", "{0},{2},{3}"), "id_column=wing"),
        (long_table("id,wing,x,y", "{1},{0},{2},{3}"), "two outlines"),
        (long_table("id,label,x,y", "1,{0},{2},{3}"), "two outlines"),
        (long_table("id,side,x,y", "1,{0},{2},{3}"), "whose 'side' changes"),
        (long_table("id,point,x,y", "1,{1},{2},{3}"), "same number"),
        (long_table() + "\n2,99,NA,1", "must be a number"),
        (lines(blob(0)) + "1 2 3", "line 41: expected two numbers"),
        (lines(blob(0)) + "1,2,3", "line 41: expected two numbers"),
        ("x\ty\n1,200\t5\n900\t300\n20\t20", "thousands or decimals"),
    ],
    ids=range(9),
)
def test_tables_that_would_be_misread_are_refused(make, text, message):
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        load(make.write({"a.csv": text}) / "a.csv")


def test_tps_outlines_curves_and_dense_landmarks_are_shapes_with_y_up(make):
    curves = f"CURVES=2\nPOINTS=15\n{lines(blob(1)[14::-1])}POINTS=25\n{lines(blob(1)[:14:-1])}"
    text = (
        f"LM=1\n0 0\nOUTLINES=1\nPOINTS=40\n{lines(blob(0))}IMAGE=C:\\fl\xe4kes\\a.jpg\nID=0\nSCALE=0.01\n"
        f"lm=0\n{curves}image=b.jpg\nid=1\n"
        f"LM=40\n{lines(blob(2)).replace('.', ',')}IMAGE=c.jpg\nID=2\nCOMMENT=x=1\n"
        f"LM=5\n{lines(blob(2)[::8])}IMAGE=d.jpg\nID=3\n"
    )
    root = make.write({"a.TPS": text.replace("\n", "\r\n").encode("cp1252"), "l.csv": "id,label\n0,p\nb.jpg,q\nc,r"})
    dataset = load(root / "a.TPS", f":labels={root / 'l.csv'}")
    assert labels(dataset) == {"a": "p", "b": "q", "c": "r"}
    assert all(has_outline(dataset, name, blob(seed) * (1, -1)) for seed, name in enumerate("abc"))
    assert "1 specimens whose landmarks" in " ".join(dataset.data.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LM=0\nOUTLINES=1\nPOINTS=3\n1 2\n3 4\nID=1", "line 3: POINTS=3 is followed by 4 numbers"),
        ("LM3=1\n1 2 3", "3-D landmarks are not read"),
        ("LM=3\n0 0\n1 0\n0 1", "only 1 specimens whose landmarks"),
        ("", "not a TPS file"),
    ],
)
def test_bad_tps_files_are_named(make, text, message):
    with pytest.raises(InputError, match=rf"a\.tps.*{message}"):
        load(make.write({"a.tps": text}))
