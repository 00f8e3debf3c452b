from pathlib import Path
from typing import Annotated, Literal

import pytest
from msgspec import Meta

from benchbox import Descriptor, InputError
from benchbox.registry.spec import expand_grid, format_spec, parse_spec


def sample(
    mask,
    *,
    count: Annotated[int, Meta(ge=1, le=9)] = 2,
    power: float = 1.0,
    mode: Literal["plain", "fancy"] = "plain",
    flip: bool = False,
    limit: int | None = None,
    table: Path | None = None,
    bare=3,
):
    return mask


def grid(spec):
    return expand_grid(Descriptor.per_frame("sample", sample), parse_spec(spec)[1], {})


def test_values_take_their_annotated_types():
    [choice] = grid("sample:count=3:power=.5:mode=fancy:flip=True:limit=none:bare=7")
    assert choice.params == {
        "count": 3,
        "power": 0.5,
        "mode": "fancy",
        "flip": True,
        "limit": None,
        "table": None,
        "bare": 7,
    }


def test_commas_make_a_grid_without_repeats():
    found = [(choice.params["count"], choice.params["power"]) for choice in grid("sample:count=1,2:power=1,1.0,2")]
    assert found == [(1, 1), (1, 2), (2, 1), (2, 2)]


def test_a_recorded_choice_selects_itself():
    [choice] = grid("sample:power=1e-7:flip=yes:limit=4")
    assert grid(format_spec(choice.record))[0].params == choice.params


def test_a_windows_path_keeps_its_colon():
    assert parse_spec(r"file:path=C:\data\splits.csv") == ("file", {"path": [r"C:\data\splits.csv"]})


def test_a_file_is_recorded_by_name_and_content(tmp_path):
    codes = set()
    for text in "12":
        (tmp_path / "table.txt").write_text(text)
        [choice] = grid(f"sample:table={tmp_path / 'table.txt'}")
        assert choice.record.params["table"] == "table.txt"
        codes.add(choice.record.code)
    assert len(codes) == 2


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sample:cont=1", "unknown parameter 'cont'; did you mean 'count'"),
        ("sample:count=0", "count=0: expected a whole number >= 1 and <= 9"),
        ("sample:count=1.5", "expected a whole number"),
        ("sample:power=nan", "finite"),
        ("sample:mode=fanzy", "did you mean 'fancy'"),
        ("sample:flip=maybe", "true or false"),
        ("sample:table=nowhere.txt", "no such file"),
        ("sample:count", "write name:key=value"),
        ("sample:count=1,", "write name:key=value"),
        ("sample:count=1:count=2", "given twice"),
        (f"sample:bare={','.join(map(str, range(200)))}:limit={','.join(map(str, range(200)))}", "more than 10000"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_specs_say_what_is_wrong(spec, message):
    with pytest.raises(InputError, match=message):
        grid(spec)


def test_annotations_written_as_text_are_resolved_one_by_one(tmp_path):
    def postponed(mask: "Absent", *, table: "Path", flip: "bool | None" = None, odd: "Absent" = None, loose=None):  # noqa: F821
        return mask

    descriptor = Descriptor.per_frame("postponed", postponed)
    [choice] = expand_grid(descriptor, {"table": [str(tmp_path)], "flip": ["false"], "loose": ["-.5"]}, {})
    assert choice.params == {"table": tmp_path, "flip": False, "odd": None, "loose": -0.5}
    with pytest.raises(InputError, match="does not import"):
        expand_grid(descriptor, {"table": [str(tmp_path)], "odd": ["1"]}, {})


def test_a_default_of_any_type_can_be_given_as_it_was_recorded():
    descriptor = Descriptor.per_frame("any", lambda mask, *, sizes=(2, 4), limit=None: mask)
    [choice] = expand_grid(descriptor, {}, {})
    assert expand_grid(descriptor, parse_spec(format_spec(choice.record))[1], {}) == [choice]


def test_a_positional_argument_is_explained():
    with pytest.raises(InputError, match="keyword-only"):
        expand_grid(Descriptor.per_frame("plain", lambda mask, bins=4: mask), {"bins": ["3"]}, {})


def test_a_message_names_the_multiple_that_is_needed():
    def turned(mask, *, directions: Annotated[int, Meta(ge=4, multiple_of=4)] = 4):
        return mask

    with pytest.raises(InputError, match=r"directions=5: expected a whole number >= 4 and divisible by 4$"):
        expand_grid(Descriptor.per_frame("turned", turned), {"directions": ["5"]}, {})
