"""Run folders and Stable-Baselines3 models of earlier releases open, score the same and resume."""

import json
import shutil

import numpy as np
import recording
from sb3_contrib import MaskablePPO

import co_gym
import co_gym_agents as agents
from co_gym_agents.sb3 import ProblemVecEnv


def assert_scores_the_same(solver, record):
    found = recording.objectives(solver, **record["test"])
    # Another processor rounds otherwise, and may settle one near tie the other way.
    assert np.sum(~np.isclose(found, record["objectives"], rtol=1e-6)) <= 1


def test_a_run_scores_the_same(stored_run):
    run = stored_run["folder"] / "trained" / stored_run["name"]
    assert_scores_the_same(agents.load(run), stored_run)


def test_a_run_resumes_from_its_own_weights(stored_run, tmp_path):
    old = stored_run["folder"] / "trained" / stored_run["name"]
    new, before = shutil.copytree(old, tmp_path / "run"), recording.csv_rows(old / "metrics.csv")
    steps = int(before[-1]["step"]) + 1
    dataset = stored_run.get("dataset")
    instances = dataset and co_gym.Dataset.read(stored_run["folder"] / dataset)
    agents.train(out=new, resume=True, steps=steps, instances=instances)

    *kept, added = recording.csv_rows(new / "metrics.csv")
    assert [{key: row[key] for key in before[0]} for row in kept] == before
    assert int(added["step"]) == steps
    assert float(added["validation_feasible_share"]) == 1
    # A network that started afresh would be about the whole distance away.
    assert 0 < recording.weights_apart(old, new) < stored_run["distance_trained"] / 2


def test_a_stopped_run_finishes_its_own_budget(tmp_path):
    for release in (recording.HERE / "stored").iterdir():
        run = shutil.copytree(release / "trained" / "stopped", tmp_path / release.name)
        budget = json.loads((run / "config.json").read_text())["limit"]["steps"]
        before = [int(row["step"]) for row in recording.csv_rows(run / "metrics.csv")]
        assert recording.command("train", "--out", run, "--resume") == 0
        after = [int(row["step"]) for row in recording.csv_rows(run / "metrics.csv")]
        assert after[: len(before)] == before
        assert before[-1] < after[-1] == budget


def test_a_run_killed_before_its_first_checkpoint_resumes(tmp_path):
    for release in (recording.HERE / "stored").iterdir():
        (run := tmp_path / release.name).mkdir()
        shutil.copy(release / "trained" / "ppo" / "config.json", run)
        agents.train(out=run, resume=True, steps=1)
        assert [row["step"] for row in recording.csv_rows(run / "metrics.csv")] == ["0", "1"]


def test_a_model_scores_the_same_and_learns_on(stored_model):
    test, path = stored_model["test"], stored_model["folder"] / "sb3" / stored_model["name"]
    assert_scores_the_same(MaskablePPO.load(path, device="cpu"), stored_model)

    keywords = test.get("options", {}) | stored_model.get("keywords", {})
    envs = ProblemVecEnv(stored_model["env_id"], 8, size=test["size"], **keywords)
    model = MaskablePPO.load(path, envs, device="cpu")
    before = model.policy.parameters_to_vector()
    model.learn(1, reset_num_timesteps=False)
    assert (model.policy.parameters_to_vector() != before).any()
