"""The learners of sequences and sets, as the harness drives them."""

import numpy as np
import pytest

import benchbox

PIXELS = benchbox.Descriptor.per_window("pixels", lambda masks: np.argwhere(masks[0]), unordered=True)


@pytest.mark.parametrize("transform", ["pool", "codebook:words=4", "codebook:words=4:encoding=fisher"])
def test_sets_are_told_apart(boxes, transform):
    [result] = benchbox.run(PIXELS, dataset=boxes(), transform=transform, jobs=1)
    assert result.scores.clip.accuracy == 1


@pytest.mark.parametrize("flags", [{"transform": "pool:levels=2"}, {"classifier": "dtw"}])
def test_what_needs_an_order_refuses_sets(boxes, flags):
    with pytest.raises(benchbox.InputError, match="sets in no order"):
        benchbox.run(PIXELS, dataset=boxes(), jobs=1, **flags)


def test_match_goes_by_the_descriptors_distance(boxes):
    def accuracy(distance):
        descriptor = benchbox.Descriptor.per_frame("shape", lambda mask: np.array(mask.shape), distance=distance)
        [result] = benchbox.run(descriptor, dataset=boxes(), classifier="match:k=3", jobs=1)
        return result.scores.clip.accuracy

    assert accuracy(lambda a, b: np.abs(a - b).sum()) == 1
    assert accuracy(lambda a, b: np.abs(a - b[:, ::-1]).sum()) == 0
