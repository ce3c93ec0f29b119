"""Tables in spreadsheets, and in Weka's ARFF files."""

from pathlib import Path
from typing import Any

import numpy as np

from prpy.formats.files.cells import Cell, cleaned
from prpy.formats.files.columns import (
    Coded,
    Column,
    ReadOptions,
    Table,
    find_column,
    outcome_column,
    transposed,
    typed_table,
)
from prpy.formats.files.layout import body, find_layout, opening_rows
from prpy.messages import listing


def read_workbook(path: Path, options: ReadOptions, sheet: str | None) -> Table:
    """The table on the named sheet, or else on the one with most cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            if sheet is not None and sheet not in workbook.sheet_names:
                raise ValueError(f"there is no sheet {sheet!r}. There are {listing(workbook.sheet_names, 20)}")
            names = workbook.sheet_names if sheet is None else [sheet]
            sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            chosen = max(sheets, key=lambda found: found.height * found.width)
    except CalamineError as error:
        raise ValueError(f"it is no readable workbook ({error}). Save it again as .xlsx or .csv") from None
    numbered = enumerate(chosen.to_python(), start=chosen.start[0] + 1 if chosen.start else 1)
    rows = [(line, cells) for line, row in numbered if (cells := list(map(_cell, row))).count("") < len(row)]
    layout = find_layout(opening_rows(iter(rows)), options.names(), options.header)
    return typed_table(layout.names, *transposed(body(rows, layout)), options, None)


def _cell(value: Any) -> Cell:
    """Dates and truth values become words."""
    return float(value) if type(value) in (float, int) else cleaned(str(value))


def read_arff(text: str, options: ReadOptions) -> Table:
    """The table of an ARFF file, whose columns keep their declared types."""
    import arff

    try:
        content = arff.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except arff.ArffException as error:
        raise ValueError(f"{str(error).rstrip('.')}. Attributes may be numeric, nominal or strings") from None
    if not content["data"]:
        raise ValueError("it has no rows of data")
    names = [cleaned(name) for name, _ in content["attributes"]]
    categorical = {find_column(which, names, len(names)) for which in options.categorical}
    columns: list[Column] = [
        np.array(cells, float) if kind in ("NUMERIC", "REAL", "INTEGER") and f not in categorical else Coded.of(cells)
        for f, ((_, kind), cells) in enumerate(
            zip(content["attributes"], zip(*content["data"], strict=True), strict=True)
        )
    ]
    return Table(names, columns, *outcome_column(options, names, len(names)), declared=range(len(names)))
