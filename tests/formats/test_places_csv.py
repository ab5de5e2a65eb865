import numpy as np
import pytest

import co_gym

CITIES = "name,x,y\nÅ,0,0\nB,4.5,0\nC,4.5,3\n007,0,3\n"
MATRIX = ",A,B,C\nA,0,1.5,2\nB,1.5,0,4\nC,2,4,0\n"


def spreadsheet_forms(text):
    return [
        text,
        text.replace("\n", "\r\n"),
        text.replace(",", ";").replace(".", ","),
        text.replace(",", "\t"),
        text.replace(",", ", "),
        text.replace("\n", ",,\n") + ",,,,\n",
        "\ufeffMonday's round\n\n" + text.replace("\n", "\n\n"),
        text.replace("name,x,y", '"Name","X (km)","Y (km)"').rstrip(),
    ]


@pytest.mark.parametrize("text", spreadsheet_forms(CITIES))
def test_cities_as_people_save_them(write, text):
    result = co_gym.solve(co_gym.read(write("a.csv", text)), "nearest-neighbour")
    assert (result.solution, result.objective) == (["Å", "007", "C", "B"], 15)


@pytest.mark.parametrize(
    "text",
    [
        *spreadsheet_forms(MATRIX),
        "km,A,B,C\nC,2,4,-\nA,-,1.5,2\nB,1.5,-,4\n",
        ",A,B,C\na,0,1.5,2\nb,1.5,0,4\nc,2,4,0\n",
        ",A,B,C\nA\nB,1.5\nC,2,4\n",
    ],
)
def test_matrices_as_people_save_them(write, text):
    instance = co_gym.read(write("a.csv", text))
    assert (instance.problem.name, instance.labels) == ("tsp", ["A", "B", "C"])
    assert instance.data.geometry.tolist() == [[0, 1.5, 2], [1.5, 0, 4], [2, 4, 0]]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0,1,20\n10,0,2\n3,30,0\n", [1, 2, 3]),
        (",0,1,2\n0,0,1,20\n1,10,0,2\n2,3,30,0\n", [0, 1, 2]),
        (",1,2,3\n1,,1,20\n2,10,,2\n3,3,30,\n", [1, 2, 3]),
    ],
)
def test_an_asymmetric_matrix_is_an_atsp(write, text, labels):
    instance = co_gym.read(write("a.csv", text))
    assert (instance.problem.name, instance.score(labels)) == ("atsp", 6)


@pytest.mark.parametrize("diagonal", ["0", "", "9999", "-"])
def test_a_matrix_without_names_whose_distances_look_like_names(write, diagonal):
    instance = co_gym.read(write("a.csv", "d,3,2\n3,d,4\n2,4,d\n".replace("d", diagonal)))
    assert (instance.size, instance.score([1, 2, 3])) == (3, 9)


@pytest.mark.parametrize("cell", ["1,204.5", "1.204,5", "1 204,5", "1\xa0204.5", "1204,500"])
def test_thousands_separators_with_one_reading(write, cell):
    assert co_gym.read(write("a.csv", f"x;y\n{cell};0\n")).data.geometry[0, 0] == 1204.5


@pytest.mark.parametrize("text", [CITIES, MATRIX])
def test_a_symmetric_table_may_be_asked_for_as_an_atsp_but_not_as_a_cvrp(write, text):
    assert co_gym.read(write("a.csv", text), "atsp").problem.name == "atsp"
    with pytest.raises(co_gym.InputError, match=r"looks like a file for tsp|called demand"):
        co_gym.read(write("a.csv", text), "cvrp")


def test_latitude_and_longitude_in_either_order_give_kilometres(write):
    instance = co_gym.read(write("a.csv", "Longitude,Latitude\n179,0\n-179,0\n"))
    assert instance.score([1, 2]) == pytest.approx(4 * 111.195, abs=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CITIES.replace("B,", "C,"), "line 4: the name 'C' is on line 3 too"),
        (CITIES.replace("4.5,0", "4,5,0"), "line 3: the row has 4 cells"),
        (CITIES.replace("4.5,0", "4.5,"), "line 3: y must be a finite number"),
        (CITIES.replace("4.5,0", "NaN,0"), "line 3: x must be a finite number"),
        (CITIES.encode("cp1252"), "line 2: .*not UTF-8"),
        (CITIES.encode("utf-16"), "not UTF-8"),
        (CITIES + "Total,9,6\n", "line 6: the row 'Total' looks like a summary"),
        ("x;y\n1.200;0,5\n", "line 2: x '1.200' could be a decimal or thousands"),
        ("x;y\n1,200;0.5\n", "line 2: x '1,200' could be a decimal or thousands"),
        (";A;B\nA;0;1.200\nB;1.200;0\n", "line 2: .*could be a decimal or thousands"),
        ('name,x,y,note\na,0,0,"12 inch\nb,1,1,\nc,0,1,"6 inch\n', "line 2: is a quote left open"),
        ('name,x,y,note\na,0,0,\nb,1,1,"12 inch\nc,0,1,\n', "line 3: is a quote left open"),
        ("name,x,y\n", "no cities"),
        ("name,lat,lon\nA,139.7,35.7\n", "line 2: 139.7 is not a latitude"),
        ("x,y,lat,lon\n1,2,3,4\n", "keep one pair"),
        ("A,1,2\nB,3,5\n", "no header"),
        (MATRIX.replace("B,1.5,0,4", "B,1.5,0,"), "line 3: distance number 3 .* missing"),
        (MATRIX.replace("C,2,4,0\n", ""), "3 columns but 2 rows"),
        (MATRIX + "Total,3.5,5.5,6\n", "line 5: the row 'Total' has no column"),
    ],
)
def test_a_fault_is_named(write, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("a.csv", text))


@pytest.mark.parametrize("name", ["route.csv", "route.json", "route.tour"])
def test_a_route_is_saved_and_read_back_with_its_names(write, tmp_path, name):
    instance = co_gym.read(write("a.csv", CITIES.replace("B,", '"=1+1, B",')))
    result = co_gym.solve(instance, "nearest-neighbour")
    result.save(tmp_path / name)
    assert co_gym.solve(instance, tmp_path / name).solution == ["Å", "007", "C", "=1+1, B"]
    assert ('"\'=1+1, B"' in (tmp_path / name).read_text()) == name.endswith(".csv")


@pytest.mark.parametrize("clean", [CITIES, MATRIX])
def test_mangled_files_raise_our_error_or_none(write, clean):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        start, piece = rng.integers(len(clean)), rng.choice([*',;\n"0Ax', "", "1e999", ",,,"])
        try:
            co_gym.read(write("a.csv", clean[:start] + piece + clean[start + rng.integers(6) :]))
        except co_gym.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (",x,y\nOslo,0,0\nBergen,1,1\n", ["Oslo", "Bergen"]),
        (",x,y,,\n0,0,0,,\n1,1,1,,\n", [0, 1]),
        (",x,y\n,0,0\n,1,1\n", [1, 2]),
        (",town,x,y\n,Oslo,0,0\n,Bergen,1,1\n", ["Oslo", "Bergen"]),
    ],
)
def test_a_first_column_without_a_heading_names_the_cities_if_it_is_filled(write, text, labels):
    assert co_gym.read(write("a.csv", text)).labels == labels


def test_a_tour_file_and_the_printed_tour_keep_ids_that_are_out_of_order(write, cli):
    table = write("a.csv", "id,x,y\n3,0,0\n1,4,3\n4,4,0\n2,0,3\n")
    tour = write("a.tour", "TOUR_SECTION\n3\n2\n1\n4\n-1\n")
    assert co_gym.solve(co_gym.read(table), tour).objective == 14
    assert cli("solve", table, "--solver", "nearest-neighbour")[1].endswith("[3, 2, 1, 4]\n")
