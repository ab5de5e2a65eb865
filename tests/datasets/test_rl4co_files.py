"""RL4CO's arrays, and the pickles of Kool et al. once converted."""

import pickle

import numpy as np
import pytest

import co_gym
from co_gym import Dataset, InputError, InputWarning, InvalidSolution, make_instance


def uniform(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


PLACES = {"depot": uniform(3, 2), "locs": uniform(3, 10, 2)}
DELIVERIES = PLACES | {"demand": np.ceil(9 * uniform(3, 10)), "capacity": np.float32([20, 30, 9])}
TRIPS = PLACES | {"prize": uniform(3, 10), "max_length": np.float32([2, 2, 3])}
PRIZES = PLACES | {"penalty": uniform(3, 10), "deterministic_prize": uniform(3, 10) / 2}
PRIZES["stochastic_prize"] = uniform(3, 10) / 3


@pytest.fixture
def read(tmp_path):
    def read(arrays, *problem, **options):
        np.savez(tmp_path / "val.npz", **arrays)
        return Dataset.read(tmp_path / "val.npz", *problem, **options)

    return read


def last_by_hand(name):
    """The third instance of the arrays above."""
    own = {key: array[2] for key, array in (DELIVERIES | TRIPS | PRIZES).items()}
    places = {"coordinates": [own["depot"], *own["locs"]]}
    quota = {"penalties": [0, *own["penalty"]], "prizes": [0, *own["deterministic_prize"]]}
    keywords = {
        "atsp": {"costs": uniform(3, 4, 4)[2]},
        "cvrp": places | {"demands": [0, *own["demand"]], "capacity": 9},
        "op": places | {"prizes": [0, *own["prize"]], "max_length": 3},
        "pctsp": places | quota | {"quota": 1},
        "spctsp": places | quota | {"quota": 1, "true_prizes": [0, *own["stochastic_prize"]]},
    }
    return make_instance(
        name, **keywords.get(name.replace("sd", "c"), {"coordinates": own["locs"]})
    )


@pytest.mark.parametrize(
    ("name", "arrays", "assumed"),
    [
        ("tsp", {"locs": PLACES["locs"]}, True),
        ("convex-hull", {"locs": PLACES["locs"]}, False),
        ("delaunay", {"locs": PLACES["locs"]}, False),
        ("atsp", {"cost_matrix": uniform(3, 4, 4)}, True),
        ("cvrp", DELIVERIES, True),
        ("sdvrp", DELIVERIES, False),
        ("op", TRIPS, True),
        ("pctsp", PRIZES, True),
        ("spctsp", PRIZES, False),
    ],
)
def test_rows_are_the_instances_that_make_instance_gives(read, name, arrays, assumed):
    data = read(arrays, None if assumed else name)
    assert (len(data), data.problem, data[2].name) == (3, name, "val[2]")
    assert data[2].content_hash() == last_by_hand(name).content_hash()


@pytest.mark.parametrize(
    ("capacity", "restored"), [([[30]] * 3, 30), ([30] * 3, 30), ([1] * 3, 10), (None, 10)]
)
def test_float32_shares_fill_a_van_exactly(read, capacity, restored):
    arrays = PLACES | {"demand": np.full((3, 10), 3, np.float32) / np.float32(30)}
    assert arrays["demand"][0].sum(dtype=float) > 1
    instance = read(arrays | ({"capacity": np.float32(capacity)} if capacity else {}))[0]
    assert (instance.data.capacity, instance.data.demands.sum()) == (restored, restored)
    assert instance.score([list(range(1, 11))]) > 0
    assert instance.notes == ("the demands were read as shares of the capacity",)


def test_float32_fractions_fill_a_van_but_no_more(read):
    demands = np.full((3, 10), 1.1, np.float32)
    assert demands[0].sum(dtype=float) > 11
    data = read(PLACES | {"demand": demands, "capacity": np.float32([11, 10.9999, 11])})
    assert data[0].score([list(range(1, 11))]) > 0
    with pytest.raises(InvalidSolution, match="carries"):
        data[1].score([list(range(1, 11))])


def test_small_amounts_are_not_taken_for_shares(read):
    for demand, capacity in ((1, 30), (0.5, 2)):
        arrays = {"demand": np.full((3, 10), demand), "capacity": np.full(3, capacity)}
        assert read(PLACES | arrays)[0].data.demands[1] == demand


def test_the_capacity_option_replaces_the_files(read):
    assert [one.data.capacity for one in read(DELIVERIES, capacity=70)] == [70] * 3
    with pytest.raises(InputError, match="demands have no unit"):
        read(PLACES | {"demand": uniform(3, 10)}, capacity=70)


def test_arrays_that_the_problem_has_no_use_for_are_named(read):
    arrays = DELIVERIES | {"time_windows": uniform(3, 11, 2)}
    with pytest.raises(InputError, match="time_windows, so it is neither"):
        read(arrays)
    with pytest.warns(InputWarning, match="no use for the arrays time_windows"):
        read(arrays, "cvrp")


@pytest.mark.parametrize(
    ("changed", "problem", "cause"),
    [
        ({}, "tsp", ": this looks like a file for cvrp, not for tsp"),
        ({"capacity": np.float32([20, 2, 20])}, None, ", instance 1: customer .* above the capa"),
        ({"depot": [[0, 0], [0, 0], [np.nan, 0]]}, None, ", instance 2: coordinates must be fin"),
        ({"demand": [[2] * 10, [-2] * 10, [2] * 10]}, None, ", instance 1: demands must be 0 or"),
        ({"demand": np.ones((3, 11))}, None, r": demand must have shape \(3, 10\), not \(3, 11\)"),
        ({"locs": np.ones((10, 2))}, None, r": locs must have shape \(instances, n, 2\)"),
        ({"capacity": np.array(list("abc"))}, None, ": capacity must hold numbers"),
    ],
)
def test_mistakes_name_the_file_and_the_instance(read, changed, problem, cause):
    with pytest.raises(InputError, match=rf"val\.npz{cause}"):
        read(DELIVERIES | changed, problem)


@pytest.mark.parametrize(
    ("file", "named", "name", "arrays"),
    [
        ("tsp10_test_seed1234.pkl", None, "tsp", {"locs": PLACES["locs"]}),
        ("vrp10_test_seed1234.pkl", None, "cvrp", DELIVERIES),
        ("op_dist10_test.pkl", None, "op", TRIPS),
        ("it's mine.pkl", "pctsp", "pctsp", PRIZES),
    ],
)
def test_the_lines_in_a_pickles_refusal_convert_it(write, cli, file, named, name, arrays):
    columns = [array.tolist() for array in arrays.values()]
    path = write(
        file, pickle.dumps(columns[0] if name == "tsp" else list(zip(*columns, strict=True)))
    )
    status, _, message = cli("solve", path, *(["--problem", named] if named else []))
    assert (status, message.count("\n")) == (2, 1)
    exec(message.split("read the .npz: ")[1], {})
    assert (
        Dataset.read(path.with_suffix(".npz"))[2].content_hash()
        == last_by_hand(name).content_hash()
    )


@pytest.mark.parametrize("reader", [co_gym.read, Dataset.read])
def test_a_pickle_is_refused_unopened(reader, tmp_path):
    with pytest.raises(InputError, match="never opens a pickle"):
        reader(tmp_path / "absent.pkl")
