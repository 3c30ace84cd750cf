"""Show the LaTeX in a text as MathML. All else, and what does not convert, stays escaped text."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

# Between single dollars there must be no price: "$5 and $7".
_FORMULA = re.compile(
    r"\$\$([^$]{1,2000})\$\$|\\\[(.{1,2000}?)\\\]|(\\begin\{[a-zA-Z]+\*?\}(?:(?!\\begin).){1,2000}?\\end\{[a-zA-Z]+\*?\})"
    r"|\\\((.{1,600}?)\\\)|(?<!\\)\$(?=\S)([^$\n]{1,600})(?<=[^\s\\])\$(?!\d)"
    # An answer, and a formula that a reason quotes, come without delimiters.
    r"|(?<![^\s(\"'])([\w^{}()=+/-]{0,40}\\[a-zA-Z]{2,}(?:\{(?:[^{}]|\{[^{}]{0,99}\}){0,199}\}|[\w^=+/\\-]|\.\d){0,99})",
    re.DOTALL,
)
# The library lays out only align*, which these are kinds of.
_ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:align(?:ed)?|split|gather(?:ed)?|eqnarray)\*?\}")
_ATTRIBUTES = ("accent", "columnalign", "linethickness", "mathvariant", "stretchy", "width")


def has_maths(text: str) -> bool:
    return with_maths(text) != escape(text)


def with_maths(text: str) -> Markup:
    parts, position = [], 0
    for found in _FORMULA.finditer(text):
        parts += [escape(text[position : found.start()]), _mathml(found[found.lastindex or 0]) or escape(found[0])]
        position = found.end()
    return Markup().join([*parts, escape(text[position:])])


@lru_cache(maxsize=4_096)
def _mathml(latex: str) -> Markup | None:
    # A macro can expand without end.
    if re.search(r"\\(?:(?:re)?new|def|Declare)", latex):
        return None
    try:
        written = _written(convert_to_element(_ALIGNED.sub(r"\1{align*}", latex)))
    except Exception:  # noqa: BLE001  The library's errors have no common base.
        return None
    # An unknown command, as in the path C:\temp, is no formula.
    if re.search(r"<mi>\\[a-zA-Z]", written):
        return None
    return Markup('<span class="formula">{}</span>').format(written) if "<mtable" in written else written


def _written(element: Element) -> Markup:
    """The library's own writer leaves the contents of \\text unescaped, and keeps links."""
    tag = element.tag if re.fullmatch("m[a-z]+", element.tag) else "mrow"
    attributes = "".join(f' {name}="{escape(element.attrib[name])}"' for name in _ATTRIBUTES if name in element.attrib)
    inside = escape(html.unescape(element.text or "")) + Markup().join(map(_written, element))
    return Markup(f"<{tag}{attributes}>{inside}</{tag}>")
