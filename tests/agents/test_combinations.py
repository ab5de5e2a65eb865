"""Every agent with every algorithm: it resumes exactly, or it is refused before it starts."""

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym_agents.registry import BUILT_IN, recipe_of
from co_gym_agents.run import Run
from co_gym_agents.training import loop

POLICY_PAIRS = [
    (agent, algorithm)
    for agent in BUILT_IN
    for recipe in [recipe_of(agent)]
    for algorithm in recipe.algorithms
    if algorithm != "dqn"
]


@pytest.fixture(autouse=True)
def few_validations(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 2)


@pytest.mark.parametrize(("agent", "algorithm"), POLICY_PAIRS)
def test_a_resumed_run_equals_one_that_never_stopped(tmp_path, monkeypatch, agent, algorithm):
    settings = {"agent": agent, "algorithm": algorithm, "batch": 4, "width": 32}
    problem = "flexible-job-shop" if agent == "scorer" else "knapsack"
    whole = agents.train(problem, size=8, steps=8, out=tmp_path / "whole", **settings)
    learner = loop.LEARNERS[algorithm]
    learn = learner.learn

    def crash(self, rng, step, share_used):
        if step == 6:
            raise MemoryError
        return learn(self, rng, step, share_used)

    with monkeypatch.context() as patch:
        patch.setattr(learner, "learn", crash)
        with pytest.raises(MemoryError):
            agents.train(problem, size=8, steps=8, out=tmp_path / "parts", **settings)
    assert Run(tmp_path / "parts").read_checkpoint()[1].step == 4
    agents.train(out=tmp_path / "parts", resume=True)

    stored = [Run(tmp_path / name).read_checkpoint()[0] for name in ("whole", "parts")]
    np.testing.assert_equal(*stored)
    (instance,) = CATALOG[problem].problem().test_instances(0, 1, 8)
    for decode in ("greedy", "sample", "beam", "multistart"):
        loaded = co_gym.solve(instance, tmp_path / "parts", decode=decode)
        assert loaded.actions == whole.solve(instance, decode=decode).actions


@pytest.mark.parametrize("algorithm", [*recipe_of("pointer").algorithms, "ppo"])
def test_a_nan_loss_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, monkeypatch, algorithm):
    learner = loop.LEARNERS[algorithm]
    learn = learner.learn

    def spoil(self, rng, step, share_used):
        if step == 7:
            self.policy.from_context.weight.data.fill_(np.nan)
        return learn(self, rng, step, share_used)

    monkeypatch.setattr(learner, "learn", spoil)
    agent = "ppo" if algorithm == "ppo" else "pointer"
    with pytest.raises(co_gym.InputError, match="stopped being finite at step 7"):
        agents.train("tsp", size=5, steps=8, agent=agent, algorithm=algorithm, out=tmp_path)
    arrays, progress = Run(tmp_path).read_checkpoint()
    assert progress.step == 4
    assert all(np.isfinite(array).all() for name, array in arrays.items() if "policy." in name)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("tsp --algorithm e2e", "e2e cannot train attention: it trains pointer, pointer-gen"),
        ("max-cut --agent pointer", "not the edges. These agents can: attention"),
        ("tsp --agent ppo --preset paper", "unknown preset 'paper'"),
        ("clique --agent ppo --size 400", "would need over 10 GB"),
        ("tsp --agent s2v-dqn", "unless you add --option insertion=true"),
        ("knapsack --agent s2v-dqn", "the problem has none. These agents can: attention, pointer"),
        ("clique --algorithm dqn", "dqn cannot train attention: it trains s2v-dqn"),
        ("tsp --agent pointer-generator", "no stop, depot or known word"),
        ("sort --agent seq2seq --size 5 10", "seq2seq learns one size"),
        ("tsp --agent pointer --layers 2", "layers does not apply to pointer"),
        ("tsp --glimpses 2", "glimpses does not apply to attention"),
        (
            "tsp --algorithm mixer --baseline critic",
            "own settings are: width, layers, move_features, teacher, reuse",
        ),
        ("tsp --algorithm mixer --teacher oracle", "unknown tsp teacher 'oracle'"),
        ("cvrp --size 50 --algorithm mixer --teacher exact", "exact cannot label"),
        ("tsp --agent pointer --clip -1", "clip must be positive"),
        ("tsp --algorithm scheduled-sampling --decay cosine", "inverse-sigmoid"),
    ],
)
def test_an_impossible_combination_is_refused_before_training(cli, tmp_path, flags, message):
    status, _, error = cli("train", "--out", tmp_path / "run", "--problem", *flags.split())
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
    assert not (tmp_path / "run").exists()
