"""CNF, WCNF, MPS, LP and multidimensional knapsack files."""

import csv
import gzip
import re
from contextlib import suppress

import numpy as np
import pytest

import co_gym
from co_gym.problems.logic.bipartite import sparse_matrix
from co_gym.rollouts import replay

CNF = """c three variables
p cnf 3 4
1 2 0
-1 0 -3
  2 0
3 0
"""
WCNF = """c 9 is hard
p wcnf 3 4 9
9 -2 -3 0
4 2 0
2 3 0
1 -1 0
"""
WCNF_2022 = """c the same
h -2 -3 0
4 2 0
2 3 0
1 -1 0
"""
MPS = """* a workshop
NAME          SHOP
OBJSENSE
    MAX
ROWS
 N  profit
 L  wood
 G  hours
 E  sets
COLUMNS
    M1        'MARKER'                 'INTORG'
    chairs    profit             5.0   wood               6.0
    chairs    hours               -1   sets                 1
    tables    profit               4   wood                 4
    tables    hours               -2
    stools    sets                -1
    M2        'MARKER'                 'INTEND'
RHS
    RHS       wood                24   hours               -6
    RHS       profit            -100
RANGES
    RNG       wood                 3
BOUNDS
 UP BND       chairs              10
 PL BND       tables
 LO BND       stools              -2
 UP BND       stools               3
ENDATA
"""
LP = r"""\ a workshop
Maximize
 profit: 5 chairs + 4tables + 100
Subject To
 wood: 6 chairs + 4 tables <= 24
 scraps: 6 chairs
   + 4 tables >= 21
 -chairs - 2 tables >= -6 \ hours
 sets: chairs - stools = 0
Bounds
 chairs <= 10
 -2 <= stools <= 3
Generals
 chairs tables stools
End
"""
DAT = """3 2 9
5 4 6
2 3 4
3 1 3
5 4
"""
WORKSHOP = [["chairs", 3], ["tables", 1], ["stools", 3]]
SAMPLES = {
    "a.cnf": (CNF, 4, [-1, 2, 3]),
    "a.wcnf": (WCNF, 5, [-1, 2, -3]),
    "b.wcnf": (WCNF_2022, 5, [-1, 2, -3]),
    "a.mps": (MPS, 119, WORKSHOP),
    "a.lp": (LP, 119, WORKSHOP),
    "a.dat": (DAT, 9, [[1, 1], [2, 1], [3, 0]]),
}
every_sample = pytest.mark.parametrize("name", SAMPLES)


@every_sample
def test_the_samples_by_hand(write, name):
    text, objective, solution = SAMPLES[name]
    result = co_gym.solve(co_gym.read(write(name, text)))
    assert (result.status, result.objective, result.solution) == ("optimal", objective, solution)
    result.save(saved := write("solution.json", ""))
    assert co_gym.solve(result.instance, saved).objective == objective


@every_sample
def test_files_as_people_save_them(write, name):
    text = SAMPLES[name][0]
    expected = co_gym.read(write(name, text)).content_hash()
    for own_name, content in [
        (name, "\ufeff" + text.replace("\n", "\r\n")),
        (name, text.replace("\n", " \n\n").replace(" ", "\t")),
        (name, text.replace("\n", "\n  ").strip()),
        (name.upper(), text.upper()),
        (f"{name}.gz", gzip.compress(text.encode())),
        ("model.txt", text),
    ]:
        assert co_gym.read(write(own_name, content)).content_hash() == expected


@pytest.mark.parametrize("ending", ["%\n0\n\n", "0\n", "c done\n"])
def test_a_formulas_ending_is_no_clause(write, ending):
    assert co_gym.read(write("a.cnf", CNF + ending)).data.row_count == 4


def test_old_wcnf_may_have_no_top_or_a_huge_one(write):
    assert not co_gym.read(write("a.wcnf", WCNF.replace("4 9", "4"))).data.hard.any()
    huge = co_gym.read(write("a.wcnf", WCNF.replace("9", str(2**63 - 1))))
    assert huge.data.hard.tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("sense", "maximize"),
    [("OBJSENSE MAXIMIZE\n", True), ("*SENSE:Maximize\n", True), ("", False)],
)
def test_the_ways_to_state_an_mps_files_sense(write, sense, maximize):
    text = MPS.replace("OBJSENSE\n    MAX\n", sense)
    assert co_gym.read(write("a.mps", text)).problem.maximize is maximize


def test_mps_names_that_are_keywords_and_sets_without_names(write):
    text = MPS.replace("chairs", "NAME").replace("tables", "MAX").replace("wood", "ROWS")
    text = text.replace("    RHS       ", " ").replace(" BND", "").replace(" E ", " N  spare\n E ")
    assert co_gym.solve(co_gym.read(write("a.mps", text))).objective == 119


def test_lp_habits_of_modelling_tools(write):
    text = """min obj: x[1,2] + inflow + 2 x[1,2] - - 3 Constant + 1 + 1 - b
    s.t. c(1): x[1,2] + inflow + inflow => 3 c2: b =< 1e+30
    bounds
    Constant = 1
    -inf <= inflow <= 9
    x[1,2] <= 1
    b <= 7
    binary b
    general x[1,2] inflow
    semi
    end"""
    instance = co_gym.read(write("a.lp", text))
    assert instance.labels == ["x[1,2]", "inflow", "Constant", "b"]
    assert instance.data.costs.tolist() == [3, 1, 3, -1]
    assert sparse_matrix(instance).toarray().tolist() == [[1, 2, 0, 0], [0, 0, 0, 1]]
    assert co_gym.solve(instance).objective == 6


def test_an_lp_file_may_have_no_objective_and_no_constraints(write):
    instance = co_gym.read(write("a.lp", "Minimize\n obj:\nBinary\n x\nEnd\n"))
    assert co_gym.solve(instance).objective == 0


@pytest.mark.parametrize("suffix", [".mps", ".lp"])
def test_what_highs_writes_reads_back(tmp_path, suffix):
    import highspy

    highs = highspy.Highs()
    highs.silent()
    x, y, z = (highs.addIntegral(*one) for one in [(-3, 4, -2.5), (0, 1, 1), (0, 6, 0)])
    highs.addConstr(1 <= x - 2 * y + z <= 2)
    highs.addRow(-np.inf, 5, 0, [], [])
    highs.addConstr(3 * x + y <= 9.5)
    highs.writeModel(str(path := tmp_path / f"model{suffix}"))
    assert co_gym.solve(co_gym.read(path)).objective == -5


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.cnf", "3 4", "1000000000 4", "line 2: the number of variables"),
        ("a.cnf", "3 4", "3 5", "line 2: .*says 5 clauses, but there are 4"),
        ("a.cnf", "3 4", "3 3", "line 6: there are more clauses"),
        ("a.cnf", "1 2 0", "1 4 0", "line 3: a literal must be .* -3 to 3"),
        ("a.cnf", "1 2 0", "x1 2 0", "line 3: XOR"),
        ("a.cnf", "\n3 0", "\n3", "line 6: .*cut short"),
        ("a.cnf", "\n3 0", "\n%\n3 0", "line 7: there is more"),
        ("a.cnf", "p cnf 3 4", "", "line 3: expected a `p cnf` line"),
        ("a.cnf", "p cnf", "p cnf+", "line 2: expected"),
        ("a.wcnf", "4 2 0", "-4 2 0", "line 4: a soft weight"),
        ("a.wcnf", "4 2 0", "4 2", "line 2: .*there are 3"),
        ("b.wcnf", "4 2 0", "4 2", "line 3: the clause does not end"),
        ("b.wcnf", "4 2 0", "4 1000000000 0", "line 3: a literal"),
        (
            "a.mps",
            "'INTEND'",
            "'INTEND'\n x wood 1",
            "line 18: .*'x' is continuous",
        ),
        ("a.mps", "'INTEND'", "'INTORG'", "line 17: .*alternate"),
        ("a.mps", "6.0", "6,0", "line 12: a coefficient must be"),
        ("a.mps", "6.0", "1e-12", "line 12: .*outside"),
        ("a.mps", "tables    hours", "tables    huors", "line 15: the row 'huors'"),
        ("a.mps", "tables    hours", "tables    wood", "line 15: .*two coefficients"),
        ("a.mps", "stools    sets", "chairs    sets", "line 16: .*given twice"),
        ("a.mps", "BND       tables", "BND       beds", "line 25: the column 'beds'"),
        ("a.mps", "RHS       profit", "RHS2      profit", "line 20: .*second set"),
        ("a.mps", " PL BND       tables", " SC BND tables 4", "line 25: semi-continuous"),
        ("a.mps", " PL BND       tables", " UP BND tables -4", "line 25: .*lower bound"),
        ("a.mps", " L  wood", " L  dry wood", "line 7: .*no spaces"),
        ("a.mps", "ENDATA", "QUADOBJ\n chairs chairs 2\nENDATA", "line 28: quadratic"),
        ("a.mps", "ENDATA", "SOS\n S1 SOS s 1\nENDATA", "line 28: special ordered"),
        ("a.mps", "ENDATA", "", "line 27: .*cut short"),
        ("a.lp", " chairs tables stools", " chairs", "line 3: .*'tables' and 1 more are contin"),
        ("a.lp", "+ 100", "+ [ chairs ^ 2 ] / 2", "line 3: quadratic"),
        ("a.lp", "5 chairs", "5 * chairs", "line 3: expected terms"),
        ("a.lp", "<= 24", "+ 3 <= 24", "line 5: expected `NAME"),
        ("a.lp", "<= 24", "<= 24 - stools", "line 5: expected `NAME"),
        ("a.lp", "<= 24", "<= 24;", "line 5: expected `NAME"),
        ("a.lp", "wood: ", "wood: 1 <= ", "line 5: expected `NAME"),
        ("a.lp", "sets: ", "sets: tables = 1 -> ", "line 9: indicator"),
        ("a.lp", "End", "SOS\n s: S1:: chairs:1\nEnd", "line 16: special ordered"),
        ("a.lp", "End", "General Constraints\nEnd", "line 15: `General Constraints`"),
        ("a.lp", "stools <= 3", "stools >= 3", "line 12: .*two comparisons"),
        ("a.lp", "End", "", "line 14: .*cut short"),
        ("a.lp", "stools\nEnd", "stools beds\nEnd", "'beds' has no upper bound"),
        ("a.dat", "3 2 9", "1000000000 2 9", "line 1: the number of items"),
        ("a.dat", "3 2 9", "3 3 9", "line 5: .*15 numbers .* there are 11"),
        ("a.dat", "3 2 9", "3 1 9", "line 4: .*there are more"),
        ("a.dat", "3 2 9", "2 3\n9", "line 1: expected `items"),
        ("a.dat", "3 1 3", "3 one 3", "line 4: .*'one'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_line(write, name, old, new, message):
    text = SAMPLES[name][0]
    assert old in text
    problem = "max-sat" if "cnf" in name else "integer-program"
    with pytest.raises(co_gym.InputError, match=message):
        co_gym.read(write(name, text.replace(old, new, 1)), problem)


@every_sample
def test_damaged_files_raise_only_our_error(write, name):
    rng, pieces = np.random.default_rng(0), re.findall(r"\s+|\S+", SAMPLES[name][0])
    odd = ["", "0", "-1", "1e400", "1e30", "-1e30", "9" * 30, "nan", "-inf", "0.5", "é", "٣", "\n"]
    problem = "max-sat" if "cnf" in name else "integer-program"
    for _ in range(300):
        damaged = pieces[: rng.integers(1, len(pieces))] if rng.random() < 0.1 else list(pieces)
        for place in rng.integers(len(damaged), size=rng.integers(1, 3)):
            damaged[place] = rng.choice(odd if rng.random() < 0.6 else pieces)
        with suppress(co_gym.InputError):
            instance = co_gym.read(write(name, "".join(damaged)), rng.choice([problem, None]))
            co_gym.solve(instance, "random")


def test_public_files_reach_their_published_optima(shared):
    with (shared / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(("sat/", "mip/"))]
    assert rows
    for row in rows:
        if "flugpl" in row["file"]:
            with pytest.raises(co_gym.InputError, match="continuous"):
                co_gym.read(shared / row["file"])
            continue
        instance = co_gym.read(shared / row["file"])
        assert (instance.problem.name, instance.size) == (row["problem"], int(row["size"]))
        exact, sign = co_gym.solve(instance, "exact"), 1 if instance.problem.maximize else -1
        assert (exact.status, exact.objective) == ("optimal", float(row["value"]))
        assert replay(instance, exact.actions).state.total[0] == sign * exact.objective
        shortfall = sign * (exact.objective - co_gym.solve(instance, "heuristic").objective)
        assert 0 <= shortfall <= 0.15 * exact.objective
