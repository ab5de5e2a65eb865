"""A user's network or function: trained by us or elsewhere, and agents asked for one action."""

import json
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import co_gym
import co_gym_agents as agents
from co_gym import Dataset, InputError
from co_gym.capabilities import DescribesMoves
from co_gym.catalog import CATALOG
from co_gym_agents import registry
from co_gym_agents.run import Run
from co_gym_agents.sb3 import NodePolicy, ProblemVecEnv
from co_gym_agents.training import loop

Pointer = runpy.run_path(Path(__file__).parents[2] / "examples" / "own_network.py")["Pointer"]
DECODERS = {"greedy": None, "sample": 64, "beam": 120, "multistart": 5, "active-search": 200}


@pytest.fixture(autouse=True)
def quick_and_forgetful(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 1)
    monkeypatch.setattr(registry, "_REGISTERED", {})


class Flat(nn.Module):
    """It has an input for each number of the observation, so it takes one size."""

    def __init__(self, observation_space, action_space, hidden=8):
        super().__init__()
        self.observation_space, self.seen = observation_space, []
        inputs = sum(np.prod(box.shape) for box in observation_space.values())
        self.layers = nn.Sequential(
            nn.Linear(inputs, hidden), nn.Dropout(0.1), nn.Linear(hidden, action_space.n)
        )

    def forward(self, observation):
        self.seen = observation
        return self.layers(torch.cat([observation[k].flatten(1) for k in sorted(observation)], 1))


class Nearest(nn.Module):
    def forward(self, observation):
        points = observation["nodes"]
        here = points[torch.arange(len(points)), observation["focus"][:, -1]]
        return -10 * (points - here[:, None]).norm(dim=2) * (observation["focus"][:, -1:] >= 0)


@pytest.mark.parametrize("algorithm", ["reinforce", "cross-entropy"])
def test_a_network_of_ones_own_learns(algorithm, tmp_path):
    agent = agents.train(
        "tsp", size=8, agent=Pointer, algorithm=algorithm, width=32, steps=80, out=tmp_path / "run"
    )
    first, last = Run(tmp_path / "run").read_checkpoint()[1].metrics
    assert last["validation_gap_percent"] < min(12, first["validation_gap_percent"] / 3)
    assert co_gym.solve(Dataset.generate("tsp", size=12, count=1)[0], agent).feasible


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "mixer"},
        {"algorithm": "scheduled-sampling"},
        {"baseline": "rollout"},
        {"baseline": "critic"},
    ],
    ids=str,
)
def test_a_network_of_one_size_trains_on_several_and_repeats_exactly(settings, tmp_path):
    for name in "ab":
        agents.train(
            "knapsack", size=(4, 7), agent=Flat, steps=4, batch=4, out=tmp_path / name, **settings
        )
    np.testing.assert_equal(*(Run(tmp_path / name).read_weights() for name in "ab"))
    with pytest.raises(InputError, match="its size is 8, and the network's is 7"):
        agents.load(tmp_path / "a", agent=Flat).solve(Dataset.generate("knapsack", 8, 1)[0])


@pytest.mark.parametrize("name", CATALOG)
def test_a_network_sees_what_its_env_would_show_with_the_same_padding(name):
    env, instance = gym.make(CATALOG[name].env_id, size=8), Dataset.generate(name, 5, 1)[0]
    torch.manual_seed(0)
    network, terminated = Flat(env.observation_space, env.action_space).eval(), False
    observation, _ = env.reset(options={"instance": instance})
    while not terminated:
        shown = observation
        logits = network({key: torch.tensor(one[None]) for key, one in shown.items()})[0]
        action = np.where(shown["action_mask"], logits.detach(), -np.inf).argmax()
        observation, _, terminated, _, info = env.step(action)
    assert co_gym.solve(instance, network).objective == pytest.approx(info["objective"])
    for key, wanted in shown.items():
        np.testing.assert_allclose(network.seen[key][0], wanted, atol=1e-6)


def test_the_hook_encodes_each_instance_once(tmp_path):
    class Counted(Pointer):
        def encode(self, observation):
            encoded.append(len(observation["nodes"]))
            return {"nodes": super().encode(observation)}

        def forward(self, observation, encoding):
            return super().forward(observation, encoding["nodes"])

    encoded, env = [], gym.make("co_gym/TSP-v0", size=6)
    network = Counted(env.observation_space, env.action_space)
    co_gym.solve(Dataset.generate("tsp", size=6, count=1)[0], network, decode="sample", samples=50)
    assert encoded == [2, 1, 1]  # two trials of the network, and then once for all 50 samples
    assert network.training


def test_a_run_folder_names_no_code_and_needs_the_class_again(cli, tmp_path):
    run, instance = tmp_path / "run", Dataset.generate("tsp", size=5, count=1)[0]
    trained = agents.train("tsp", size=5, agent=Flat, hidden=16, steps=1, out=run)
    config = json.loads((run / "config.json").read_text())
    assert (config["settings"]["agent"], config["own_settings"]) == ("Flat", {"hidden": 16})
    assert Flat.__module__ not in (run / "config.json").read_text()
    with pytest.raises(InputError, match="holds the network Flat, which is not registered"):
        agents.load(run)
    with pytest.raises(InputError, match="holds the agent Flat, not Pointer"):
        agents.load(run, agent=Pointer)
    with pytest.raises(InputError, match="started with hidden 16, not 8"):
        agents.train(out=run, resume=True, agent=Flat, hidden=8)
    assert agents.load(run, agent=Flat).solve(instance).actions == trained.solve(instance).actions
    agents.train(init=run, agent=Flat, size=5, steps=1, out=tmp_path / "tuned")
    with pytest.raises(InputError, match=r"do not fit this network: the shape of .*layers\.0"):
        agents.train(init=run, agent=Flat, size=6, steps=1, out=tmp_path / "larger")

    agents.register(Flat)
    assert cli("train", "--out", run, "--resume", "--steps", 2)[0] == 0
    flags = [
        "--problem",
        "tsp",
        "--size",
        "5",
        "--agent",
        "Flat",
        "--setting",
        "hidden=4",
        "--steps",
        "1",
    ]
    assert cli("train", *flags, "--out", tmp_path / "named")[0] == 0
    assert Run(tmp_path / "named").read_weights()["network.layers.0.bias"].shape == (4,)


@pytest.mark.parametrize(
    ("forward", "cause"),
    [
        (lambda self, seen: seen["nodes"], r"logits of shape \(2, 5, 2\).*here \(2, 5\)"),
        (lambda self, seen: seen["nodes"][0, :, 0], r"logits of shape \(5,\)"),
        (lambda self, seen: (seen["nodes"], 0), "float tensor of logits, not tuple"),
        (lambda self, seen: (seen["nodes"][..., 0] - 2).sqrt(), "returns NaN for a legal action"),
        (lambda self, seen: seen["edges"], "fails on a batch of observations: KeyError: 'edges'"),
    ],
)
def test_a_faulty_network_is_refused_before_anything_is_written(forward, cause, tmp_path):
    faulty, env = type("Faulty", (Flat,), {"forward": forward}), gym.make("co_gym/TSP-v0", size=5)
    with pytest.raises(InputError, match=cause):
        agents.train("tsp", size=5, agent=faulty, steps=1, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match=cause):
        co_gym.evaluate(faulty(env.observation_space, env.action_space), problem="tsp", size=5)


@pytest.mark.parametrize("kind", ["module", "stock", "node"])
def test_what_was_trained_elsewhere_gets_every_decoder(kind):
    envs, data = ProblemVecEnv("co_gym/TSP-v0", 2, size=6), Dataset.generate("tsp", 5, 3)
    solver = Pointer(envs.observation_space, envs.action_space)
    if kind != "module":
        solver = MaskablePPO({"stock": "MultiInputPolicy", "node": NodePolicy}[kind], envs, seed=0)
    found = {
        decode: [
            one.objective for one in co_gym.solve(data, solver, decode=decode, samples=samples)
        ]
        for decode, samples in DECODERS.items()
    }
    # A beam of 120 holds every tour of five cities, and a beam of one is greedy.
    assert found["beam"] == pytest.approx([one.objective for one in co_gym.solve(data, "exact")])
    narrow = co_gym.solve(data, solver, decode="beam", samples=1)
    assert [one.objective for one in narrow] == pytest.approx(found["greedy"])
    for decode in DECODERS:
        assert sum(found[decode]) <= sum(found["greedy"]) + 1e-9


def test_a_module_without_weights_plays_as_the_rule_that_it_encodes():
    instance = co_gym.make_instance("tsp", coordinates=[(0, 0), (9, 0), (1, 0), (3, 0)])
    assert co_gym.solve(instance, Nearest()).actions == [0, 2, 3, 1]


def test_a_module_from_one_observation_to_an_action_is_still_a_function():
    class Last(nn.Module):
        def forward(self, observation):
            return np.flatnonzero(observation["action_mask"])[-1]

    assert co_gym.solve(Dataset.generate("tsp", 3, 1)[0], Last()).actions == [2, 1, 0]


def test_a_function_from_an_instance_to_a_solution_is_a_solver():
    square = co_gym.make_instance(
        "tsp", coordinates=[(0, 0), (4, 3), (4, 0), (0, 3)], labels="abcd"
    )

    def annotated(stops: co_gym.Instance):
        return np.array([0, 2, 1, 3])

    for function, objective in (
        (annotated, 14),
        (lambda instance: range(4), 16),
        (lambda x: list(range(x.size)), 16),
        (lambda x: co_gym.solve(x, "exact").solution, 14),
        (lambda x: list("acbd"), 14),
        (lambda x: np.arange(4), 16),
        (lambda instance: instance.data.geometry.fill(0) or range(4), 16),
        (lambda instance: None, None),
    ):
        assert co_gym.solve(square, function).objective == objective
    with pytest.raises(co_gym.InvalidSolution, match="lambda's solution to an instance is not"):
        co_gym.solve(square, lambda instance: [0, 1])
    with pytest.raises(InputError, match="revealed only in play"):
        co_gym.solve(Dataset.generate("spctsp", 4, 1)[0], lambda instance: [1, 2, 3, 4])
    with pytest.raises(AttributeError, match="no_such"):
        co_gym.solve(square, lambda observation: observation["nodes"].no_such)


def test_an_agent_that_needs_more_than_the_observation_says_so():
    observation, _ = gym.make("co_gym/RunLength-v0").reset()
    with pytest.raises(InputError, match="which the observation does not say"):
        agents.load("pretrained", problem="run-length").act(observation)


@pytest.mark.parametrize("name", [name for name in CATALOG if name != "run-length"])
def test_an_agent_acts_in_its_env_as_it_solves(name):
    agent, data = agents.load("pretrained", problem=name), Dataset.generate(name, 9, 2)
    has_moves = isinstance(data[0].problem, DescribesMoves)
    env = gym.make(CATALOG[name].env_id, instances=data, move_features=has_moves)
    for instance in (data[0], data[0], data[1]):
        (observation, _), terminated = env.reset(options={"instance": instance}), False
        while not terminated:
            observation, _, terminated, _, info = env.step(agent.act(observation))
        # Solving can go back to the best point at which to have stopped, and an env cannot.
        slack = 0.2 if name == "max-cut" else 1e-6
        assert info["objective"] == pytest.approx(agent.solve(instance).objective, rel=slack)


@pytest.mark.parametrize("kind", ["attention", "pointer"])
def test_an_agent_acts_in_a_vector_env_whose_episodes_end_at_different_times(kind, tmp_path):
    agent = agents.train("tsp", size=6, agent=kind, width=16, steps=1, out=tmp_path / "run")
    data = Dataset.generate("tsp", size=(4, 8), count=4)
    wanted = {round(agent.solve(one).objective, 6) for one in data}
    envs = gym.make_vec("co_gym/TSP-v0", 3, instances=data, on_masked="raise")
    (observations, _), ends = envs.reset(seed=0), set()
    for _ in range(60):
        observations, _, terminated, _, infos = envs.step(agent.act(observations))
        ends |= {round(infos["objective"][row], 6) for row in np.flatnonzero(terminated)}
    assert ends == wanted
    first, rng = envs.reset()[0], np.random.default_rng(0)
    assert len({tuple(agent.act(first, rng)) for _ in range(10)}) > 1
    with pytest.raises(InputError, match="not an observation of the agent's problem"):
        agent.act(gym.make("co_gym/Knapsack-v0").reset()[0])


def test_node_policy_refuses_normalised_masks():
    envs = VecNormalize(ProblemVecEnv("co_gym/TSP-v0", 4, size=5))
    with pytest.raises(InputError, match="norm_obs=False"):
        MaskablePPO(NodePolicy, envs, n_steps=5, batch_size=20).learn(20)
