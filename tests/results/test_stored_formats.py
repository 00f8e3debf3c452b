"""Files of synthetic data in each stored format. They are never rewritten: every later release must open them."""

import json
from pathlib import Path

import msgspec
import pytest

import benchbox
from benchbox.plugin_checks.synthetic_masks import mannequin_masks

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["result-1.json", "result-2.json"])
def test_a_result_opens_verifies_and_ranks(name):
    assert list(benchbox.verify(STORED / name).values()) == [[]]
    [ranking] = benchbox.rank(STORED / name).board.rankings
    [entry] = [entry for entry in ranking.entries if entry.name.descriptor == "hu"]
    assert entry.score.counts.total.sum() == 20


def test_every_field_of_format_1_is_kept():
    stored = json.loads((STORED / "result-1.json").read_text())
    [result] = benchbox.read(STORED / "result-1.json")
    assert stored.items() <= msgspec.json.decode(msgspec.json.encode(result)).items()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_model_opens_and_still_knows_its_classes(path):
    for action in ("jack", "walk"):
        assert [segment.label for segment in benchbox.predict(mannequin_masks(action, 24, height=64), model=path)] == [
            action
        ]
