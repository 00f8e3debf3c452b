import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

from benchbox.core.grouping import connected_components


@given(st.lists(st.sets(st.integers(0, 20), max_size=3), min_size=1, max_size=15))
def test_groups_are_the_connected_components(items):
    shared = np.array([[bool(one & other) for other in items] for one in items])
    assert connected_components(items) == csgraph.connected_components(shared)[1].tolist()
