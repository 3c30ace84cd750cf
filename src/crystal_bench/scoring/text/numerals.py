"""Bring other ways of writing digits to one: other scripts, Chinese numerals, and decimal commas."""

import re
import unicodedata

# 1,250.5 and India's 1,25,000, without sign or unit. Prose and formulas share it.
NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,2}(?:,\d\d){1,4},\d{3}(?!\d)|\d{1,60}+)(?:\.\d{1,60}+)?"

_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
# 1.234.567, and 1.284,50 or 12,50 € can each be read in one way only.
_OTHER_GROUPING = re.compile(
    r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3}){2,}+|(?:[. ]\d{3})++,\d\d?|,\d\d(?= ?€))(?![\d/]|[.,]\d)"
    r"|(?<=€)\d{1,3},\d\d$"
)
# 1 800 and 1'800, but not the mixed number 1 125/500, nor a block of a code such as DE89 370 0044.
_SPACED_THOUSANDS = re.compile(r"(?<![\w.,^/])(?<!\d )[1-9]\d{0,2}(?:[ ']\d{3}(?!\d)){1,9}+(?!/\d| \d)")
# 3,5 and 0,125, but not 1,250 or the list 1,2,3.
_DECIMAL_COMMA = re.compile(r"(?<![\d.,(\[])(?:(\d++),(\d\d?|\d{4,}+)|(0),(\d{3}))(?![\d)\]]|[.,]\d)")
# A whole cell of a spreadsheet whose decimal mark is a comma, such as "1.234,5 €".
_DECIMAL_COMMA_CELL = re.compile(
    r"([-−$€£ ]*)(0(?=,)|\d{1,3}(?:[. \xa0]\d{3})+|\d+(?!,\d{3}(?!\d))),(\d+)( ?[^\d,]{0,8})"
)

ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"),
    *("twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth"),
    "twentieth",
)
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_COMPOUND_ORDINAL = re.compile(rf"\b({'|'.join(TENS)})(?:-| (?!second))({'|'.join(ORDINALS[:9])})\b", re.IGNORECASE)
_HAN_DIGITS = {**dict(zip("零一二三四五六七八九", range(10), strict=True)), "〇": 0, "两": 2}
_HAN_PLACES = {"十": 10, "百": 100, "千": 1_000}
_HAN_MYRIADS = {"万": 10**4, "萬": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8}
# 3万 and 1.2亿
_WITH_MYRIADS = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,8}})?) ?([{''.join(_HAN_MYRIADS)}]|[百千](?![米克瓦分]))")
# 八 and 十二个, but not the 一 of 一共, "altogether".
_HAN_NUMBER = re.compile(
    rf"(?<!第)[{''.join([*_HAN_DIGITS, *_HAN_PLACES])}]"
    rf"[{''.join([*_HAN_DIGITS, *_HAN_PLACES])}万萬亿億]{{0,20}}+(?![共起样些般定直角边形])"
)


def plain_digits(text: str) -> str:
    """Write every script's digits as ours, and regroup the numbers that can be read in one way only."""
    text = _OTHER_DIGIT.sub(lambda found: str(unicodedata.digit(found[0])), text)
    text = _COMPOUND_ORDINAL.sub(_in_digits, text)
    text = _OTHER_GROUPING.sub(lambda found: re.sub("[ .]", "", found[0]).replace(",", "."), text)
    return _SPACED_THOUSANDS.sub(lambda found: re.sub("[ ']", "", found[0]), text)


def as_one_number(text: str) -> str:
    """Read what is a number only where one is expected: elsewhere 2,5 is a list, and 八 a word."""
    text = _DECIMAL_COMMA.sub(lambda found: ".".join(filter(None, found.groups())), text)
    text = _WITH_MYRIADS.sub(lambda found: f"{float(found[1]) * (_HAN_MYRIADS | _HAN_PLACES)[found[2]]:.15g} ", text)
    if not re.search(r"\d", text):
        text = _HAN_NUMBER.sub(lambda found: f" {_han_value(found[0])} ", text)
    return " ".join(re.sub(r"[负負] *(?=\d)", " -", text).split())


def with_decimal_point(cell: str) -> str:
    """Rewrite a text that is one number, and comes from where a comma is known to be the decimal mark."""
    found = _DECIMAL_COMMA_CELL.fullmatch(cell)
    return f"{found[1]}{re.sub('[^0-9]', '', found[2])}.{found[3]}{found[4]}" if found else cell


def _in_digits(ordinal: re.Match[str]) -> str:
    units = ORDINALS.index(ordinal[2].lower()) + 1
    return f"{TENS[ordinal[1].lower()] + units}{ordinal[2][-2:].lower()}"


def _han_value(text: str) -> int:
    total = group = digit = 0
    for sign in text:
        if sign in _HAN_DIGITS:
            digit = 10 * digit + _HAN_DIGITS[sign]
        elif sign in _HAN_PLACES:
            group, digit = group + (digit or 1) * _HAN_PLACES[sign], 0
        else:
            total, group, digit = total + (group + digit) * _HAN_MYRIADS[sign], 0, 0
    return total + group + digit
