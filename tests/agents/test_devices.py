"""What runs on a GPU, on a stand-in that refuses misplaced tensors and counts their journeys."""

import json
from copy import deepcopy
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from fake_gpu import DEVICE, fake_gpu

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Request
from co_gym_agents.agent import Agent
from co_gym_agents.config import Config
from co_gym_agents.decoding import decoders
from co_gym_agents.decoding.choosing import draw
from co_gym_agents.decoding.on_device import draw_on_device
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.decider import MASKED
from co_gym_agents.policies.transfer import upload
from co_gym_agents.registry import BUILT_IN, recipe_of
from co_gym_agents.run import Run
from co_gym_agents.training import dqn, loop, reinforce
from co_gym_agents.training.planning import Asked, new_config

SMALL = {"batch": 3, "width": 16}
PLAIN = {"move_features": False}
HOMES = {"s2v-dqn": "vertex-cover", "scorer": "job-shop"}


class Own(torch.nn.Module):
    def __init__(self, observation_space, action_space, width=8):
        super().__init__()
        self.read = torch.nn.Linear(observation_space["nodes"].shape[1], 1)

    def forward(self, seen):
        return self.read(seen["nodes"])[..., 0]


NETWORKS = [(HOMES.get(agent, "knapsack"), {"agent": agent}) for agent in BUILT_IN] + [
    ("tsp", {"agent": "attention"}),  # it reads a spanning tree
    ("tsp", {"agent": "Own"}),
    ("job-shop", {"agent": "attention"}),  # it reads the moves' features
    ("knapsack", {"agent": "attention", "preset": "paper"}),
    ("max-cut", {"agent": "s2v-dqn", "preset": "paper"}),  # it has a stop
]
LEARNERS = [
    *NETWORKS,
    *(
        (HOMES.get(agent, "knapsack"), {"agent": agent, "algorithm": algorithm})
        for agent in ("attention", "pointer", "scorer")
        for algorithm in recipe_of(agent).algorithms[1:]
    ),
    ("job-shop", {"agent": "attention", "algorithm": "cross-entropy"}),
    *(("tsp", {"baseline": name}) for name in ("shared", "exponential", "critic", "rollout")),
]


def config_of(problem, size, device="cpu", **settings):
    network = Own if settings.get("agent") == "Own" else None
    return new_config(Asked(problem, size, {}, None, [], None, None, network, settings), device)


def stirred(policy):
    """Many weights start at zero, which would hide a mix-up."""
    generator = torch.Generator().manual_seed(0)
    for weights in policy.parameters():
        weights.data += 0.2 * torch.randn(weights.shape, generator=generator)
    return policy


def test_the_stand_in_refuses_what_a_gpu_would_and_counts_copies():
    with fake_gpu() as gpu:
        there = torch.ones(3).to(DEVICE)
        with pytest.raises(RuntimeError, match="both the device and the host"):
            there + torch.ones(3)
        with pytest.raises((RuntimeError, TypeError)):
            there.numpy()
        assert there[[0, 1]].sum().item() == 2
        assert there.cpu().tolist() == [1, 1, 1]
    assert (gpu.traffic.uploads, gpu.traffic.blocking_uploads, gpu.traffic.reads) == (2, 2, [8, 12])


def test_arrays_of_any_type_and_layout_arrive_in_one_copy():
    table = np.arange(12, dtype=np.float32).reshape(3, 4)
    arrays = table > 4, table.T, np.zeros((2, 0)), np.arange(7)[::2], np.array(0.1)
    with fake_gpu() as gpu:
        nothing, *sent = upload(DEVICE, None, *arrays)
        found = [one.cpu().numpy() for one in sent]
    assert (nothing, gpu.traffic.uploads, gpu.traffic.blocking_uploads) == (None, 1, 0)
    for one, array in zip(found, arrays, strict=True):
        np.testing.assert_array_equal(one, array, strict=True)


@pytest.mark.parametrize("temperature", [1.0, 0.3, 1e-320, 1e30])
def test_the_device_draws_what_the_host_draws(temperature):
    rng = np.random.default_rng(0)
    mask = (rng.random((300, 9)) < 0.4) | np.eye(9, dtype=bool)[rng.integers(9, size=300)]
    logits = np.where(mask, rng.normal(size=mask.shape), MASKED).astype(np.float32)
    uniforms = np.append(rng.random(298), [0, 1 - 1e-12])  # the last is 1 in single precision
    found = draw_on_device(torch.from_numpy(logits), torch.tensor(uniforms).float(), temperature)
    np.testing.assert_array_equal(found, draw(logits, mask, uniforms, temperature)[0])


def test_a_tsp_step_uploads_once_a_move_and_reads_back_only_actions():
    config, episodes = config_of("tsp", 50, batch=2, width=16, **PLAIN), 2 * 32
    with fake_gpu() as gpu:
        learner = loop._new_learner(config, "cuda")
        traffic = gpu.count_afresh()
        learner.learn(np.random.default_rng(0), 1, 0.9)
    # The instances, the 50 states, and five small arrays for the loss.
    assert (traffic.uploads, traffic.blocking_uploads) == (1 + 50 + 5, 0)
    # The first move is forced and the last has no choice. Then come the log-probabilities, and the
    # loss with the gradient's norm.
    assert traffic.reads == [8 * episodes] * 48 + [4 * 50 * episodes, 4 * 3]


@pytest.mark.parametrize(("problem", "settings"), LEARNERS, ids=str)
def test_a_step_on_the_device_has_the_cpus_gradient(problem, settings, monkeypatch):
    for preset, schedule in dqn.SCHEDULES.items():
        monkeypatch.setitem(dqn.SCHEDULES, preset, replace(schedule, episodes=4, random_games=1))
    config = config_of(problem, 5, **SMALL, **settings)
    build = Config.build_policy
    monkeypatch.setattr(Config, "build_policy", lambda config: stirred(build(config)))

    def step(device, gpu=None):
        learner = loop._new_learner(config, device)
        if config.settings.baseline == "rollout":
            learner.baseline.warming_up.fill_(False)
        traffic = gpu and gpu.count_afresh()
        loss = learner.learn(np.random.default_rng(0), 1, 0.5)["loss"]
        gradients = [one.grad.flatten() for one in learner.parameters() if one.grad is not None]
        return loss, torch.cat(gradients).cpu().numpy(), traffic

    loss, gradient, _ = step("cpu")
    with fake_gpu() as gpu:
        found_loss, found_gradient, traffic = step("cuda", gpu)
    assert abs(gradient).max() > 1e-3
    assert found_loss == pytest.approx(loss, rel=1e-3, abs=1e-5)
    np.testing.assert_allclose(found_gradient, gradient, atol=1e-4)
    assert traffic.uploads
    if config.settings.algorithm != "ppo":  # Stable-Baselines3 makes its own copies
        assert traffic.blocking_uploads == 0


@pytest.mark.parametrize(("problem", "settings"), NETWORKS, ids=str)
def test_each_decoder_finds_on_the_device_what_it_finds_on_the_cpu(problem, settings):
    config = config_of(problem, 4, **SMALL, **settings)
    policy = stirred(config.new_policy()).eval()
    sizes = (3, 4) if policy.takes_any_size else (4,)
    instances = [config.problem.test_instances(0, 1, size)[0] for size in sizes]
    requests = [Request(decode="greedy"), Request(decode="sample", samples=3, temperature=2.0)]
    requests += [Request(decode=name, samples=2) for name in ("beam", "multistart", "rebuild")]

    def results(policy):
        agent = Agent("", config.problem, policy)
        able = [one for one in requests if not agent.refuse(instances[-1], one)]
        return [found.merit for one in able for found in agent._candidates(instances, one)]

    wanted = results(policy)
    with fake_gpu():
        assert results(deepcopy(policy).to("cuda")) == pytest.approx(wanted)


@pytest.mark.parametrize("agent", ["attention", "pointer", "scorer"])
def test_active_search_learns_on_the_device(agent):
    config = config_of(HOMES.get(agent, "tsp"), 4, agent=agent, **SMALL)
    (instance,), request = config.problem.test_instances(0, 1, 4), {"samples": 130}
    wanted = Agent("", config.problem, config.new_policy(), 0.01).solve(
        instance, decode="active-search", **request
    )
    with fake_gpu() as gpu:
        there = Agent("", config.problem, config.new_policy().to("cuda"), 0.01)
        traffic = gpu.count_afresh()
        found = there.solve(instance, decode="active-search", **request)
    assert found.objective == pytest.approx(wanted.objective)
    assert traffic.blocking_uploads == 0 < traffic.uploads


@pytest.mark.parametrize(
    ("decode", "reads"), [("greedy", [8] * 11), ("sample", [24] * 11), ("beam", [48] * 12)]
)
def test_a_decoder_reads_back_only_its_choices(tsp_run, decode, reads):
    (instance,) = CATALOG["tsp"].problem().test_instances(0, 1, 12)
    with fake_gpu() as gpu:
        agent = agents.load(tsp_run, device="cuda")
        traffic = gpu.count_afresh()
        agent.solve(instance, decode=decode, samples=None if decode == "greedy" else 3)
    the_map = [12 * 8, 12]  # read once, for the spanning trees
    assert (traffic.uploads, traffic.blocking_uploads) == (1 + 12, 0)
    assert traffic.reads == the_map + reads


def test_an_overdue_episode_is_finished_on_the_host():
    class Late:
        asked = 0

        @property
        def overdue(self):
            self.asked += 1
            return self.asked > 2

    def episodes(policy):
        rollouts = Rollouts.of(config.problem.test_instances(0, 2, 8), 3)
        rng = np.random.default_rng(0)
        return play(policy, policy.prepare(rollouts), rollouts, rng, record=True, pace=Late())

    config = config_of("tsp", 8, **SMALL)
    wanted = episodes(config.new_policy())
    with fake_gpu():
        found = episodes(config.new_policy().to("cuda"))
    assert found.hurried
    np.testing.assert_array_equal(found.actions, wanted.actions)
    np.testing.assert_allclose(found.log_probs, wanted.log_probs, atol=1e-4)


@pytest.mark.parametrize(
    ("problem", "agent"),
    [("job-shop", "attention"), ("vertex-cover", "s2v-dqn"), ("tsp", "pointer")],
)
def test_an_agent_on_the_device_acts_in_an_env(problem, agent):
    config = config_of(problem, 5, agent=agent, **SMALL)
    policy = stirred(config.new_policy()).eval()
    options = {"move_features": True} if policy.reads_moves else {}
    seen, _ = gym.make_vec(CATALOG[problem].env_id, 4, size=5, **options).reset(seed=0)
    wanted = policy.actor(config.problem).logits(seen)
    with fake_gpu():
        found = deepcopy(policy).to("cuda").actor(config.problem).logits(seen)
    np.testing.assert_allclose(found, wanted, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("gigabytes", "problem", "size", "settings", "batch"),
    [
        (24, "tsp", 50, PLAIN, 128),
        (4, "tsp", 50, PLAIN, 64),
        (24, "tsp", 400, PLAIN, 16),
        (24, "tsp", 50, PLAIN | {"batch": 5}, 5),
        (24, "tsp", 50, {}, 16),
        (24, "tsp", 50, {"preset": "paper"}, 512),
        (24, "tsp", 10, {"algorithm": "cross-entropy"}, 64),
        (24, "job-shop", 5, {}, 16),
    ],
)
def test_the_default_batch_follows_the_gpus_memory(gigabytes, problem, size, settings, batch):
    with fake_gpu(gigabytes * 1e9):
        assert config_of(problem, size, "cuda", **settings).settings.batch == batch


def test_the_memory_guard_follows_the_device():
    with pytest.raises(co_gym.InputError, match="over 10 GB"):
        config_of("tsp", 500)
    with fake_gpu(80e9):
        config_of("tsp", 500, "cuda")
    config_of("tsp", 200, agent="pointer", baseline="shared")
    with fake_gpu(16e9), pytest.raises(co_gym.InputError, match="over the GPU's 16 GB; lower"):
        config_of("tsp", 200, "cuda", agent="pointer", baseline="shared")


def test_a_larger_gpu_decodes_more_instances_together(tsp_run, monkeypatch):
    monkeypatch.setattr(decoders, "PAIRS_AT_ONCE", 25)
    instances, batches = CATALOG["tsp"].problem().test_instances(0, 4, 5), []
    for gigabytes in (1, 2, 80):
        with fake_gpu(gigabytes * 1e9) as gpu:
            agent = agents.load(tsp_run, device="cuda")
            traffic = gpu.count_afresh()
            list(agent.answers(instances, Request()))
        batches.append(traffic.reads[-1] // 8)
    assert batches == [1, 2, 4]


def test_running_out_of_memory_is_one_line_and_the_run_can_go_on(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 2)
    run, learn = tmp_path / "run", reinforce.Reinforce.learn

    def fill_up(self, rng, step, share_used):
        gpu.largest_tensor = 1000 if step == 2 else gpu.memory
        return learn(self, rng, step, share_used)

    with fake_gpu() as gpu, monkeypatch.context() as patch:
        patch.setattr(reinforce.Reinforce, "learn", fill_up)
        flags = "--problem", "knapsack", "--size", 5, "--steps", 2, "--width", 16, "--out", run
        status, _, errors = cli("train", *flags, "--device", "cuda")
    assert status == 2
    assert errors.splitlines()[-1] == (
        "co-gym: error: the GPU ran out of memory with a batch of 128 instances of size 5; start a "
        f"new run with a lower --batch or --size; --init {run} carries over the weights of its "
        "last checkpoint"
    )
    assert json.loads((run / "config.json").read_text())["settings"]["batch"] == 128
    assert Run(run).read_checkpoint()[1].step == 1
    with fake_gpu():
        agents.train(init=run, size=5, batch=2, steps=1, device="cuda", out=tmp_path / "smaller")
        agents.train(out=tmp_path / "smaller", resume=True, steps=2, device="cuda")
    agents.train(out=run, resume=True)
    assert Run(run).read_config().settings.batch == 128
    assert Run(run).read_checkpoint()[1].step == 2


def test_running_out_of_memory_while_solving_says_what_to_lower(tsp_run):
    (instance,) = CATALOG["tsp"].problem().test_instances(0, 1, 10)
    with fake_gpu() as gpu:
        agent = agents.load(tsp_run, device="cuda")
        gpu.largest_tensor = 100_000
        with pytest.raises(co_gym.InputError, match=r"^the GPU ran out .* fewer samples .* cpu$"):
            agent.solve(instance, decode="sample")
        assert agent.solve(instance, decode="sample", samples=8).objective > 0
        gpu.largest_tensor = 100
        with pytest.raises(co_gym.InputError, match="out of memory for the agent's weights"):
            agents.load(tsp_run, device="cuda")
