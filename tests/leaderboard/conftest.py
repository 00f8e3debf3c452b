import pytest
from msgspec.structs import replace

import benchbox
from benchbox.core.components import ComponentRecord
from benchbox.results import scores
from benchbox.results.schema import Prediction


@pytest.fixture(scope="session")
def base_results():
    """One real run on `boxes` for each number of people, which `entry` copies."""
    return {}


@pytest.fixture
def entry(boxes, shape, base_results):
    """`entry("name", wrong)` is a valid result on ten clips a person, mistaken where `wrong(clip)` holds.

    `on` renames its dataset. Datasets with different names must also differ in their number of `people`.
    """

    def make(name, wrong=lambda clip: False, people=9, params=None, on=None, **fields):
        if people not in base_results:
            [base_results[people]] = benchbox.run(shape, dataset=boxes(people=people, takes=5), jobs=1)
        base = base_results[people]
        clips = {clip.name: clip for clip in base.clips}

        def predict(prediction):
            clip = clips[prediction.clip]
            label = {"tall": "wide", "wide": "tall"}[clip.label] if wrong(clip) else clip.label
            return Prediction(clip.name, prediction.split, label, 1 + wrong(clip), [label] * len(prediction.windows))

        predictions = list(map(predict, base.predictions))
        result = replace(
            base,
            descriptor=ComponentRecord(name, params or {}),
            predictions=predictions,
            scores=scores.compute_scores(base.clips, predictions),
            breakdown=scores.compute_breakdown(base.clips, predictions, by_view=False),
            **fields,
        )
        return replace(result, dataset=replace(result.dataset, name=on)) if on else result

    return make


@pytest.fixture
def suite(tmp_path):
    """`suite(top, *experiments)` writes a suite from the text of its top and of each experiment."""

    def write(top="", *experiments, folder=tmp_path):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "suite.toml"
        path.write_text("\n[[experiment]]\n".join([top, *experiments]), "utf-8")
        return path

    return write


@pytest.fixture
def awkward():
    return ["<b>a_b & 50%|c", "[red]x", "=1+1", '\\input{x}$^~#"--`', "</script><img src=x>", "Ünal 歩く\x1b[31m"]
