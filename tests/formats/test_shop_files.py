"""Shops in text files and tables, and their plans."""

import re

import numpy as np
import pytest
from shops import awkward_shops

import co_gym
from co_gym.problems.scheduling.shop_data import names_of

PAIRS = "# two jobs\n2 4\n0 3 1 2 2 0 3 1\n3 4 1 1 0 2.5 2 6\n"
TIMES, MACHINES = "3 2 0 1\n4 1 2.5 6\n", "1 2 3 4\n4 2 1 3\n"
TAILLARD = (
    f"Nb of jobs, Nb of Machines, seeds\n 2 4 71 72 14 13\nTimes\n{TIMES}Machines\n{MACHINES}"
)
CHOICES = "2 3 1.67\n2 2 1 5 3 4 1 2 6\n1 2 2 1 3 7\n"
TABLE = "job,machine,duration\ntable,saw,3\nchair,paint,4\ntable,paint,2\nchair,saw,1\n"
CHOICE_TABLE = "job,operation,machine,duration\na,cut,saw,2\na,cut,laser,4\nb,cut,saw,3\n"
PLAN = (
    "job,operation,machine,start,end\ntable,0,saw,0,3\nchair,0,paint,0,4\nchair,1,saw,4,5\n"
    "table,1,paint,4,6\n"
)


def contents(instance):
    data, names = instance.data, names_of(instance)
    machines = [names.machines[one] for one in data.option_machines]
    options = list(zip(machines, data.option_durations.tolist(), strict=True))
    operations = [dict(one) for one in map(options.__getitem__, slices(data.option_starts))]
    return [operations[one] for one in slices(data.job_starts)]


def slices(starts):
    return list(map(slice, starts[:-1], starts[1:]))


@pytest.mark.parametrize(
    ("text", "first", "noted"),
    [
        (PAIRS, 0, False),
        ("2 4\r\n1 3 2 2 3 0 4 1 # a\r\n\r\n4\t4 2 1 1 2.5 3 6", 1, True),
        (TAILLARD, 1, False),
        (f"2 4\n{TIMES}{MACHINES}", 1, False),
        (f"2 4\nTIMES:\n{TIMES}machines\n0 1 2 3\n3 1 0 2\n", 0, True),
    ],
)
def test_each_layout_of_a_job_shop_is_recognised(write, text, first, noted):
    instance = co_gym.read(path := write("shop", text))
    jobs = [[(0, 3), (1, 2), (2, 0), (3, 1)], [(3, 4), (1, 1), (0, 2.5), (2, 6)]]
    assert instance.problem.name == "job-shop"
    assert contents(instance) == [[{first + one: time} for one, time in job] for job in jobs]
    assert (f"took the machines to count from {first}" in instance.notes) == noted
    assert contents(co_gym.read(path, "flexible-job-shop")) == contents(instance)


def test_a_job_may_be_shorter_if_it_is_marked_or_visit_a_machine_twice(write):
    instance = co_gym.read(write("a.txt", "2 2\n0 3 -1 -1\n1 1 0 2 1 5\n"))
    assert contents(instance) == [[{0: 3}], [{1: 1}, {0: 2}, {1: 5}]]


def test_of_several_of_taillards_shops_the_first_is_read_with_a_warning(write):
    with pytest.warns(co_gym.InputWarning, match="from line 9 on unused"):
        assert co_gym.read(write("a.txt", TAILLARD * 2)).size == 2


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [("a.fjs", CHOICES, 1), ("a.dat", CHOICES.replace("1.67", "2"), 1),
     ("a", "2 3\n2 2 0 5 2 4 1 1 6\n1 2 1 1 2 7\n", 0)],
)  # fmt: skip
def test_a_flexible_shop_is_recognised(write, name, text, first):
    instance = co_gym.read(write(name, text))
    assert instance.problem.name == "flexible-job-shop"
    a, b, c = range(first, first + 3)
    assert contents(instance) == [[{a: 5, c: 4}, {b: 6}], [{b: 1, c: 7}]]
    assert instance.notes == ("took the machines to count from 0",) * (first == 0)


def test_tables_keep_their_names_and_a_shared_operation_is_a_choice(write):
    plain, flexible = co_gym.read(write("a.csv", TABLE)), co_gym.read(write("b.csv", CHOICE_TABLE))
    assert (plain.problem.name, flexible.problem.name) == ("job-shop", "flexible-job-shop")
    assert contents(plain) == [[{"saw": 3}, {"paint": 2}], [{"paint": 4}, {"saw": 1}]]
    assert contents(flexible) == [[{"saw": 2, "laser": 4}], [{"saw": 3}]]
    assert list(names_of(flexible).operations) == ["cut", "cut"]
    assert contents(co_gym.read(write("a.csv", TABLE), "flexible-job-shop")) == contents(plain)


@pytest.mark.parametrize("prefix", ["", "Op "])
def test_numbered_operations_go_by_their_numbers(write, prefix):
    rows = f"A;drill;{prefix}100;1,5\nA;saw;{prefix}20;2\n"
    instance = co_gym.read(write("a.csv", f"Week 3\nJob_ID;Machine;Step;Time (h)\n{rows}"))
    assert contents(instance) == [[{"saw": 2}, {"drill": 1.5}]]
    assert "took each job's operations in the order of their numbers" in instance.notes


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (TABLE + "stool,Saw,1\n", "'saw' and 'Saw'"),
        (TABLE + "caf\u00e9,saw,1\ncafe\u0301.,saw,1\n", "different names"),
        (CHOICE_TABLE + "b,Cut,laser,1\n", "'cut' and 'Cut'"),
        (CHOICE_TABLE + "a,weld,torch,1\na,cut,shears,1\n", "number the operations"),
        ("job,machine,duration,due\na,saw,1,5\n", "'due' unused"),
    ],
)
def test_a_doubtful_table_draws_a_warning(write, text, warning):
    with pytest.warns(co_gym.InputWarning, match=warning):
        co_gym.read(write("a.csv", text))


@pytest.mark.parametrize(
    ("text", "old", "new", "fault"),
    [
        (PAIRS, "3 4 1", "9 4 1", "line 4: there is no machine 9"),
        (PAIRS, "3 4 1", "4 4 1", "line 4: there is no machine 4.* count from 0"),
        (PAIRS, "2.5", "-2", "line 4: a duration must be 0 or more"),
        (PAIRS, "2.5", "nan", "line 4: a duration must be a finite"),
        (PAIRS, " 2 6", "", "line 4: the row has 3 of 4"),
        (PAIRS, " 6", "", "line 4: expected 'machine duration' pairs"),
        (PAIRS, "2 4\n", "1000000000 4\n", "line 2: the number of jobs"),
        (PAIRS, "2 4\n", "3 4\n", "line 4: the header says 3 jobs, but the file ends after 2"),
        (PAIRS, "2 4\n", "1 4\n", "line 4: .* more follows"),
        (TAILLARD, "4 1 2.5 6", "4 1 2.5", "line 5: expected a job's 4 times"),
        (TAILLARD, "4 2 1 3", "4 2 1 5", "line 8: there is no machine 5"),
        (CHOICES, "1 2 2 1 3 7", "1 0", "line 3: an operation's number of machines"),
        (CHOICES, " 3 7", "", "line 3: the row ends after 0 of its 1"),
        (CHOICES, "3 7", "3 7 1", "line 3: the row goes on"),
        (CHOICES, "3 7", "2 7", "line 3: an operation lists machine 2 twice"),
        (CHOICES, "2 1 3 7", "0 1 3 7", "line 3: there is no machine 0"),
        (TABLE, "paint,2", ",2", "line 4: the row has no machine"),
        (TABLE, "paint,2", "paint", "line 4: the row has no duration"),
        (TABLE, "paint,2", "paint,-2", "line 4: a duration must be 0 or more"),
        (TABLE, "chair,saw", "Total,all", "line 5: .* summary"),
        (CHOICE_TABLE, "laser", "saw", "line 3: this operation is already on line 2"),
    ],
)
def test_a_fault_is_refused_with_its_line(write, text, old, new, fault):
    with pytest.raises(co_gym.InputError, match=fault):
        co_gym.read(write("shop.txt", text.replace(old, new)))


@pytest.mark.parametrize("text", [CHOICES, CHOICE_TABLE])
def test_a_flexible_shop_is_not_read_as_a_job_shop(write, text):
    with pytest.raises(co_gym.InputError, match="flexible-job-shop"):
        co_gym.read(write("shop.txt", text), "job-shop")


@pytest.mark.filterwarnings("ignore::co_gym.InputWarning")
@pytest.mark.parametrize("text", [PAIRS, TAILLARD, CHOICES, TABLE, CHOICE_TABLE, PLAN])
def test_a_damaged_file_is_read_or_refused_in_one_line(write, text):
    rng, shop = np.random.default_rng(0), co_gym.read(write("shop.csv", TABLE))
    junk = ["", "0", "-1", "1", "7", "1e999", "9" * 5000, "1e9", "x", "²", "\n", ",", '"', "#", " "]
    outcomes = set()
    for _ in range(100):
        parts = re.split(r"([ ,\n])", text)
        for at in rng.integers(len(parts), size=rng.integers(1, 3)):
            parts[at] = junk[rng.integers(len(junk))]
        path = write("damaged", "".join(parts))
        for problem in None, "job-shop", "flexible-job-shop":
            try:
                co_gym.solve(shop, path) if text == PLAN else co_gym.read(path, problem)
                outcomes.add("read")
            except co_gym.InputError as error:
                outcomes.add("refused" if re.fullmatch(".{1,500}", str(error)) else str(error))
    assert outcomes == {"read", "refused"}


def test_the_command_writes_a_plan_and_reads_it_back(cli, write, tmp_path):
    shop, plan = write("shop.csv", TABLE), tmp_path / "plan.csv"
    assert cli("solve", shop, "--plan", plan)[0] == 0
    assert plan.read_text("utf-8-sig") == PLAN
    assert "makespan 6," in cli("solve", shop, "--solver", plan)[1]


def test_a_plan_that_cannot_be_written_is_refused_before_solving(cli, write, tmp_path):
    shop, items = write("shop.csv", TABLE), write("items.txt", "2 5\n1 2\n3 4\n")
    for files, name, cause in [
        ([items], "plan.csv", "knapsack has no plan"),
        ([shop], "plan.xls", "cannot be written as .xls;"),
        ([shop], "shop.csv", "already in use"),
        ([shop, write("other.csv", TABLE)], "plan.csv", "one instance"),
    ]:
        status, output, error = cli("solve", *files, "--plan", tmp_path / name)
        assert (status != 0, output, cause in error) == (True, "", True)
    assert not (tmp_path / "plan.csv").exists()


@pytest.mark.parametrize("name", ["job-shop", "flexible-job-shop"])
def test_plans_read_back_even_when_sorted_another_way(tmp_path, name):
    for instance in awkward_shops(name, 30, jobs=4, operations=4):
        result = co_gym.solve(instance, "random")
        result.save_plan(path := tmp_path / "plan.tsv")
        assert co_gym.solve(instance, path).objective == pytest.approx(result.objective)
        header, *rows = path.read_text().splitlines()
        path.write_text("\n".join([header, *rows[::-1]]))
        assert co_gym.solve(instance, path).objective <= result.objective + 1e-9


@pytest.mark.parametrize("name", ["plan.csv", "out.csv", "out.json", "out"])
def test_awkward_names_survive_saving(write, tmp_path, name):
    instance = co_gym.read(write("a.csv", 'job,machine,time\n1,1,2\n=A1,2,3\n"é, b",1,0.1\n'))
    result, path = co_gym.solve(instance), tmp_path / name
    (result.save_plan if name == "plan.csv" else result.save)(path)
    assert sorted(co_gym.solve(instance, path).solution) == [["1", 1], ["=A1", 2], ["é, b", 1]]
    assert ("'=A1" in path.read_text("utf-8")) == name.endswith(".csv")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("paint,4,6", "paint,3,5", "line 5: the machine is still busy with line 3"),
        ("saw,4,5", "saw,3,4", "line 4: the job is still busy with line 3"),
        ("saw,0,3", "saw,7,10", "line 5: .* before the one that comes first"),
        ("paint,4,6", "paint,4,5", "line 5: this operation takes 2, not 1"),
        ("1,paint", "1,saw", "line 5: machine 'saw' cannot"),
        ("table,1", "desk,1", "line 5: the shop has no job 'desk'"),
        ("table,1,paint", "table,0,saw", "line 5: .* already on line 2"),
        ("table,1,paint,4,6\n", "", "no row for operation 1 of job 'table'"),
    ],
)
def test_a_plan_that_breaks_a_rule_is_refused(write, old, new, fault):
    with pytest.raises(co_gym.InputError, match=fault):
        co_gym.solve(co_gym.read(write("a.csv", TABLE)), write("plan.csv", PLAN.replace(old, new)))
