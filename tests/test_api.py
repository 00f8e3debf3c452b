import numpy as np
import pytest

import benchbox
from benchbox import InputError


@pytest.mark.parametrize(
    "flags",
    [
        {"seed": "1"},
        {"seed": None},
        {"jobs": 1.5},
        {"where": {"label": "walk"}},
        {"data": 3},
        {"out": True},
        {"plugin": [None]},
        {"tune": "no"},
        {"descriptors": "hu"},
        {"descriptor": 3},
        {"classifier": 3},
        {"dataset": None},
        {"windows": 12},
    ],
    ids=str,
)
def test_a_bad_argument_is_an_input_error(flags):
    with pytest.raises(InputError):
        benchbox.run(**{"descriptor": "hu", "dataset": "mannequin:people=2:height=48"} | flags)


def test_results_load_from_files_and_show_as_tables(boxes, shape, tmp_path):
    named = benchbox.Descriptor.per_frame("<b>x", shape.function)
    [result] = results = benchbox.run(named, dataset=boxes(), out=tmp_path)
    assert benchbox.read(tmp_path) == results
    assert len(repr(result)) < 120
    for shown in (results, benchbox.rank(results)):
        html = shown._repr_html_()
        assert "<table" in html and "&lt;b&gt;x" in html and "synthetic" in html


@pytest.mark.slow
def test_show_returns_a_figure():
    assert benchbox.show("meh", dataset="mannequin:people=1")._repr_png_().startswith(b"\x89PNG")


def test_the_error_holds_the_mask_that_a_descriptor_failed_on(boxes):
    with pytest.raises(benchbox.PluginError) as caught:
        benchbox.run(lambda mask: [1 // (mask.shape[1] - 35)], dataset=boxes())
    assert np.array_equal(caught.value.masks, benchbox.crop(np.ones((8, 31), bool)))
