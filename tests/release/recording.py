"""What is recorded of a release, through public names alone.

`make_material.py` calls these under a release, and the tests call them again under today's code.
"""

import csv
import hashlib
import json
from collections import defaultdict
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import numpy as np
import safetensors.numpy

import co_gym

HERE = Path(__file__).parent
STEPS, ENVS = 40, 3
INFO_KEYS = ("action_mask", "feasible", "masked_action", "objective")


def command(*arguments):
    """Run the installed `co-gym` command in this process, which saves loading torch each time."""
    (script,) = entry_points(group="console_scripts", name="co-gym")
    with patch("sys.argv", ["co-gym", *map(str, arguments)]):
        try:
            return script.load()() or 0
        except SystemExit as stop:
            return stop.code


def checksum(array):
    """A sum that depends on each value's place. Unlike a hash, it survives other rounding."""
    values = np.ravel(array).astype(float)
    return float(values @ (1 + np.arange(len(values)) * np.sqrt(2) % 1))


class Digest:
    """Of named arrays: a hash of all types, shapes and whole values, and checksums of floats."""

    def __init__(self):
        self.exact, self.floats = hashlib.sha256(), defaultdict(list)

    def add(self, **arrays):
        for name, value in sorted(arrays.items()):
            array = np.asarray(value)
            self.exact.update(f"{name} {array.dtype} {array.shape}".encode())
            if array.dtype.kind == "f":
                self.floats[name].extend(array.ravel())
            else:
                self.exact.update(array.tobytes())

    def add_info(self, info):
        self.add(**{f"info {key}": info[key] for key in INFO_KEYS if key in info})

    def add_spaces(self, observation_space, action_space):
        self.add(actions=int(action_space.n))
        for key, box in observation_space.items():
            self.add(**{f"{key} bounds": np.stack([box.low, box.high]).astype(int)})

    def summary(self):
        sums = {name: round(checksum(values), 6) for name, values in self.floats.items()}
        return {"exact": self.exact.hexdigest()[:16], **sums}


def _actions(rng, mask, step):
    """Legal ones at random, but for one step that ignores the mask."""
    return (rng.random(mask.shape) + mask * (step != STEPS - 10)).argmax(axis=-1)


def _single(digest, rng, env_id, keywords):
    env = gym.make(env_id, **keywords)
    digest.add_spaces(env.observation_space, env.action_space)
    seen, info = env.reset(seed=3)
    for step in range(STEPS):
        digest.add(**seen)
        digest.add_info(info)
        seen, reward, ended, truncated, info = env.step(_actions(rng, seen["action_mask"], step))
        digest.add(reward=reward, ended=ended, truncated=truncated)
        if ended:
            digest.add(**seen)
            digest.add_info(info)
            seen, info = env.reset()


def _vector(digest, rng, env_id, keywords):
    envs = gym.make_vec(env_id, ENVS, **keywords)
    digest.add_spaces(envs.single_observation_space, envs.single_action_space)
    seen, _ = envs.reset(seed=3)
    for step in range(STEPS):
        digest.add(**seen)
        seen, reward, ended, truncated, info = envs.step(_actions(rng, seen["action_mask"], step))
        digest.add(reward=reward, ended=ended, truncated=truncated)
        digest.add_info(info)
        if "final_obs" in info:
            digest.add_info(info["final_info"])
            for last in info["final_obs"][ended]:
                digest.add(**last)
        if keywords.get("autoreset_mode") == "Disabled" and ended.any():
            seen, _ = envs.reset(options={"reset_mask": ended})


def _sb3(digest, rng, env_id, keywords):
    from co_gym_agents.sb3 import ProblemVecEnv

    envs = ProblemVecEnv(env_id, ENVS, **keywords)
    digest.add_spaces(envs.observation_space, envs.action_space)
    envs.seed(3)
    seen = envs.reset()
    for step in range(STEPS):
        digest.add(**seen)
        seen, reward, ended, infos = envs.step(_actions(rng, seen["action_mask"], step))
        digest.add(reward=reward, ended=ended)
        for info in infos:
            digest.add_info(info)
            digest.add(**info.get("terminal_observation", {}))


def episodes(env_id, kind, keywords):
    """The digest of seeded play in a `single` env, a `vector` env or the one for `sb3`."""
    keywords = {key: tuple(one) if isinstance(one, list) else one for key, one in keywords.items()}
    if "instance" in keywords:
        keywords["instance"] = instance(**keywords["instance"])
    digest, play = Digest(), {"single": _single, "vector": _vector, "sb3": _sb3}[kind]
    play(digest, np.random.RandomState(0), env_id, keywords)
    return digest.summary()


def evaluated_instances(**keywords):
    """The digest of a test set: all that a player is shown of it, and what that player scores."""
    shown = {}

    def first_legal(seen):
        # Each observation counts once and in any order, since `evaluate` may warm up or batch.
        shown[b"".join(map(np.ndarray.tobytes, seen.values()))] = sum(map(checksum, seen.values()))
        return seen["action_mask"].argmax()

    scores = objectives(first_legal, instances=3, **keywords)
    return {"shown": round(sum(shown.values()), 6), "objectives": round(checksum(scores), 6)}


def objectives(solver, instances=20, **keywords):
    evaluation = co_gym.evaluate(solver, instances=instances, reference_seconds=0.01, **keywords)
    return [round(record["objective"] or 0, 9) for record in evaluation.instances]  # 0 if it failed


def instance(problem, file=None, **data):
    if file is None:
        return co_gym.make_instance(problem, **data)
    if "matrix" in data:
        data["matrix"] = HERE / "inputs" / data["matrix"]
    return co_gym.read(HERE / "inputs" / file, problem, **data)


def dataset(path):
    """What a saved dataset holds. A fixed player's scores stand for the instances' numbers."""
    data = co_gym.Dataset.read(path)
    contents = {key: getattr(data, key) for key in ("problem", "sizes", "statuses", "solutions")}
    contents |= {"names": [one.name for one in data], "references": data.references}
    results = co_gym.solve(data, lambda seen: seen["action_mask"].argmax())
    return json.loads(json.dumps(contents | {"scores": [one.objective for one in results]}))


def weights_apart(first, second):
    """The distance between the networks of two run folders."""
    one, other = (
        safetensors.numpy.load_file(run / "checkpoint.safetensors") for run in (first, second)
    )
    names = [name for name in one if name.startswith("policy.") and one[name].dtype.kind == "f"]
    return float(np.sqrt(sum(np.square(one[name] - other[name]).sum() for name in names)))


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def stored(kind):
    """Each release's records of one kind, each with the `folder` of that release."""
    return [
        record | {"folder": path.parent}
        for path in sorted(HERE.glob(f"stored/*/{kind}.jsonl"))
        for record in json_lines(path)
    ]
