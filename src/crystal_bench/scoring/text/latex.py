"""Repair LaTeX whose backslashes nobody escaped, before a JSON or Python reader meets it, or after."""

import re

# \n, \r and \t are real escapes unless a LaTeX command follows; no model means a backspace or a form feed.
_COMMAND = (
    r"[bf][a-zA-Z]|(?:n(?:u|e|eq|eg|abla|ot|otin|mid|leq|geq|parallel|ewline)"
    r"|r(?:ho|m|angle|ceil|floor|vert|ight[a-z]*+)"
    r"|t(?:imes|ext[a-z]*+|heta|an|anh|au|o|op|riangle[a-z]*+|frac|ilde|herefore))(?![a-zA-Z])"
)
_BACKSLASH = re.compile(rf"""(?P<escape>\\(?!{_COMMAND})(?:["\\/bfnrt]|u[0-9a-fA-F]{{4}}))|(?P<quote>\\')|\\""")
_UNESCAPED_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
# What JSON makes of an unescaped \frac, \text or \times. Stripping a text takes a first tab away too.
_EATEN_BACKSLASH = re.compile(r"\f(?=rac)|\t(?=ext[a-z]*\b|imes\b)|^(?=ext\{)")


def escape_latex(source: str) -> str:
    """Double each backslash of JSON source that is no escape."""
    return _BACKSLASH.sub(lambda found: found["escape"] or ("'" if found["quote"] else "\\\\"), source)


def as_json_string(body: str) -> str:
    """Return valid JSON for what stood between a string's quotes, of whichever kind they were."""
    return '"' + _UNESCAPED_QUOTE.sub(lambda found: found[1] or '\\"', escape_latex(body)) + '"'


def restore_backslashes(text: str) -> str:
    return _EATEN_BACKSLASH.sub(lambda found: "\\f" if found[0] == "\f" else "\\t", text)
