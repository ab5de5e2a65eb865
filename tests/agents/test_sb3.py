"""Stable-Baselines3: our VecEnv, policy and callback, the agent `ppo`, and users' own players."""

import csv
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from PIL import Image
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import Rollouts, replay
from co_gym_agents.sb3 import GapCallback, NodePolicy, ProblemVecEnv
from co_gym_agents.training import loop

TSP = "co_gym/TSP-v0"
QUICK = {"n_steps": 8, "batch_size": 128, "n_epochs": 1, "gamma": 1, "learning_rate": 5e-3}


def new_model(envs, policy=NodePolicy, **settings):
    model = MaskablePPO(policy, envs, seed=0, device="cpu", **QUICK | settings)
    model.set_logger(Logger(None, []))
    return model


def instances(name, count, size):
    return make_problem(name, {}).test_instances(0, count, size)


def by_hand(model, env, **reset):
    """The actions of a model's episode, played the way SB3's manual shows."""
    (observation, _), actions, ended = env.reset(**reset), [], False
    while not ended:
        masks = observation["action_mask"]
        actions.append(int(model.predict(observation, action_masks=masks, deterministic=True)[0]))
        observation, _, ended, _, info = env.step(actions[-1])
    return actions, info["objective"]


@pytest.fixture(scope="module")
def learned():
    callback = GapCallback(every=10_000)
    return new_model(ProblemVecEnv(TSP, 64, size=8)).learn(25_000, callback), callback


@pytest.mark.parametrize("name", ["tsp", "vertex-cover", "knapsack"])
@pytest.mark.filterwarnings("ignore:.*mask")
def test_the_vec_env_gives_what_dummy_vec_env_gives(name):
    (instance,), env_id, rng = instances(name, 1, 7), CATALOG[name].env_id, np.random.default_rng(0)
    ours = ProblemVecEnv(env_id, 5, instance=instance)
    dummy = DummyVecEnv([lambda: gym.make(env_id, instance=instance)] * 5)
    np.testing.assert_equal(ours.reset(), dict(dummy.reset()))
    endings = set()
    for _ in range(60):
        masks = get_action_masks(ours)
        np.testing.assert_equal(masks, get_action_masks(dummy))
        actions = (rng.random(masks.shape) + 0.7 * masks).argmax(axis=1)
        (*own, infos), (observations, *wanted, wanted_infos) = (
            ours.step(actions),
            dummy.step(actions),
        )
        np.testing.assert_equal(own, [dict(observations), *wanted])
        for info, other, ended in zip(infos, wanted_infos, own[2], strict=True):
            del other["action_mask"]
            np.testing.assert_equal(info, other if ended else {})
            endings.add(info.get("feasible"))
    assert endings == {None, True, False}


def test_a_seed_is_used_once():
    envs = ProblemVecEnv(TSP, 2)
    envs.seed(3)
    first, second = envs.reset()["nodes"], envs.reset()["nodes"]
    envs.seed(3)
    assert (envs.reset()["nodes"] == first).all()
    assert (first != second).any()


def test_the_vec_env_renders_and_answers_for_each_env():
    envs = ProblemVecEnv(TSP, 4, size=5, render_mode="rgb_array")
    envs.reset()
    height, width, _ = envs.get_images()[0].shape
    assert envs.render().shape == (2 * height, 2 * width, 3)
    assert envs.get_attr("action_space", [0, 2]) == [gym.spaces.Discrete(5)] * 2
    assert np.shape(envs.env_method("action_masks", indices=1)) == (1, 5)
    assert not envs.has_attr("compute_reward")
    with pytest.raises(co_gym.InputError, match="on all of them"):
        envs.set_attr("anything", 1, indices=0)
    with pytest.raises(co_gym.InputError, match="CartPole-v1 is not a co-gym env"):
        ProblemVecEnv("CartPole-v1", 2)


def test_the_policy_learns_and_the_callback_reports_it(learned):
    model, callback = learned
    assert [row["timesteps"] for row in callback.history] == [0, 10_240, 20_480, 25_088]
    first, *_, last = (row["gap_percent"] for row in callback.history)
    assert last < first / 4
    ours, nearest = co_gym.evaluate([model, "nearest-neighbour"], problem="tsp", size=8).results
    assert ours["gap_percent"] < nearest["gap_percent"]
    reward, _ = evaluate_policy(model, VecMonitor(ProblemVecEnv(TSP, 100, size=8)), 400)
    assert -reward == pytest.approx(ours["mean"], rel=0.1)


def test_a_saved_model_plays_another_size(learned, tmp_path):
    model, (instance,) = learned[0], instances("tsp", 1, 15)
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    actions, objective = by_hand(model, gym.make(TSP, instance=instance))
    for loaded in (MaskablePPO.load(tmp_path / "model"), NodePolicy.load(tmp_path / "policy")):
        result = co_gym.solve(instance, loaded)
        assert (result.actions, result.objective) == (actions, pytest.approx(objective))


@pytest.mark.parametrize("name", CATALOG)
def test_it_takes_every_problem_and_ignores_padding(name):
    envs = ProblemVecEnv(CATALOG[name].env_id, 4, size=(4, 6))
    model = new_model(envs, batch_size=32, policy_kwargs={"width": 8, "layers": 1}).learn(32)
    small, large = (instances(name, 1, size)[0] for size in (5, 9))
    assert co_gym.solve(large, model).feasible

    def outputs(*batch):
        seen, _ = model.policy.obs_to_tensor(Rollouts.of(batch).observe())
        logits, values = model.policy.mlp_extractor(seen)
        return logits[0, seen["action_mask"][0]], values[0]

    torch.testing.assert_close(outputs(small), outputs(small, large))


@pytest.mark.parametrize("name", ["max-cut", "set-cover", "job-shop"])
def test_an_edge_list_gives_the_outputs_and_gradients_of_the_matrix(name):
    sparse, dense = (
        ProblemVecEnv(CATALOG[name].env_id, 4, size=(4, 6), edges=way)
        for way in ("sparse", "dense")
    )
    model = new_model(sparse, batch_size=32).learn(64)

    def outputs(envs):
        envs.seed(1)
        seen = envs.step(envs.reset()["action_mask"].argmax(1))[0]
        logits, values = model.policy.mlp_extractor(model.policy.obs_to_tensor(seen)[0])
        loss = values.sum() + logits[seen["action_mask"]].sum()
        weights = model.policy.mlp_extractor.network.encoder.parameters()
        return logits, values, torch.autograd.grad(loss, list(weights))

    torch.testing.assert_close(outputs(sparse), outputs(dense), rtol=1e-4, atol=1e-5)
    assert co_gym.solve(instances(name, 1, 9)[0], model, decode="sample", samples=2).feasible


def test_a_model_that_learned_on_edge_lists_plays_graphs_past_the_dense_limit(monkeypatch):
    cover = "co_gym/VertexCover-v0"
    model = new_model(ProblemVecEnv(cover, 2, size=6, edges="sparse"), batch_size=16)
    stars = [(leaf % 2, leaf) for leaf in range(2, 30)]
    instance = co_gym.make_instance("vertex-cover", edges=stars)
    monkeypatch.setattr("co_gym.rollouts.MAX_DENSE_ENTRIES", 100)
    expected = by_hand(model, gym.make(cover, instance=instance, edges="sparse"))
    result = co_gym.solve(instance, model)
    assert (result.actions, result.objective) == expected


def test_a_model_of_fixed_size_is_given_no_more_edges_than_it_has_room_for():
    env = gym.make("co_gym/VertexCover-v0", size=6, attachments=1, edges="sparse")
    model = new_model(env, "MultiInputPolicy", batch_size=8)
    assert co_gym.solve(co_gym.make_instance("vertex-cover", edges=[(0, 5)]), model).feasible
    with pytest.raises(co_gym.InputError, match="room for 10"):
        co_gym.solve(instances("vertex-cover", 1, 6)[0], model)


def test_a_shipped_agent_acts_alike_on_an_edge_list():
    agent = agents.load("pretrained", problem="vertex-cover")
    sparse, dense = (
        agent.act(gym.make_vec("co_gym/VertexCover-v0", 9, size=20, edges=way).reset(seed=0)[0])
        for way in ("sparse", "dense")
    )
    assert sparse.tolist() == dense.tolist()


def test_the_vec_env_always_copies():
    with pytest.raises(co_gym.InputError, match="copy=False"):
        ProblemVecEnv(TSP, 2, copy=False)


def test_the_policy_and_the_callback_work_on_a_plain_env():
    (instance,), callback = instances("knapsack", 1, 6), GapCallback()
    model = new_model(gym.make("co_gym/Knapsack-v0", instance=instance), batch_size=8)
    model.learn(8, callback)
    assert callback.history[-1]["objective"] == co_gym.solve(instance, model).objective


def test_a_stock_policy_gets_its_padding_and_refuses_larger_sizes():
    envs = ProblemVecEnv("co_gym/MaxCut-v0", 2, size=(4, 8))
    model = new_model(envs, "MultiInputPolicy", batch_size=16)
    model.policy.action_net.bias.data[:] = torch.tensor([0, 9, 0, 8, 0, 0, 0, 0, 5])
    assert co_gym.solve(instances("max-cut", 1, 5)[0], model).actions == [1, 3, 5]
    with pytest.raises(co_gym.InputError, match="its size is 9, and the model's is 8"):
        co_gym.solve(instances("max-cut", 1, 9)[0], model)


def test_a_model_sees_observations_normalised_as_in_training():
    envs = VecNormalize(ProblemVecEnv(TSP, 4, size=9), norm_obs_keys=["nodes"])
    model, (instance,) = new_model(envs, "MultiInputPolicy").learn(64), instances("tsp", 1, 9)
    env = gym.make(TSP, instance=instance)
    normalised = gym.wrappers.TransformObservation(env, envs.normalize_obs, None)
    assert co_gym.solve(instance, model).actions == by_hand(model, normalised)[0]
    assert by_hand(model, env)[0] != by_hand(model, normalised)[0]


def test_what_a_model_cannot_play_is_refused(learned):
    (tour,), flat = instances("tsp", 1, 8), FlattenObservation(gym.make(TSP, size=8))
    for instance, model, settings, reason in [
        (instances("cvrp", 1, 8)[0], learned[0], {}, "laid out unlike"),
        (tour, lambda observation: 0, {"decode": "beam"}, "takes no decoder"),
        (tour, new_model(flat, "MlpPolicy"), {}, "give a function that applies your wrappers"),
    ]:
        with pytest.raises(co_gym.InputError, match=reason):
            co_gym.solve(instance, model, **settings)
    with pytest.raises(co_gym.InputError, match="remove the wrapper"):
        new_model(flat)


def test_a_model_that_ignores_the_mask_fails_with_a_warning():
    model = PPO("MultiInputPolicy", ProblemVecEnv(TSP, 2), seed=0, device="cpu")
    with pytest.warns(UserWarning, match="PPO played a masked action"):
        assert not co_gym.solve(instances("tsp", 1, 20)[0], model).feasible


def test_functions_are_evaluated_and_watched(tmp_path):
    def nearest(seen):
        here = seen["nodes"][max(seen["focus"][-1], 0)]
        distances = np.linalg.norm(seen["nodes"] - here, axis=1)
        return np.where(seen["action_mask"], distances, np.inf).argmin()

    solvers = [nearest, "nearest-neighbour", lambda seen: seen["action_mask"].argmax()]
    solvers.append(lambda seen: np.flatnonzero(seen["action_mask"])[-1])
    records = co_gym.evaluate(solvers, problem="tsp", size=8, instances=10).results
    assert [one["solver"] for one in records] == ["nearest", solvers[1], "lambda", "lambda-2"]
    assert records[0]["mean"] == pytest.approx(records[1]["mean"])

    result = co_gym.solve(instances("tsp", 1, 6)[0], nearest)
    assert -replay(result.instance, result.actions).state.total == pytest.approx(result.objective)
    co_gym.watch(result.instance, nearest, out=tmp_path / "tour.gif")
    assert Image.open(tmp_path / "tour.gif").n_frames == 7


@pytest.mark.parametrize("name", ["tsp", "vertex-cover", "independent-set"])
def test_the_agent_ppo_learns_and_its_folder_works_everywhere(cli, tmp_path, monkeypatch, name):
    monkeypatch.setattr(loop, "REPORTS", 1)
    run, problem = tmp_path / "run", ("--problem", name, "--size", 10)
    assert cli("train", *problem, "--agent", "ppo", "--steps", 40, "--out", run)[0] == 0
    with (run / "metrics.csv").open() as file:
        first, last = (float(row["validation_gap_percent"]) for row in csv.DictReader(file))
    assert last < first / 3
    ours, chance = co_gym.evaluate([run, "random"], problem=name, size=14, instances=30).results
    assert ours["gap_percent"] < chance["gap_percent"] / 4
    assert cli("watch", "--solver", run, "--out", tmp_path / "end.png")[0] == 0
    (instance,) = instances(name, 1, 8)
    searched = co_gym.solve(instance, run, decode="active-search", samples=256)
    assert searched.objective == pytest.approx(co_gym.solve(instance, "exact").objective)


def test_the_agent_ppo_leaves_the_global_generators_alone(tmp_path):
    def states():
        return random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002

    before = states()
    agents.train("tsp", size=4, steps=1, agent="ppo", batch=4, out=tmp_path)
    np.testing.assert_equal(states(), before)
