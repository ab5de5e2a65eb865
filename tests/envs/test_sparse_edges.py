"""`edges="sparse"` shows the very matrix that the default does."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from scipy.stats import binom

import co_gym
from co_gym.catalog import CATALOG, make_problem
from co_gym.edge_lists import rare_bound
from co_gym.envs import GraphObservation, RLlibObservation
from co_gym.problems import VertexCover

COVER = "co_gym/VertexCover-v0"
every_problem = pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))


def assert_same(sparse, dense):
    """Of one observation each."""
    sparse, dense = dict(sparse), dict(dense)
    links, weights, matrix = (
        sparse.pop("edge_links"),
        sparse.pop("edge_weights"),
        dense.pop("edges"),
    )
    count = np.count_nonzero(matrix)
    assert links[:count].tolist() == np.argwhere(matrix).tolist()
    assert weights[:count].tolist() == matrix[matrix != 0].tolist()
    assert not links[count:].any()
    assert not weights[count:].any()
    assert data_equivalence(sparse, dense, exact=True)


def assert_same_episodes(env_id, **keywords):
    sparse = gym.make_vec(env_id, 3, edges="sparse", copy=False, **keywords)
    dense, rng = gym.make_vec(env_id, 3, **keywords), np.random.default_rng(0)
    ours, theirs = sparse.reset(seed=0), dense.reset(seed=0)
    for _ in range(20):
        assert ours[0] in sparse.observation_space
        assert data_equivalence(ours[1:], theirs[1:], exact=True)
        for row in range(3):
            assert_same(*({key: one[key][row] for key in one} for one in (ours[0], theirs[0])))
        mask = dense.action_masks()
        actions = (rng.random(mask.shape) + mask * (rng.random((3, 1)) < 0.8)).argmax(1)
        ours, theirs = sparse.step(actions), dense.step(actions)


def complete_graph(size):
    return co_gym.make_instance("vertex-cover", edges=np.argwhere(np.tri(size, k=-1)))


def path(size):
    return co_gym.make_instance("vertex-cover", edges=[(at, at + 1) for at in range(size - 1)])


@every_problem
def test_generated_and_stored_instances_show_the_same_edges(entry):
    if "edges" not in gym.make(entry.env_id, size=4).observation_space.spaces:
        with pytest.raises(co_gym.InputError, match="no edges"):
            gym.make(entry.env_id, size=4, edges="sparse")
        return
    assert_same_episodes(entry.env_id, size=(1, 9))
    data = co_gym.Dataset.generate(entry.problem.name, size=(3, 8), count=6)
    assert_same_episodes(entry.env_id, instances=data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("max-sat", {"clauses": [[2, -1, 1], [3, 1], [-2]]}),
        ("max-cut", {"edges": [(2, 0), (1, 2), (0, 1)], "weights": [-4, 0, 2]}),
        ("vertex-cover", {"edges": [], "size": 3}),
    ],
)
def test_entries_that_cancel_or_are_zero_are_no_edges(name, data):
    assert_same_episodes(CATALOG[name].env_id, instance=co_gym.make_instance(name, **data))


def test_users_problems_show_their_own_matrix():
    import graph_colouring  # noqa: F401

    @dataclass(frozen=True)
    class OneWay(VertexCover):
        name = "one-way"

        def edges(self, batch):
            return np.triu(super().edges(batch))

    co_gym.register(OneWay)
    for env_id in "co_gym/GraphColouring-v0", "co_gym/OneWay-v0":
        assert_same_episodes(env_id, size=8)


def test_a_users_option_of_the_same_name_keeps_its_meaning():
    @dataclass(frozen=True)
    class Counted(VertexCover):
        name = "counted"
        max_edges: int = 3

    co_gym.register(Counted)
    assert gym.make("co_gym/Counted-v0", max_edges=7).unwrapped._setup.problem.max_edges == 7


def test_a_single_env_goes_back_and_gives_the_same_graph():
    sparse, dense = (gym.make(COVER, size=(5, 9), edges=way) for way in ("sparse", "dense"))
    first = sparse.reset(seed=1)[0]
    assert_same(first, dense.reset(seed=1)[0])
    snapshot = sparse.unwrapped.get_state()
    sparse.reset()
    assert data_equivalence(sparse.unwrapped.set_state(snapshot), first, exact=True)
    assert_same(sparse.step(0)[0], dense.step(0)[0])
    with pytest.raises(co_gym.InputError, match="other keywords"):
        dense.unwrapped.set_state(snapshot)
    ours, theirs = GraphObservation(sparse), GraphObservation(dense)
    assert ours.observation_space == theirs.observation_space
    assert data_equivalence(ours.reset(seed=2), theirs.reset(seed=2), exact=True)


def test_the_list_fits_the_densest_instance_of_a_dataset():
    env = gym.make(COVER, instances=[path(12), complete_graph(6), path(3)], edges="sparse")
    assert env.observation_space["edge_links"].shape == (30, 2)


def test_edges_that_do_not_fit_are_refused_and_the_episode_goes_on():
    message = "has 30 edges.* room for 29.*max_edges"
    envs = gym.make_vec(COVER, 2, instance=path(9), edges="sparse", max_edges=29)
    first, _ = envs.reset()
    with pytest.raises(co_gym.InputError, match=message):
        envs.reset(options={"instance": complete_graph(6)})
    assert (envs.step([0, 0])[0]["edge_links"] == first["edge_links"]).all()
    with pytest.raises(co_gym.InputError, match=message):
        gym.make(COVER, instances=[path(9), complete_graph(6)], edges="sparse", max_edges=29)
    random = {"size": 20, "family": "erdos-renyi", "density": 0.5}
    envs = gym.make_vec(COVER, 200, edges="sparse", max_edges=220, **random)
    with pytest.raises(co_gym.InputError, match="room for 220"):
        envs.reset(seed=0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("vertex-cover", {}),
        ("vertex-cover", {"family": "mixed"}),
        ("clique", {}),
        ("set-cover", {}),
        ("set-cover", {"density": 0}),
        ("max-sat", {}),
        ("integer-program", {}),
    ],
)
def test_the_list_is_long_enough_for_a_generator_and_not_far_longer(name, options):
    envs = gym.make_vec(CATALOG[name].env_id, 200, size=50, edges="sparse", **options)
    weights = envs.reset(seed=0)[0]["edge_weights"]
    assert np.count_nonzero(weights, axis=1).max() > 0.7 * weights.shape[1]
    most = [make_problem(name, options).most_edges(size) for size in range(1, 300)]
    assert most == sorted(most)  # so that the highest size of a range decides


@pytest.mark.parametrize("trials", [1, 40, 10**4, 10**9])
@pytest.mark.parametrize("chance", [0, 1e-6, 0.05, 0.5, 1])
def test_a_random_count_practically_never_exceeds_its_bound(trials, chance):
    assert binom.sf(rare_bound(trials, chance), trials, chance) < 1e-13


@pytest.mark.parametrize("name", ["vertex-cover", "set-cover", "max-sat"])
def test_ten_thousand_nodes_need_no_matrix(name, monkeypatch):
    entry = CATALOG[name]
    with pytest.raises(co_gym.InputError, match=r"limit.*edges='sparse'"):
        gym.make_vec(entry.env_id, 3, size=10_000)
    monkeypatch.setattr(entry.problem, "edges", None)
    envs = gym.make_vec(entry.env_id, 3, size=10_000, edges="sparse", copy=False)
    seen, _ = envs.reset(seed=0)
    assert not envs.step(seen["action_mask"].argmax(1))[2].any()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"edges": "list"}, "sparse"),
        ({"max_edges": 500}, "needs edges='sparse'"),
        ({"edges": "sparse", "max_edges": 0}, "max_edges"),
        ({"edges": "sparse", "size": 10_000}, "limit"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(co_gym.InputError, match=message):
        gym.make_vec(COVER, 1024, **keywords)


def test_a_flat_observation_takes_no_edge_list():
    with pytest.raises(co_gym.InputError, match="edge list"):
        RLlibObservation(gym.make(COVER, edges="sparse"))
