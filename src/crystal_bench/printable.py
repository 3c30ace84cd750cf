"""Keep text that others wrote from steering a terminal."""

import re

# Control characters but for tabs and line feeds, and the marks that reverse the order of what follows.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    return _STEERING.sub("\ufffd", str(value).replace("\r\n", "\n"))
