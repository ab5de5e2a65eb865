"""Plug-ins with rule options, with all that a built-in problem has, and that extend a built-in."""

import csv
import json
import runpy
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym import Dataset, InputError
from co_gym.catalog import CATALOG
from co_gym.problem import rules_of
from co_gym.problems import TSP
from co_gym.rendering.frame import draw_scene
from co_gym.rendering.scene import Scene
from co_gym_agents.training import loop

TINY = {"width": 16, "batch": 4, "layers": 1}


@pytest.fixture(autouse=True)
def few_reports(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 1)


@dataclass(frozen=True)
class Pick(co_gym.Problem):
    """Pick the k most valuable items."""

    name = "pick"
    maximize = True

    k: int = 3

    def generate(self, rng, count, size):
        return co_gym.Arrays(values=rng.random((count, size)))

    def build(self, values):
        return co_gym.Instance(self, len(values), co_gym.Arrays(values=np.array(values, float)))

    def prepare(self, batch):
        batch.nodes = batch.values[..., None].astype(np.float32)
        batch.present = np.arange(batch.values.shape[1]) < batch.size[:, None]
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch):
        return co_gym.Arrays(
            mask=batch.present.copy(),
            context=np.zeros((len(batch), 1), np.float32),
            focus=np.full((len(batch), 1), -1),
            picked=np.zeros(len(batch), np.int64),
        )

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        state.mask[rows, actions[rows]] = False
        state.reward[rows] = batch.values[state.instance[rows], actions[rows]]
        state.picked[rows] += 1
        state.done[rows] = state.picked[rows] == self.k

    def check(self, instance, solution):
        if len(set(solution)) != self.k:
            raise co_gym.InvalidSolution(f"pick {self.k} items")
        return instance.data.values[solution].sum()


def largest(instance):
    return np.argsort(-instance.data.values)[: instance.problem.k]


def smallest(instance):
    return np.argsort(instance.data.values)[: instance.problem.k]


@pytest.fixture
def deadline_tsp():
    return runpy.run_path(Path(__file__).parents[1] / "examples" / "deadline_tsp.py")["DeadlineTSP"]


@pytest.mark.parametrize("name", CATALOG)
def test_a_built_in_instance_has_all_its_rules_in_its_arrays(name):
    assert rules_of(CATALOG[name].problem()) == {}
    assert getattr(co_gym.problems, CATALOG[name].problem.__name__) is CATALOG[name].problem


def test_an_agent_plays_by_the_rules_of_the_instance(tmp_path):
    co_gym.register(Pick, heuristics={"largest": largest})
    agent = agents.train("pick", size=8, steps=1, out=tmp_path / "run", **TINY)
    three, five = (Dataset.generate("pick", 8, 1, k=k)[0] for k in (3, 5))
    assert three.content_hash() != five.content_hash()
    assert [len(one.solution) for one in co_gym.solve(Dataset([three, five]), agent)] == [3, 5]
    env = gym.make("co_gym/Pick-v0", size=8)
    env.reset(options={"instance": five})
    assert [env.step(action)[2] for action in range(5)] == [False] * 4 + [True]
    with pytest.raises(InputError, match="differ in their k"):
        agents.train(instances=[three, five], out=tmp_path / "mixed")


def test_a_corrected_heuristic_teaches_its_new_labels(tmp_path):
    instance = Pick(k=1).build([0.5, 0.9, 0.1, 0.4])
    for heuristic, wanted in ((smallest, [2]), (largest, [1])):
        co_gym.register(Pick, heuristics={"rule": heuristic})
        agent = agents.train(
            "pick", size=4, options={"k": 1}, algorithm="cross-entropy", steps=40, width=16,
            layers=1, workers=1, out=tmp_path / heuristic.__name__,
        )  # fmt: skip
        assert agent.solve(instance).solution == wanted


def test_each_seed_is_taught_on_instances_of_its_own(tmp_path):
    taught = []
    co_gym.register(Pick, heuristics={"rule": lambda one: taught.append(one) or largest(one)})
    for seed in (0, 1):
        agents.train(
            "pick", size=5, algorithm="cross-entropy", steps=1, seed=seed, workers=1,
            out=tmp_path / str(seed), **TINY,
        )  # fmt: skip
    lessons = [one.content_hash() for one in taught if taught.count(one) == 1]
    assert (
        len(set(lessons)) == 128 + 2 * TINY["batch"]
    )  # the validation instances, and a lesson each


def test_without_a_heuristic_validation_gives_the_objective_and_no_gap(cli, tmp_path):
    co_gym.register(Pick)
    status, _, said = cli("train", "--problem", "pick", "--steps", 1, "--out", tmp_path / "run")
    assert status == 0
    assert "greedy objective" in said
    for row in csv.DictReader((tmp_path / "run" / "metrics.csv").read_text().splitlines()):
        assert row["validation_gap_percent"] == row["validation_reference"] == ""
        assert 0 < float(row["validation_objective"]) < 3


@pytest.mark.parametrize(("hint", "default"), [(tuple, (1, 2)), (int, (1, 2)), (float | str, 1.0)])
def test_an_option_that_a_run_folder_could_not_keep_is_refused(hint, default):
    odd = dataclass(frozen=True)(
        type("Odd", (Pick,), {"__annotations__": {"span": hint}, "span": default})
    )
    with pytest.raises(InputError, match="option span of Odd"):
        co_gym.register(odd)
    assert "pick" not in CATALOG


def test_a_plug_in_can_have_all_that_a_built_in_has(cli, write, tmp_path):
    def bars(axes, instance, actions):
        axes.bar(range(instance.size), instance.data.values, color="#ff00ff")
        return np.column_stack([range(instance.size), instance.data.values])

    co_gym.register(
        Pick,
        heuristics={"smallest": smallest},
        exact=largest,
        exact_size=5,
        polish=lambda instance, solution: largest(instance),
        formats={".pick": lambda text, problem: problem.build(list(map(float, text.split())))},
        view=bars,
        env_version=2,
    )
    instance = co_gym.read(write("a.pick", "0.1 0.2 0.3 0.4"), k=2)
    assert (co_gym.solve(instance).status, co_gym.solve(instance).solution) == ("optimal", [3, 2])
    assert co_gym.solve(instance, "smallest", polish=True).objective == pytest.approx(0.7)
    assert "the limit is 5" in cli("evaluate", "--problem", "pick", "--solvers", "exact")[2]
    assert "b.pick: could not convert" in cli("solve", write("b.pick", "0.1 x"))[2]
    assert gym.make("co_gym/Pick-v2", instance=instance).action_space.n == 4
    canvas = draw_scene(Scene(instance), CATALOG["pick"].view)
    for x, y in canvas.spots[0].astype(int):  # a node's spot is the top of its bar
        assert (
            canvas.pixels()[y + 4, x].tolist()
            == [255, 0, 255]
            != canvas.pixels()[y - 4, x].tolist()
        )


def test_a_plug_ins_functions_may_write_in_the_instance_that_they_are_given():
    def striking_out(instance, solution=None):
        picked = largest(instance)
        instance.data.values[picked] = -1
        return picked

    co_gym.register(
        Pick, heuristics={"striking": striking_out}, exact=striking_out, polish=striking_out
    )
    instance = Pick(k=2).build([1, 2, 3, 4])
    for solver in ("striking", "exact"):
        assert co_gym.solve(instance, solver, polish=True).objective == 7
    assert instance.data.values.tolist() == [1, 2, 3, 4]


def test_an_exact_solver_that_runs_out_of_time_proves_nothing():
    def exact(instance, seconds):
        assert 0 < seconds <= 7
        raise TimeoutError

    co_gym.register(Pick, exact=exact)
    assert co_gym.solve(Pick().build([0.1] * 4), "exact", seconds=7).status == "unknown"


def test_a_variant_keeps_the_picture_and_files_but_no_solver_or_shortcut(deadline_tsp, write):
    co_gym.check_problem(deadline_tsp, deadline=0.5)
    entry, path = CATALOG["deadline-tsp"], write("line.csv", "x,y\n9,0\n0,0\n1,0\n2,0\n")
    assert entry.view is CATALOG["tsp"].view
    assert list(entry.solvers) == ["heuristic", "nearest-neighbour", "random"]
    assert co_gym.read(path).problem.name == "tsp"
    instance = co_gym.read(path, "deadline-tsp")
    # From either end of the three near cities, only the far one is late.
    assert min(instance.score(list(tour)) for tour in permutations(instance.labels)) == 18.2
    result = co_gym.solve(instance, "pretrained", decode="beam", samples=24)
    assert result.objective == instance.score(result.solution) == 18.2
    assert result.status == "feasible"


def test_a_variant_starts_from_the_weights_of_what_it_extends(deadline_tsp, tmp_path):
    rows = []
    agents.train(
        "deadline-tsp", size=10, options={"fine": 0}, init="pretrained", steps=1, batch=4,
        out=tmp_path / "run", callback=rows.append,
    )  # fmt: skip
    assert rows[0]["validation_objective"] < 3  # random tours of ten cities are about 5.2 long


def test_a_variant_with_more_features_has_its_own_test_set_and_refuses_the_weights(tmp_path):
    @dataclass(frozen=True)
    class Prized(TSP):
        name = "prized"

        def generate(self, rng, count, size):
            batch = super().generate(rng, count, size)
            batch.prizes = rng.random((count, size, 1), np.float32)
            return batch

        def prepare(self, batch):
            super().prepare(batch)
            batch.nodes = np.concatenate([batch.nodes, batch.prizes], axis=2)

    co_gym.register(Prized)
    assert co_gym.evaluate("random", problem="prized", size=5, instances=2).results
    assert not CATALOG["prized"].formats
    with pytest.raises(InputError, match="features = 3, not 2"):
        agents.train("prized", init="pretrained", out=tmp_path / "run")


def counting(base):
    """A variant whose `step` needs an array of its own, and contiguous marks."""

    @dataclass(frozen=True)
    class Counting(base):
        name = f"counting-{base.name}"

        def start(self, batch):
            state = super().start(batch)
            state.steps = np.zeros(len(batch))
            return state

        def step(self, batch, state, actions):
            assert not hasattr(state, "marks") or state.marks.flags.c_contiguous
            state.steps += 1
            super().step(batch, state, actions)

    return Counting


@pytest.mark.parametrize("name", co_gym.problems.__all__)
def test_a_variants_step_waits_for_its_start(name):
    problem = counting(getattr(co_gym.problems, name))()
    batch = problem.draw(np.random.default_rng(0), 2, 6)
    problem.prepare(batch)
    assert not problem.start(batch).steps.any()


def test_a_variants_marks_stay_contiguous_in_a_large_vector_env():
    co_gym.register(counting(co_gym.problems.VertexCover))
    envs = gym.make_vec("co_gym/Counting-v0", 256, size=8, copy=False)
    observation, _ = envs.reset(seed=0)
    assert (envs.step(observation["action_mask"].argmax(axis=1))[1] == -1).all()


def test_new_rules_need_their_own_move_features_to_train_the_scorer_by_default(tmp_path):
    @dataclass(frozen=True)
    class Renamed(co_gym.problems.SetCover):
        name = "renamed"

    for problem, agent in (Renamed, "scorer"), (counting(co_gym.problems.SetCover), "attention"):
        co_gym.register(problem)
        agents.train(problem.name, size=5, steps=1, out=tmp_path / agent, **TINY)
        stored = json.loads((tmp_path / agent / "config.json").read_text())
        assert stored["settings"]["agent"] == agent
