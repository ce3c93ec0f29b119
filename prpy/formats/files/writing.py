"""Writing a table as delimited text or as a workbook."""

from pathlib import Path
from typing import BinaryIO

from prpy.formats.display import Frame
from prpy.formats.files.cells import mostly_numbers
from prpy.formats.files.replacing import FilePath, replacing
from prpy.messages import listing, warn

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS = 1 << 20, 1 << 14


def write_frame(frame: Frame, path: FilePath) -> None:
    """Write a header and the rows, in the format that the path's ending names. A missing value is an empty cell."""
    suffix = Path(path).suffix.lower()
    if suffix != ".xlsx" and suffix not in _DELIMITERS:
        raise ValueError(f"Cannot write {Path(path).name}: end its name in .csv, .tsv or .xlsx, or use prsave.")
    _warn_of_changes(frame, keeps_labels=suffix == ".xlsx")
    with replacing(path) as file:
        if suffix == ".xlsx":
            _write_workbook(frame, file)
        else:  # Excel takes a file for UTF-8 only if it has the byte-order mark
            frame.to_csv(file, sep=_DELIMITERS[suffix], index=False, encoding="utf-8-sig")


def _warn_of_changes(frame: Frame, keeps_labels: bool) -> None:
    """A table has no types, so text that looks like numbers comes back as numbers."""
    for place, (name, column) in enumerate(frame.items(), start=1):
        if column.dtype.kind == "f" or (place == frame.shape[1] and keeps_labels):
            continue
        values = column.dropna().unique().tolist()
        words = values if column.dtype == "category" else [value for value in values if isinstance(value, str)]
        if mostly_numbers(map(str, words)):
            warn(
                f"Column {name!r} holds {listing(words, 3)}. To read those back as categories: categorical=[{name!r}]."
            )


class _Exact(float):
    """xlsxwriter formats numbers to 16 digits, where some need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper()


def _write_workbook(frame: Frame, file: BinaryIO) -> None:
    import xlsxwriter

    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, but this table needs "
            f"{len(frame) + 1:,} and {frame.shape[1]:,}. Write a .csv file, or use prsave."
        )
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row, values in enumerate([list(map(str, frame.columns)), *cells]):
            for column, value in enumerate(values):
                if isinstance(value, str | bool) or value in (float("inf"), float("-inf")):
                    sheet.write_string(row, column, str(value))  # never a formula or a link
                elif value is not None:
                    sheet.write_number(row, column, _Exact(value))
