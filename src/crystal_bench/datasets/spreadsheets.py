"""Read CSV, TSV and xlsx as people save them: any separator, blank rows, a title above the header."""

import calendar
import csv
import io
import logging
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.columns import Columns, plain_name
from crystal_bench.scoring.text.numerals import with_decimal_point

logger = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_ROWS_BEFORE_HEADER = 30
_LARGEST_UNPACKED_WORKBOOK = 500_000_000
_COMMA_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_DECIMAL_POINT = re.compile(r"-?(?:0\.\d+|\d+\.(?!\d{3}$)\d+)")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|average):?", re.IGNORECASE)
_LONGEST_NUMBER = 40
_NUMBER_FIELDS = ("answer", "response", "choices", "options")
_QUOTE_CELLS = "Put quotes around each cell that holds the separator."

Record = tuple[str, dict[str, Any]]


def read_separated(path: Path, columns: Columns) -> Iterator[Record]:
    text = path.read_bytes().decode("utf-8-sig")
    csv.field_size_limit(2**31 - 1)

    def recognised(separator: str) -> int:
        rows = islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), _ROWS_BEFORE_HEADER)
        return max((len(columns.find(set(map(plain_name, row)))) for row in rows), default=0)

    separator = max("\t" + _SEPARATORS if path.suffix.lower() == ".tsv" else _SEPARATORS, key=recognised)
    records = _records(path, _csv_rows(text, separator), columns)
    return _with_decimal_points(path, list(records), columns) if separator == ";" else records


def read_workbook(path: Path, columns: Columns) -> Iterator[Record]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED_WORKBOOK:
            raise InputError("it unpacks to more than 500 MB. Save it as CSV or JSON Lines.")
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=data_only)
        for data_only in (True, False)
    )
    holds_replies = "response" in columns.names

    def rows(name: str) -> Iterator[list[str]]:
        # Some writers store a wrong sheet size, which would cut rows off.
        for book in (values, formulas):
            book[name].reset_dimensions()
        for cells, written in zip(values[name].rows, formulas[name].rows, strict=True):
            # A styled cell far to the right pads its row with thousands of empty ones.
            width = max(
                (column for column, source in enumerate(written, start=1) if source.value is not None), default=0
            )
            yield [
                _cell_text(cell, source, holds_replies) for cell, source in zip(cells, written[:width], strict=False)
            ]

    names = [sheet.title for sheet in values.worksheets]
    fitting = [name for name in names if _header_position(list(islice(rows(name), _ROWS_BEFORE_HEADER)), columns) >= 0]
    if len(fitting) > 1:
        raise InputError(f"the sheets {some_of(fitting)} all look like the data. Keep one sheet in the file.")
    return _records(path, rows((fitting or names)[0]), columns)


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            done = reader.line_num
            yield [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in row]
    except csv.Error as error:
        raise InputError(
            f"the row that starts on line {done + 1} has a stray or unclosed quote ({error}). "
            "Put the cell in quotes, and double each quote inside it."
        ) from error


def _header_position(rows: list[list[str]], columns: Columns) -> int:
    """The header is the row that names the most fields: a title may be a field's name too."""
    known = [len(columns.find(names)) * columns.fits(names) for names in (set(map(plain_name, row)) for row in rows)]
    return known.index(max(known)) if any(known) else -1


def _records(path: Path, rows: Iterator[list[str]], columns: Columns) -> Iterator[Record]:
    top = list(islice(rows, _ROWS_BEFORE_HEADER))
    if not top:
        return
    position = _header_position(top, columns)
    header = top[position] if position >= 0 else max(top, key=lambda row: sum(map(bool, row)))
    columns.check(named := [name for name in header if name.strip()])
    if titles := sum(any(cell.strip() for cell in row) for row in top[:position]):
        logger.warning("%s: skipped %d title row(s) above the header.", path.name, titles)
    records: list[Record] = []
    found = columns.find(named)
    steps = found.get("reference_steps") or found.get("reasoning_steps")
    for number, row in enumerate(chain(top[position + 1 :], rows), start=position + 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"row {number} has {len(row)} cells, and the header has {len(header)}. {_QUOTE_CELLS}")
        if row == header:
            logger.warning("%s: skipped row %d, which repeats the header.", path.name, number)
        elif row == ["```"]:
            logger.warning("%s: skipped row %d, which closes a code fence.", path.name, number)
        elif any(cell.strip() for cell in row):
            record = _named_cells(path, number, header, row, steps)
            filled = [name for name, cell in record.items() if cell.strip()]
            # What merged cells leave, where each step has a row of its own.
            if steps and records and filled == [steps] and "question" in found:
                logger.warning("%s: row %d holds only a step, so it continues the row above.", path.name, number)
                records[-1][1][steps] += f"\n{record[steps]}"
            else:
                yield from records
                records = [(f"row {number}", record)]
    if records and _is_a_total(records[0][1], found.get("question", "")):
        logger.warning("%s: skipped %s, which is a total.", path.name, records.pop()[0])
    yield from records


def _is_a_total(record: dict[str, str], question_column: str) -> bool:
    """A last row with such a label and at most some numbers, unless it asks "Total" and has an answer."""
    label, *others = (cell.strip() for cell in record.values() if cell.strip())
    is_a_question = others and record.get(question_column) == label
    has_words = any(re.search(r"[^\W\d]", cell) for cell in others)
    return bool(_TOTAL.fullmatch(label)) and not (is_a_question or has_words)


def _named_cells(path: Path, number: int, header: list[str], row: list[str], steps: str | None) -> dict[str, str]:
    """Columns without a name after the steps are more steps. A first one is a data frame's index."""
    record: dict[str, str] = {}
    last = None
    for name, cell in zip_longest(header, row[: len(header)], fillvalue=""):
        if name.strip():
            record[last := name] = cell
        elif last and cell.strip():
            fault = f"row {number} has {cell[:40]!r} in a column without a name, after {last!r}."
            if last == steps:
                record[last] += f"\n{cell}"
            elif path.suffix.lower() == ".xlsx":
                logger.warning("%s: %s It is not read.", path.name, fault)
            else:
                raise InputError(f"{fault} {_QUOTE_CELLS} Or give that column a name.")
    return record


def _with_decimal_points(path: Path, records: list[Record], columns: Columns) -> Iterator[Record]:
    """Spreadsheets separate cells with semicolons where the decimal mark is a comma."""
    found = columns.find(records[0][1]) if records else {}
    cells = [(place, record, found[f]) for place, record in records for f in _NUMBER_FIELDS if f in found]
    # A number, or a list of them, and not a reply in prose.
    cells = [
        (place, row, name) for place, row, name in cells if max(map(len, row[name].split("\n"))) <= _LONGEST_NUMBER
    ]
    lines = [(place, line) for place, record, name in cells for line in record[name].split("\n")]
    decimals = [line for _, line in lines if with_decimal_point(line) != line]
    has_points = any(_DECIMAL_POINT.fullmatch(line) for _, line in lines)
    for place, line in lines:
        if _COMMA_EITHER_WAY.fullmatch(line) and (decimals or not has_points):
            raise InputError(
                f"{place}: {line!r} could be thousands or a decimal, as semicolons go with decimal commas. "
                "Save the file with commas between its cells, and write its numbers with a decimal point."
            )
    if decimals:
        logger.warning("%s: read %d answer(s) such as %r with a decimal comma.", path.name, len(decimals), decimals[0])
    for _, record, name in cells:
        record[name] = "\n".join(map(with_decimal_point, record[name].split("\n")))
    return iter(records)


def _shown_date(value: datetime, number_format: str) -> str:
    """A format that hides the day, the month or the year means a date without it."""
    letters = re.sub(r'"[^"]*"|\\.|\[[^]]*]', "", number_format.lower())
    parts = {"d": str(value.day), "m": calendar.month_name[value.month], "y": str(value.year)}
    shown = [part for letter, part in parts.items() if letter in letters]
    if 0 < len(shown) < len(parts) and not set(letters) & set("hs"):
        return " ".join(shown)
    return str(value.date() if value.time() == time() else value)


def _cell_text(cell: Any, source: Any, holds_replies: bool) -> str:
    """Return what the spreadsheet shows, as far as it changes the meaning."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    lacks_its_result = value is None and source.data_type == "f" and cell.data_type != "str"
    if cell.data_type == "e" or lacks_its_result:
        # A script that saves a reply beginning with "=" makes such a cell of it.
        if holds_replies or value is not None:
            return str(source.value if holds_replies else value)
        raise InputError(f"cell {source.coordinate} is a formula without a result. Format it as text, or recalculate.")
    if isinstance(value, datetime):
        return _shown_date(value, cell.number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, time) and "h" not in cell.number_format.lower() and not value.hour:
        return f"{value:%M:%S}"
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, bool | date) or not isinstance(value, int | float):
        return "" if value is None else str(unescape(str(value))).replace("\r\n", "\n")
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * value:.15g}%"
    # Money shows its cents, and hides the further digits that a formula left.
    if places := re.search(r"0\.(00+)(?![0#?E])", cell.number_format):
        value = float(Decimal(f"{value:.15g}").quantize(Decimal(f"0.{places[1]}"), ROUND_HALF_UP, Context(prec=400)))
    return f"{value:.15g}".zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
