"""Tables in .xlsx and .ods workbooks."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest

import co_gym
from co_gym.formats.base import Source

pytestmark = pytest.mark.filterwarnings("error::co_gym.InputWarning")

CITIES = [["Name", "x", "y"], ["Åre", 0, 0], [7, 1.125, 0], ["a, b", 1.125, 3]]
ITEMS = [["item", "weight", "value"], ["axe", 3, 8], ["saw", 4.5, 6], ["capacity", 5]]


def xlsx(sheets, change=lambda book: None):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(data)
    return data.getvalue()


def ods_cell(value):
    if value is None:
        return "<table:table-cell/>"
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"


def ods(sheets, change=lambda xml: xml):
    padding = (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    )
    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(
            f"<table:table-row>{''.join(map(ods_cell, row))}</table:table-row>" for row in rows
        )
        + f"{padding}</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"'
        for one in ("office", "table", "text")
    )
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    content = f"<office:document-content {spaces}>{body}</office:document-content>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": change(content),
        }
    )


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize("book", [xlsx, ods])
@pytest.mark.parametrize(
    ("rows", "problem", "options"),
    [
        (CITIES, None, {}),
        (ITEMS, None, {}),
        ([[None, "a", "b"], ["a", 0, 2.5], ["b", "inf", 0]], None, {}),
        ([["id", "x", "y", "load"], [1, 0, 0, 0], [2, 3, 4, 2]], "cvrp", {"capacity": 2}),
        ([["from", "to", "weight"], ["a", "b", 2], ["b", "c", 0.5]], "max-cut", {}),
        ([[1, 2], [2, 3], [3, 4]], "clique", {}),
    ],
)
def test_a_sheet_reads_as_its_csv_does(write, book, rows, problem, options):
    cells = (["" if one is None else str(one) for one in row] for row in rows)
    text = "\n".join(",".join(f'"{c}"' if "," in c else c for c in row) for row in cells)
    plain = co_gym.read(write("a.csv", text), problem, **options)
    moved = [[None], *([None, *row] for row in rows)]
    for layout in rows, moved:
        path = write(f"a.{book.__name__}", book({"Day": layout}))
        instance = co_gym.read(path, problem, **options)
        assert (instance.content_hash(), instance.labels) == (plain.content_hash(), plain.labels)


@pytest.mark.parametrize("book", [xlsx, ods])
def test_the_first_fitting_sheet_is_read_and_the_others_are_named(write, book):
    path = write("a.xlsx", book({"Intro": [["Hello"]], "Kit": ITEMS, "Towns": CITIES}))
    assert co_gym.read(path, "tsp").notes[0] == (
        "read the sheet 'Towns', and left 'Intro' and 'Kit' unused"
    )
    with pytest.warns(co_gym.InputWarning, match="read the sheet 'Kit'.* to read 'Towns' instead"):
        assert co_gym.read(path).problem.name == "knapsack"


def test_hidden_sheets_are_left_and_hidden_rows_are_warned_of(write):
    def hide(book):
        book["Old"].sheet_state = "hidden"
        book["New"].row_dimensions[3].hidden = True

    with pytest.warns(co_gym.InputWarning, match="hidden rows, such as row 3"):
        instance = co_gym.read(write("a.xlsx", xlsx({"Old": ITEMS, "New": CITIES}, hide)))
    assert (instance.size, instance.notes[0]) == (3, "read the sheet 'New', and left 'Old' unused")


def test_clock_times_read_as_they_are_shown(write):
    times = [datetime.time(8, 5), datetime.time(17, 0, 30), datetime.timedelta(hours=26)]
    assert Source(write("a.xlsx", xlsx({"Day": [times]}))).text == "08:05,17:00:30,26:00\n"


def far_cell(book):
    book["Day"]["XFD1048576"] = "x"


def repeated_cell(xml):
    xml = xml.replace("<table:table-row>", '<table:table-row table:number-rows-repeated="900000">')
    return xml.replace("-cell office", '-cell table:number-columns-repeated="900" office')


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xlsx({"Day": [[], *CITIES, ["c", "far", 1]]}), "sheet 'Day', row 6: x must be a finite"),
        (xlsx({"Day": [*CITIES, ["c", "=B3+1", 1]]}), "row 5: .*never calculated, as in row 5"),
        (xlsx({"Day": CITIES}, far_cell), "row 1,048,576 and column 16,384, past the limit"),
        (ods({"Day": CITIES}, repeated_cell), "past the limit of 10,000,000 cells"),
        (xlsx({"Day": []}), "no visible sheet that holds anything"),
        (xlsx({"Day": CITIES})[:900], "damaged or cut short"),
        (zipped({"a.csv": "x,y"}), "a zip archive, but not an .xlsx or .ods workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "old Office file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(write, data, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("a.xlsx", data))


def test_a_problem_with_no_tables_says_so(write):
    with pytest.raises(co_gym.InputError, match="max-sat is not read from a workbook"):
        co_gym.read(write("a.xlsx", xlsx({"Day": CITIES})), "max-sat")


def test_a_solution_may_be_a_sheet(write):
    instance = co_gym.read(write("a.xlsx", xlsx({"Day": ITEMS})))
    assert co_gym.solve(instance, write("b.xlsx", xlsx({"S": [["id"], ["saw"]]}))).objective == 6


@pytest.mark.filterwarnings("ignore::co_gym.InputWarning")
@pytest.mark.parametrize("book", [xlsx, ods])
def test_mangled_workbooks_raise_our_error_or_none(write, book):
    rng, refused = np.random.default_rng(0), 0
    with zipfile.ZipFile(io.BytesIO(book({"Day": CITIES}))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    name = "content.xml" if book is ods else "xl/worksheets/sheet1.xml"
    for _ in range(150):
        at, piece = rng.integers(len(parts[name])), rng.choice(["", "0", "-1", "9" * 9, "<", "Z"])
        text = parts[name][:at] + piece + parts[name][at + rng.integers(3) :]
        try:
            co_gym.read(write("a.xlsx", zipped(parts | {name: text})))
        except co_gym.InputError:
            refused += 1
    assert refused > 30
