import base64

from hypothesis import given
from hypothesis import strategies as st

from benchbox.results.packing import decode_base85


@given(st.binary(max_size=40))
def test_base85_is_decoded_as_the_standard_library_encodes_it(content):
    assert decode_base85(base64.b85encode(content).decode()) == content
