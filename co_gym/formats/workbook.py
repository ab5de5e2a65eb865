"""The sheets of an `.xlsx` or `.ods` workbook as CSV text, which every table reader then reads."""

import csv
import io
from datetime import datetime, time, timedelta
from typing import NamedTuple
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError
from .workbook_survey import survey

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MAIN_PARTS = {"xl/workbook.xml", "content.xml"}


class Workbook(NamedTuple):
    sheets: dict[str, str]
    """The text of each visible sheet that holds anything. Line n of it is the sheet's row n."""
    hidden: list[str]
    doubts: list[str]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OFFICE))


def read_workbook(data: bytes, max_bytes: int) -> Workbook:
    if data.startswith(_OLD_OFFICE):
        raise InputError(
            "this is an old Office file, such as .xls, or one with a password; save the table as "
            ".xlsx or CSV, with no password"
        )
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if not _MAIN_PARTS & set(archive.namelist()):
                raise InputError("this is a zip archive, but not an .xlsx or .ods workbook")
            found = Workbook({}, [], survey(archive, max_bytes))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in book.sheets_metadata:
            if sheet.typ != SheetTypeEnum.WorkSheet:
                continue
            if sheet.visible != SheetVisibleEnum.Visible:
                found.hidden.append(sheet.name)
            elif (text := _csv_text(book.get_sheet_by_name(sheet.name))).strip():
                found.sheets[sheet.name] = text
    except InputError:
        raise
    except Exception as error:  # zip, zlib, XML and calamine each have errors of their own
        raise InputError(f"the workbook is damaged or cut short ({str(error)[:80]})") from None
    if not found.sheets:
        raise InputError("the workbook has no visible sheet that holds anything")
    return found


def _csv_text(sheet: CalamineSheet) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    text.write("\n" * (sheet.start or (0, 0))[0])
    for row in sheet.to_python():
        cells = [cell_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        writer.writerow(cells)
    return text.getvalue()


def cell_text(cell: object) -> str:
    """As one would type it: 7 for 7.0, and 08:30 for a time of day or a duration."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        clock = f"{'-' * (cell < timedelta())}{minutes // 60:02}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds else clock
    return " ".join(str(cell).splitlines()).strip()
