import pytest
from msgspec.structs import replace

import benchbox
from benchbox.core.components import ComponentRecord
from benchbox.results import scores
from benchbox.results.schema import Prediction


@pytest.fixture
def entry(boxes, shape):
    """`entry("name", wrong)` is a sound result on ten clips a person, mistaken where `wrong(clip)` holds."""
    bases = {}

    def make(name, wrong=lambda clip: False, people=9, params=None, **fields):
        if people not in bases:
            [bases[people]] = benchbox.run(shape, dataset=boxes(people=people, takes=5), jobs=1)
        base = bases[people]
        clips = {clip.name: clip for clip in base.clips}

        def predict(prediction):
            clip = clips[prediction.clip]
            said = {"tall": "wide", "wide": "tall"}[clip.label] if wrong(clip) else clip.label
            return Prediction(clip.name, prediction.split, said, 1 + wrong(clip), [said] * len(prediction.windows))

        predictions = list(map(predict, base.predictions))
        return replace(
            base,
            descriptor=ComponentRecord(name, params or {}),
            predictions=predictions,
            scores=scores.scores(base.clips, predictions),
            breakdown=scores.breakdown(base.clips, predictions, by_view=False),
            **fields,
        )

    return make


@pytest.fixture
def awkward():
    return ["<b>a_b & 50%|c", "[red]x", "=1+1", '\\input{x}$^~#"--`', "</script><img src=x>", "Ünal 歩く\x1b[31m"]
