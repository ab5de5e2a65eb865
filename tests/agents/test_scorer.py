"""The scorer, and the features of moves that it reads."""

import subprocess
import sys
from dataclasses import dataclass, replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

import co_gym
import co_gym_agents as agents
from co_gym import Arrays, Dataset, InputError
from co_gym.problems import Knapsack
from co_gym.rollouts import Rollouts
from co_gym.solvers.scheduling import tabu
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.base import Moment
from co_gym_agents.recipes import resolve
from co_gym_agents.registry import build_policy
from co_gym_agents.run import Run
from co_gym_agents.sb3 import NodePolicy, ProblemVecEnv
from co_gym_agents.training import loop

SHOPS = {"job-shop": "co_gym/JobShop-v0", "flexible-job-shop": "co_gym/FlexibleJobShop-v0"}


@pytest.fixture(autouse=True)
def few_reports(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 1)


@dataclass(frozen=True)
class DescribedKnapsack(Knapsack):
    """A plug-in's features, in plain NumPy."""

    name = "described-knapsack"
    move_feature_count = 2

    def move_features(self, batch, state, rows, actions):
        own, items = state.instance[rows], actions % batch.values.shape[1]
        values, weights = batch.values[own, items], batch.weights[own, items]
        return np.column_stack([values / (values + weights + 1e-9), weights]).astype(np.float32)


def mean_objective(data, solver, **settings):
    return np.mean([result.objective for result in co_gym.solve(data, solver, **settings)])


@pytest.mark.parametrize("layers", [0, 1, 3])
@pytest.mark.parametrize("name", SHOPS)
def test_the_kernel_and_torch_give_the_same_logits(name, layers):
    rollouts = Rollouts.of(list(Dataset.generate(name, (4, 7), 3)), 2)
    policy = build_policy(resolve({"agent": "scorer", "layers": layers, "width": 16}), rollouts)
    for weights in policy.parameters():
        nn.init.normal_(weights, std=0.3)
    encoding = policy.prepare(rollouts)
    episodes = play(policy, encoding, rollouts, np.random.default_rng(0), record=True)
    logits = policy.decide(encoding, Moment.join(episodes.moments)).logits.detach()
    chosen = torch.from_numpy(episodes.actions).transpose(0, 1).flatten(1)[..., None]
    scored = logits.log_softmax(dim=2).gather(2, chosen).view(3, -1, 2).transpose(0, 1)
    assert episodes.log_probs.min() < -0.5
    np.testing.assert_allclose(scored, episodes.log_probs, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("job-shop", {}),
        ("job-shop", {"baseline": "shared"}),
        ("job-shop", {"algorithm": "cross-entropy", "batch": 16, "workers": 1}),
        ("flexible-job-shop", {}),
    ],
    ids=str,
)
def test_it_learns_to_beat_the_best_rule(name, settings, tmp_path):
    agent = agents.train(name, size=8, steps=60, out=tmp_path / "run", **settings)
    assert Run(tmp_path / "run").read_config().settings.agent == "scorer"
    data = Dataset.generate(name, 10, 60, seed=5)
    rules = (mean_objective(data, rule) for rule in ("most-work-remaining", "fdd-mwkr"))
    assert mean_objective(data, agent) < 0.99 * min(rules)


def test_a_plug_in_with_move_features_gets_the_scorer(tmp_path):
    co_gym.check_problem(DescribedKnapsack)
    co_gym.register(DescribedKnapsack)
    agent = agents.train("described-knapsack", size=12, steps=60, out=tmp_path / "run")
    assert Run(tmp_path / "run").read_config().settings.agent == "scorer"
    data = Dataset.generate("described-knapsack", 12, 40)
    optimum = mean_objective(Dataset.generate("knapsack", 12, 40), "exact")
    assert mean_objective(data, agent) > 0.97 * optimum > mean_objective(data, "random")


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda found, batch: 5 * found, "float32 from -1 to 1"),
        (lambda found, batch: found[:, :1], "must have shape"),
        (lambda found, batch: found / batch.values.shape[1], "padding changes"),
    ],
)
def test_faulty_move_features_are_caught(spoil, fault):
    @dataclass(frozen=True)
    class Faulty(DescribedKnapsack):
        def move_features(self, batch, *moves):
            return spoil(super().move_features(batch, *moves), batch)

    with pytest.raises(AssertionError, match=fault):
        co_gym.check_problem(Faulty)


def test_a_problem_without_move_features_is_refused(tmp_path):
    with pytest.raises(InputError, match="scorer cannot learn tsp: it has no `move_features`"):
        agents.train("tsp", agent="scorer", out=tmp_path / "run")
    with pytest.raises(InputError, match="tsp has no move features"):
        gym.make("co_gym/TSP-v0", move_features=True)


@pytest.mark.parametrize("name", SHOPS)
def test_the_unit_of_time_changes_no_decision(name):
    for instance in Dataset.generate(name, 12, 5):
        wanted = co_gym.solve(instance, "pretrained").actions
        for unit in (2.0**-30, 1 / 60, 3600):
            data = vars(instance.data) | {"option_durations": instance.data.option_durations * unit}
            rescaled = replace(instance, data=Arrays(**data))
            assert co_gym.solve(rescaled, "pretrained").actions == wanted


@pytest.mark.parametrize("decode", ["sample", "beam", "multistart", "active-search"])
@pytest.mark.parametrize("name", SHOPS)
def test_every_decoder_is_at_least_as_good_as_greedy(name, decode):
    data, samples = Dataset.generate(name, 6, 6), 300 if decode == "active-search" else None
    searched = mean_objective(data, "pretrained", decode=decode, samples=samples)
    assert searched <= mean_objective(data, "pretrained")


def test_solving_and_acting_never_import_torch(tmp_path):
    code = """
import sys, gymnasium as gym, co_gym, co_gym_agents as agents
from co_gym_agents.cli.main import main
data = co_gym.Dataset.generate("job-shop", 5, 2)
data.save("shops.npz")
for decode in ("greedy", "sample", "beam", "multistart"):
    assert main(["solve", "shops.npz", "--solver", "pretrained", "--decode", decode]) == 0
env = gym.make("co_gym/JobShop-v0", move_features=True)
agents.load("pretrained", problem="job-shop").act(env.reset()[0])
co_gym.watch(data[0], "pretrained", out="shop.png")
assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_it_is_fine_tuned_on_a_dataset_of_mixed_shops(tmp_path):
    data = Dataset.generate("job-shop", 6, 4, machines=3) + Dataset.generate("job-shop", 8, 4)
    rows = []
    agents.train(
        instances=data, init="pretrained", steps=3, out=tmp_path / "a", callback=rows.append
    )
    assert rows[0]["validation_gap_percent"] < 15
    agents.train(instances=data, steps=5, out=tmp_path / "a", resume=True)
    assert co_gym.solve(data[0], tmp_path / "a").feasible


@pytest.mark.parametrize("name", SHOPS)
def test_the_key_moves_is_opt_in_and_zero_for_illegal_moves(name):
    assert "moves" not in gym.make(SHOPS[name]).reset()[0]
    envs = gym.make_vec(SHOPS[name], 3, size=(3, 6), move_features=True)
    observations, _ = envs.reset(seed=0)
    for _ in range(50):
        assert envs.observation_space.contains(observations)
        assert not observations["moves"][~observations["action_mask"]].any()
        observations, _, ended, *_ = envs.step(observations["action_mask"].argmax(axis=1))
        assert observations["moves"][~ended].any(axis=2).tolist() == (
            observations["action_mask"][~ended].tolist()
        )
    with pytest.raises(InputError, match="move_features=True"):
        agents.load("pretrained", problem=name).act(gym.make(SHOPS[name]).reset()[0])


def test_node_policy_and_a_users_network_read_the_moves(tmp_path):
    class OnMoves(nn.Module):
        move_features = True

        def __init__(self, observation_space, action_space):
            super().__init__()
            self.score = nn.Linear(observation_space["moves"].shape[1], 1)

        def forward(self, observation):
            return 10 * self.score(observation["moves"])[..., 0]

    data = Dataset.generate("job-shop", 5, 30)
    own = agents.train("job-shop", size=5, agent=OnMoves, steps=40, out=tmp_path / "run")
    assert mean_objective(data, own) < mean_objective(data, "most-work-remaining")

    envs = ProblemVecEnv(SHOPS["job-shop"], 4, size=5, move_features=True)
    model = MaskablePPO(NodePolicy, envs, n_steps=25, batch_size=50, seed=0).learn(100)
    assert model.policy.mlp_extractor.from_moves[-1].weight.any()
    greedy = mean_objective(data[:3], model)
    assert mean_objective(data[:3], model, decode="beam", samples=1) == greedy


def test_tabu_search_is_not_asked_to_use_up_its_time_for_labels_or_validation(
    tmp_path, monkeypatch
):
    told_to, searched = [], tabu.searched

    def spy(floor, start, bound, budget, *rest):
        told_to.append(budget.chosen)
        return searched(floor, start, bound, budget, *rest)

    monkeypatch.setattr(tabu, "searched", spy)
    agents.train(
        "job-shop", size=7, options={"machines": 2}, algorithm="cross-entropy", batch=2, steps=1,
        seed=9, workers=1, out=tmp_path / "run",
    )  # fmt: skip
    assert told_to == [False] * (128 + 2)


def test_the_default_solver_starts_from_the_agent_on_a_large_flow_shop():
    (shop,) = Dataset.generate("job-shop", 120, 1, machines=12, routing="flow")
    found = co_gym.solve(shop, seconds=1)
    assert found.solver == "pretrained+polish"
    assert found.objective <= co_gym.solve(shop, "pretrained").objective
