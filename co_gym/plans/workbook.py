"""A plan as an `.xlsx` workbook: a sheet of all its rows, and a sheet of totals."""

import io
from collections.abc import Container, Sequence
from functools import cache
from typing import Any

from ..errors import InputError
from .base import CLOCK, Column, Plan

MOST_ROWS = 2**20 - 1
WIDEST_COLUMN = 45
MINUTES_A_DAY = 24 * 60


def workbook(plan: Plan, columns: Sequence[Column]) -> bytes:
    from xlsxwriter import Workbook

    if len(columns[0].cells) > MOST_ROWS:
        raise InputError(f"a workbook holds {MOST_ROWS:,} rows at most; write this plan as .csv")
    # Where each part's rows lie together, a rule parts them, and each prints on a page of its own.
    together = all(part.rows[-1] - part.rows[0] < len(part.rows) for part in plan.parts)
    firsts = sorted(part.rows[0] for part in plan.parts)[1:] if together else []
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet = _add_sheet(book, "plan", columns, set(firsts))
        sheet.autofilter(0, 0, len(columns[0].cells), len(columns) - 1)
        sheet.set_h_pagebreaks([row + 1 for row in firsts])
        totals = [column for column in plan.totals if not column.is_empty]
        _add_sheet(book, "totals", totals, {len(plan.parts)})
    return file.getvalue()


def _add_sheet(book: Any, name: str, columns: Sequence[Column], ruled: Container[int]) -> Any:
    """The rows that are `ruled` get a line above them."""
    sheet, style = book.add_worksheet(name), cache(lambda **looks: book.add_format(looks))
    for at, column in enumerate(columns):
        looks = {"align": "left" if column.is_text else "center"}
        heading = style(bold=True, bottom=1, bg_color="#eef0f3", **looks)
        sheet.write_string(0, at, column.name, heading)
        looks["num_format"] = _number_format(column)
        for row, cell in enumerate(column.cells):
            own = style(top=int(row in ruled), **looks)
            if cell is None:
                sheet.write_blank(row + 1, at, None, own)
            elif column.unit == CLOCK:
                sheet.write_number(row + 1, at, round(cell) / MINUTES_A_DAY, own)
            elif column.is_text and not (type(cell) is int and abs(cell) < 10**11):
                sheet.write_string(row + 1, at, str(cell), own)  # never a formula or a link
            else:
                sheet.write_number(row + 1, at, cell, own)
        widest = max((len(column.text(row)) for row in range(len(column.cells))), default=0)
        sheet.set_column(at, at, min(WIDEST_COLUMN, max(widest + 2, len(column.name) + 5)))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _number_format(column: Column) -> str:
    if column.unit == CLOCK:
        return "[hh]:mm"
    if column.decimals is None:
        return "General"
    digits = f"#,##0.{'0' * column.decimals}".rstrip(".")
    return f'{digits} "{column.unit}"' if column.unit else digits
