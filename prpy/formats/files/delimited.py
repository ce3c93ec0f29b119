"""Tables in delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np

from prpy.formats.files.cells import NO_NUMBER, cleaned, is_number, marks_shown, mostly_numbers
from prpy.formats.files.columns import Coded, Column, ReadOptions, Table, find_column, transposed, typed_table
from prpy.formats.files.layout import LABEL, TARGET, Layout, Row, body, find_layout, opening_rows

_BULK_BYTES = 200_000  # from here on, pandas' parser is worth importing
_NO_DELIMITER = "\x1f"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_BLOCK = 1 << 20


def as_utf8(raw: bytes, encoding: str | None) -> bytes:
    """The bytes of a text file in UTF-8."""
    import chardet

    if encoding is None and raw:
        blocks = (raw[start : start + _BLOCK] for start in range(0, len(raw), _BLOCK))
        first = next((place for place, block in enumerate(blocks) if not block.isascii()), 0)  # ASCII tells nothing
        telling = raw[max(first - 1, 0) * _BLOCK : (first + 2) * _BLOCK]
        encoding = chardet.detect(telling, max_bytes=len(telling), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise ValueError("it is no text. Workbooks must end in .xlsx and MATLAB files in .mat; unpack an archive")
    try:
        return raw if (encoding or "utf-8").lower().startswith("utf-8") else raw.decode(str(encoding)).encode()
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None


@dataclass
class _Text:
    """A file, and how its lines are cut into cells."""

    raw: bytes
    delimiter: str = ","
    quote: str = '"'

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.raw), "utf-8-sig", newline="")

    def rows(self) -> Iterator[Row]:
        spaced = self.delimiter == " "
        lines = (line.replace("\t", " ") for line in self.lines()) if spaced else self.lines()
        reader = csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote, skipinitialspace=True, strict=False)
        line = 1
        try:
            for row in reader:
                cells: list[Any] = list(map(cleaned, row))
                if any(cells):
                    yield line, list(filter(None, cells)) if spaced else cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"line {line} cannot be cut into cells ({error}). Look for an unclosed quote") from None


def _with_dialect(raw: bytes, delimiter: str | None) -> _Text:
    import clevercsv

    sample = [line.rstrip("\r\n") for line in islice(filter(str.strip, _Text(raw).lines()), 50)]
    if sample and not delimiter and (own := re.search(rf"([,\t])({LABEL}|{TARGET})$", sample[0])):
        return _Text(raw, own[1])  # as `A.write` leaves it
    sample = sample[: max(3, 20_000 // max(map(len, sample), default=1))]
    delimiters = list(delimiter or ",;\t |")
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=delimiters)
    if dialect is None and sample and not delimiter:
        raise ValueError("it is unclear what separates its cells. Say so, as in delimiter=';'")
    quote = "'" if dialect and dialect.quotechar == "'" else '"'
    delimiter = delimiter or (dialect and dialect.delimiter) or _NO_DELIMITER
    if delimiter == " " and _has_aligned_phrases(sample):
        return _Text(re.sub(rb"(?<=\S)[ \t]{2,}(?=\S)", b"\t", raw), "\t", quote)
    return _Text(raw, delimiter, quote)


def _has_aligned_phrases(sample: list[str]) -> bool:
    """Whether only gaps of several spaces separate the cells, some of which hold several words."""
    rows = [re.split(r"\s{2,}", line.strip()) for line in sample]
    rows = list(dropwhile(lambda row: len(row) == 1, rows))
    phrases = [cell.split() for row in rows for cell in row if " " in cell]
    splits_numbers = any(is_number(words[0]) or (is_number(words[-1]) and not words[-1].isdigit()) for words in phrases)
    return len(set(map(len, rows))) == 1 and bool(phrases) and not splits_numbers


def read_delimited(path: Path, options: ReadOptions, delimiter: str | None, encoding: str | None) -> Table:
    """The table in a text file."""
    raw = path.read_bytes()
    text = _with_dialect(as_utf8(raw, encoding).replace(b"\0", b""), delimiter)
    opening = opening_rows(text.rows())
    layout = find_layout(opening, options.names(), options.header, spaced=text.delimiter == " ")
    if len(raw) > _BULK_BYTES:
        with suppress(ValueError):  # the rows below then show what is irregular, and on which line
            source = path if text.raw is raw else io.BytesIO(text.raw)  # from a path, pandas reads on several cores
            return _read_in_bulk(source, text, opening, layout, options)
    return typed_table(layout.names, *transposed(body(text.rows(), layout)), options, text.delimiter)


def _read_in_bulk(source: Any, text: _Text, opening: list[Row], layout: Layout, options: ReadOptions) -> Table:
    """The same table, if all rows are like the opening ones, through pandas' parser."""
    import pandas as pd

    cells = list(zip(*(row for _, row in body(opening, layout)), strict=True))
    numeric = {f for f, column in enumerate(cells) if mostly_numbers(column) and not any(map(_is_code, column))}
    numeric -= {find_column(which, layout.names, layout.width) for which in options.categorical}
    marks = marks_shown(cell for f in numeric for cell in cells[f])
    width = next(len(row) for line, row in opening if line == layout.first_line)
    above = list(islice(text.lines(), layout.first_line - 1))
    if any(line.count(text.quote) % 2 for line in above):
        raise ValueError("pandas would count these lines otherwise")
    exact = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0\.", pd.__version__) else {}
    frame = pd.read_csv(
        source,
        sep=r"\s+" if text.delimiter == " " else text.delimiter,
        quotechar=text.quote,
        skipinitialspace=True,
        skiprows=len(above),
        compression=None,
        names=range(width),
        dtype={f: float if f in numeric else str for f in range(width)},
        decimal=options.decimal or ("," if "," in marks else "."),
        keep_default_na=False,
        na_values=dict.fromkeys(numeric, NO_NUMBER),
        **exact,
    )
    columns = [series.to_numpy() if f in numeric else _coded(*series.factorize()) for f, series in frame.items()]
    if not all(_empty(column).all() for column in columns[layout.width :]):
        raise ValueError("some rows are too long")
    if _empty(columns[-1]).any():
        columns = _checked_rows(text, "".join(above).encode(), columns)
    return typed_table(layout.names, columns[: layout.width], range(len(frame)), options, text.delimiter)


def _is_code(cell: Any) -> bool:
    return len(cell) > 1 and cell[0] == "0" and cell.isdigit()


def _coded(codes: Any, cells: Any) -> Coded:
    """pandas gives a cell that it has made up the code -1."""
    distinct = Coded.of([*map(cleaned, cells.tolist()), *[""] * bool((codes < 0).any())])
    return Coded(distinct.values, distinct.codes[codes])


def _empty(column: Column) -> Any:
    if isinstance(column, Coded):
        return np.array([value == "" for value in column.values])[column.codes]
    return np.isnan(column)


def _checked_rows(text: _Text, above: bytes, columns: list[Column]) -> list[Column]:
    """pandas fills up a short row, and keeps a row of bare delimiters. Refuse the one and drop the other."""
    void, delimiter = np.logical_and.reduce([_empty(column) for column in columns]), text.delimiter.encode()
    delimiters = np.count_nonzero(np.frombuffer(text.raw, np.uint8) == delimiter[0]) - above.count(delimiter)
    if delimiters != len(void) * (len(columns) - 1) or delimiter == b" ":
        raise ValueError("some rows may be too short")
    if not void.any():
        return columns
    bare = re.compile(rb"\n%b+(?![^\r\n])" % re.escape(delimiter))
    if len(bare.findall(text.raw)) - len(bare.findall(above)) != void.sum():
        raise ValueError("some rows hold only missing values")
    return [Coded(own.values, own.codes[~void]) if isinstance(own, Coded) else own[~void] for own in columns]
