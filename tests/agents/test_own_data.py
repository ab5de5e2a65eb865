"""Training on a user's instances, from first weights, and with a callback."""

import csv
import json
import shutil

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym import Dataset, InputError
from co_gym.catalog import CATALOG
from co_gym.instances.augmented import Augmented
from co_gym.rollouts import Rollouts
from co_gym_agents.run import Run
from co_gym_agents.shipped import WEIGHTS
from co_gym_agents.training import lessons, loop

TINY = {"width": 16, "batch": 4}


@pytest.fixture(autouse=True)
def few_reports(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 2)


def metrics(run):
    return list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))


def weights(run):
    return Run(run).read_weights()


@pytest.fixture
def days(tmp_path):
    """Ten days of five to seven deliveries among twelve addresses."""
    rng, folder = np.random.default_rng(0), tmp_path / "days"
    addresses = rng.random((12, 2)).round(3)
    folder.mkdir()
    for day in range(10):
        stops = rng.permutation(12)[: 5 + day % 3]
        rows = [f"s{at},{addresses[at, 0]},{addresses[at, 1]},{1 + at % 4}" for at in stops]
        (folder / f"day{day}.csv").write_text("\n".join(["name,x,y,demand", "depot,0,0,0", *rows]))
    return folder


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        *(("tsp", {"baseline": one}) for one in ("preference", "rollout", "critic", "exponential")),
        *(("knapsack", {"algorithm": one}) for one in ("cross-entropy", "mixer")),
        ("tsp", {"algorithm": "scheduled-sampling"}),
        ("tsp", {"agent": "pointer", "algorithm": "e2e"}),
        ("max-cut", {"agent": "s2v-dqn"}),
        ("cvrp", {"agent": "ppo"}),
    ],
    ids=str,
)
def test_every_algorithm_learns_from_a_dataset_alone(problem, settings, tmp_path, monkeypatch):
    data = Dataset.generate(problem, size=(5, 8), count=10)
    monkeypatch.setattr(CATALOG[problem].problem, "generate", None)
    agents.train(instances=data, steps=2, out=tmp_path / "run", **TINY, **settings)
    before = Run(tmp_path / "run").read_checkpoint()[0]
    agents.train(instances=data, steps=4, out=tmp_path / "run", resume=True)
    after, progress = Run(tmp_path / "run").read_checkpoint()
    assert progress.step == 4
    assert any((before[key] != after[key]).any() for key in after if key.startswith("latest."))
    assert co_gym.solve(data[0], tmp_path / "run").feasible


def test_held_out_instances_are_never_trained_on(tmp_path, monkeypatch):
    data, trained, validated = Dataset.generate("knapsack", size=6, count=20), set(), set()
    reinforce = loop.LEARNERS["reinforce"]
    learn, opening = reinforce.learn, Rollouts.__init__
    log = [validated]

    def learning(*given):
        log[0] = trained
        result = learn(*given)
        log[0] = validated
        return result

    def opened(self, problem, batch, repeats=1):
        log[0].update(batch.values[:, 0])
        opening(self, problem, batch, repeats)

    monkeypatch.setattr(reinforce, "learn", learning)
    monkeypatch.setattr(Rollouts, "__init__", opened)
    agents.train(instances=data, steps=30, out=tmp_path / "run", **TINY)
    assert len(trained) == 16
    assert len(validated - trained) == 4


def test_the_best_weights_are_kept_and_overfitting_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 10)
    data, run = Dataset.generate("tsp", size=12, count=10), tmp_path / "run"
    snapshots = []

    def keep(row):
        arrays = Run(run).read_checkpoint()[0]
        snapshots.append({key[7:]: one for key, one in arrays.items() if key[:7] == "latest."})

    agents.train(
        instances=data.solved("exact"), algorithm="cross-entropy", augment="none", batch=8,
        width=32, move_features=False, steps=100, out=run, callback=keep,
    )  # fmt: skip
    rows = metrics(run)
    assert float(rows[-1]["training_gap_percent"]) < 0.01
    assert float(rows[-1]["validation_gap_percent"]) > 1
    kept = max(index for index, row in enumerate(rows) if row["best"] == "1")
    gaps = [float(row["validation_gap_percent"]) for row in rows]
    assert gaps[kept] == pytest.approx(min(gaps), abs=0.5)
    np.testing.assert_equal(weights(run), snapshots[kept])


def test_a_fine_tuned_run_that_gets_worse_keeps_its_first_weights(tmp_path):
    run = tmp_path / "run"
    agents.train("tsp", size=10, init="pretrained", learning_rate=0.5, steps=6, batch=4, out=run)
    assert [row["best"] for row in metrics(run)] == ["1", "0", "0"]
    np.testing.assert_equal(weights(run), weights(WEIGHTS / "tsp"))


def test_taught_weights_can_go_on_by_reinforce(tmp_path):
    taught, run = tmp_path / "taught", tmp_path / "run"
    agents.train("sort", size=5, algorithm="cross-entropy", steps=1, out=taught, **TINY)
    agents.train(size=5, init=taught, algorithm="reinforce", steps=1, batch=4, out=run)
    assert metrics(run)[0]["validation_objective"] == metrics(taught)[-1]["validation_objective"]


def test_a_resumed_run_on_data_equals_an_unbroken_one(tmp_path):
    data = Dataset.generate("tsp", size=(6, 9), count=10)
    agents.train(instances=data, steps=8, out=tmp_path / "whole", **TINY)
    stop_halfway = {"callback": lambda row: row["step"] < 4}
    agents.train(instances=data, steps=8, out=tmp_path / "parts", **TINY, **stop_halfway)
    assert metrics(tmp_path / "parts")[-1]["step"] == "4"
    agents.train(instances=data, out=tmp_path / "parts", resume=True)
    whole, parts = (Run(tmp_path / name).read_checkpoint()[0] for name in ("whole", "parts"))
    np.testing.assert_equal(whole, parts)


def test_the_callback_gets_every_row(tmp_path):
    rows = []
    agents.train("tsp", size=5, steps=4, out=tmp_path / "run", callback=rows.append, **TINY)
    assert rows == Run(tmp_path / "run").read_checkpoint()[1].metrics
    assert [row["step"] for row in rows] == [0, 2, 4]


def test_fine_tuning_on_a_folder_and_resuming_it(cli, days, tmp_path):
    run, flags = tmp_path / "firm", ["--problem", "cvrp", "--option", "capacity=6"]
    status, _, said = cli(
        "train", *flags, "--files", days, "--init", "pretrained", "--steps", 2, "--out", run
    )
    assert status == 0, said
    assert "Training on 8 instances, and validating on 2" in said
    config = json.loads((run / "config.json").read_text())
    assert (config["format_version"], config["settings"]["layers"]) == (2, 5)
    assert cli("train", "--out", run, "--resume", "--steps", 3)[0] == 0
    assert cli("evaluate", *flags, "--files", days, "--solvers", run, "pretrained")[0] == 0

    before = (run / "checkpoint.safetensors").read_bytes()
    day = days / "day3.csv"
    day.write_text(day.read_text().replace("depot,0,0", "depot,0,0.5"))
    assert "the data has changed" in cli("train", "--out", run, "--resume", "--steps", 5)[2]
    day.unlink()
    assert "10 instances then, and 9 now" in cli("train", "--out", run, "--resume")[2]
    assert (run / "checkpoint.safetensors").read_bytes() == before


@pytest.mark.parametrize("problem", ["vertex-cover", "knapsack", "run-length"])
def test_first_weights_play_as_the_agent_that_they_came_from(problem, tmp_path):
    data = Dataset.generate(problem, size=8, count=5)
    new = agents.train(
        instances=data, init="pretrained", out=tmp_path / "a", callback=lambda _: False
    )
    assert [one.actions for one in co_gym.solve(data, new)] == [
        one.actions for one in co_gym.solve(data, "pretrained")
    ]
    agents.train(instances=data, init=new, steps=2, out=tmp_path / "b")
    assert (
        metrics(tmp_path / "b")[0]["validation_objective"]
        == (metrics(tmp_path / "a")[0]["validation_objective"])
    )


def test_road_matrices_train_from_scratch_and_from_an_agent_of_points(tmp_path):
    points = np.random.default_rng(0).random((5, 8, 2))
    costs = np.abs(points[:, :, None] - points[:, None]).sum(axis=3)
    costs[2, 0, 1] = costs[2, 1, 0] = 1e9
    costs[3, 0, 2] = costs[3, 2, 0] = np.inf
    data = [co_gym.make_instance("tsp", costs=one) for one in costs]
    for name, settings in (("new", TINY), ("tuned", {"init": "pretrained"})):
        agents.train(instances=data, steps=2, out=tmp_path / name, **settings)
        assert co_gym.solve(data[2], tmp_path / name, decode="beam").objective < 10


def test_a_datasets_solutions_are_the_labels(tmp_path, monkeypatch):
    """They are poor on purpose: each tour goes through the cities in the file's order."""
    monkeypatch.setattr(lessons.Lessons, "_ask_teacher", None)
    data = Dataset.generate("atsp", size=5, count=1)
    data = Dataset(data, solutions=[list(range(5))])
    agents.train(instances=data, algorithm="cross-entropy", steps=60, out=tmp_path / "run", **TINY)
    assert Run(tmp_path / "run").read_config().settings.teacher == "dataset"
    assert float(metrics(tmp_path / "run")[-1]["validation_objective"]) == pytest.approx(
        data.references[0]
    )


def test_mistakes_are_named_before_anything_is_written(days, tmp_path, tsp_run):
    tours, out = Dataset.generate("tsp", size=5, count=4), tmp_path / "out"
    random_costs = Dataset.generate("atsp", size=30, count=2)
    symmetric = [one.data.geometry + one.data.geometry.T for one in random_costs]
    (days / "day7.csv").write_text("name,x,y,demand\ndepot,0,0,0\na,1,one,2\n")
    for keywords, cause in (
        ({"problem": "cvrp", "files": days, "options": {"capacity": 9}}, r"day7\.csv, line 3"),
        ({"problem": "cvrp", "instances": tours}, "instances are of tsp, not cvrp"),
        ({"instances": [*tours, *random_costs]}, "holds one problem"),
        ({"instances": tours, "size": 5}, "size applies to generated"),
        ({"instances": tours, "options": {"distribution": "mixed"}}, "were made with distribution"),
        ({"instances": tours, "algorithm": "mixer", "teacher": "dataset"}, "a solution for each"),
        ({"instances": []}, "no instances"),
        ({"problem": "tsp", "files": []}, "list of files is empty"),
        ({"problem": "tsp", "files": days.glob("*.tsp")}, "list of files is empty"),
        ({"problem": "cvrp", "files": days.glob("day1.csv")}, "how much a vehicle holds"),
        ({"files": tours}, "expected the name of a file or a folder"),
        ({"problem": list(tours)}, "pass them as instances="),
        ({"problem": "tsp", "augment": "subsets"}, "augment applies to files"),
        ({"problem": "cvrp", "init": tsp_run}, "was trained on tsp, not cvrp"),
        ({"problem": "sdvrp", "init": WEIGHTS / "cvrp"}, "do not fit these sdvrp instances"),
        ({"problem": "tsp", "init": tsp_run, "width": 32}, "are for width 64, not 32"),
        ({"problem": "tsp", "init": "pretrained", "agent": "pointer"}, "for agent attention"),
        ({"problem": "max-cut", "init": "pretrained", "algorithm": "reinforce"}, "learns by dqn"),
        ({"problem": "tsp", "init": tmp_path / "none"}, "does not exist"),
        (
            {
                "instances": [co_gym.make_instance("tsp", costs=one) for one in symmetric],
                "init": tsp_run,
            },
            "have a graph or matrix, not points",
        ),
    ):
        with pytest.raises(InputError, match=cause):
            agents.train(out=out, steps=1, **keywords)
        assert not out.exists()


def test_what_cannot_be_resumed_says_what_to_do(tmp_path, tsp_run):
    data = Dataset.generate("tsp", size=5, count=4)
    agents.train(instances=data, steps=1, out=tmp_path / "run", **TINY)
    shipped = shutil.copytree(WEIGHTS / "knapsack", tmp_path / "shipped")
    for keywords, cause in (
        ({"out": tmp_path / "run"}, "pass it again"),
        ({"out": tmp_path / "run", "instances": data[::-1]}, "in content or order"),
        ({"out": tsp_run, "instances": data}, "started on generated instances"),
        ({"out": shipped}, "only an agent's weights.*--init"),
    ):
        with pytest.raises(InputError, match=cause):
            agents.train(resume=True, steps=10**6, **keywords)


def test_resuming_a_run_that_was_killed_before_it_had_a_folder_starts_it(tmp_path):
    agents.train("tsp", size=5, steps=1, out=tmp_path / "run", resume=True, **TINY)
    assert metrics(tmp_path / "run")[-1]["step"] == "1"


def drawn(data, augmentation, at_most=None):
    source = Augmented(data._contents, lambda one: one, augmentation)
    return source.instances(np.random.default_rng(0), 40, source.sizes[1], at_most)


def stops(instance):
    return {
        (*place, demand)
        for place, demand in zip(instance.data.geometry, instance.data.demands, strict=True)
    }


def test_recombined_days_are_new_but_made_of_real_stops(days):
    data = Dataset.read(days, "cvrp", capacity=6)
    real, made = list(map(stops, data)), drawn(data, "auto")
    assert sum(stops(one) not in real for one in made) > 20
    for one in made:
        assert stops(one) <= set.union(*real)
        assert len(stops(one)) == one.size + 1
        assert one.data.geometry[0].tolist() == [0, 0]


@pytest.mark.parametrize("metric", ["euclidean", "great-circle", "att"])
def test_symmetries_keep_every_tours_length(metric):
    points = np.random.default_rng(0).uniform(10, 80, (6, 2))
    instance = co_gym.make_instance("tsp", coordinates=points, metric=metric)
    images = drawn(Dataset([instance]), "symmetries")
    assert len({one.content_hash() for one in images}) == (4 if metric == "great-circle" else 8)
    for one in images:
        assert one.score(list(range(6))) == pytest.approx(instance.score(list(range(6))))


def test_subsets_keep_the_costs_between_their_places_and_never_lose_a_quota():
    data = Dataset.generate("atsp", size=8, count=1)
    costs = data[0].data.geometry
    for one in drawn(data, "subsets", at_most=3):
        places = [np.argwhere(costs == one.data.geometry[row, row - 1])[0, 0] for row in range(3)]
        np.testing.assert_equal(one.data.geometry, costs[np.ix_(places, places)])
    assert {one.size for one in drawn(Dataset.generate("pctsp", 8, 2), "auto", at_most=3)} == {8}
