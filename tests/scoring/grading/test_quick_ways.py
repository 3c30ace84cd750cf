"""The patterns that only save time change no result."""

import re
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from crystal_bench.scoring.text import quantities, spelling

PIECES = [
    *"27 .,-(){}[]^~*_$%'/xA\n\t",
    "{,}",
    "**",
    " 1 000",
    "US$",
    "Rs",
    "minus ",
    "Two",
    "half",
    "a dozen",
    "km",
    "é",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=1_500, derandomize=True, deadline=None)
@given(TEXTS)
def test_plain(text):
    quick = spelling.plain(text)
    with patch.object(spelling, "_MAY_BE_DECORATION", re.compile("")):
        assert spelling.plain(text) == quick


@settings(max_examples=1_500, derandomize=True, deadline=None)
@given(TEXTS)
def test_quantities(text):
    everywhere = re.compile(
        quantities._QUANTITY.pattern.removeprefix(quantities._MAY_START), quantities._QUANTITY.flags
    )
    assert quantities.find_quantities(text) == tuple(filter(None, map(quantities._read, everywhere.finditer(text))))
