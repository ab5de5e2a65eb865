"""What `test_ranks.py` has torchrun start. Each rank works in a folder of its own, as if on its own
machine, and writes there what it saw."""

import hashlib
import json
import os
import signal
import sys
from pathlib import Path

from torch import nn

import co_gym
import co_gym_agents as agents
from co_gym.rollouts import Rollouts
from co_gym_agents.cli.main import main
from co_gym_agents.training import baselines, learner, loop

RANK, ATTEMPT = os.environ["RANK"], int(os.environ["TORCHELASTIC_RESTART_COUNT"])
SMALL = {"size": (5, 7), "batch": 4, "width": 32}
RUNS = {
    "shared": {"rollouts": 2, "layers": 1},
    "rollout": {"preset": "paper", "layers": 1},
    "critic": {"agent": "pointer"},
    "exponential": {"baseline": "exponential", "layers": 1},
    "ppo": {"agent": "ppo", "layers": 1},
} | {
    name: {"agent": "pointer", "algorithm": name, "teacher": "nearest-neighbour", "reuse": 2}
    for name in ("cross-entropy", "scheduled-sampling", "e2e", "mixer")
}
seen = {}


def digest(arrays):
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def after(owner, name, action):
    original = getattr(owner, name)

    def both(self, *given):
        result = original(self, *given)
        action(self, *given)
        return result

    setattr(owner, name, both)


class Linear(nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.score = nn.Sequential(nn.Dropout(0.1), nn.Linear(2, 1))

    def forward(self, observation):
        return self.score(observation["nodes"])[..., 0]


def every_algorithm():
    batches, steps = [], []

    def record(own, *_):
        steps.append(batches[-1] | {"state": digest(own.to_arrays())})

    def note_batch(self, problem, batch, *_):
        if len(batch) == SMALL["batch"]:
            cities = digest({"cities": batch.geometry})
            batches.append({"size": int(batch.size[0]), "instances": cities})

    after(Rollouts, "__init__", note_batch)
    after(baselines.GreedyRollout, "__init__", lambda self, *_: vars(self).update(epoch_steps=2))
    after(baselines.GreedyRollout, "__init__", lambda self, *_: vars(self).update(test_count=20))
    after(learner.Learner, "update", record)
    instance = co_gym.make_instance("tsp", coordinates=[(k, k * k % 7) for k in range(7)])
    for name, settings in RUNS.items():
        agent = agents.train("tsp", out=name, steps=5, **SMALL, **settings)
        seen[name] = {"steps": steps.copy(), "tour": agent.solve(instance).solution}
        steps.clear()

    data = co_gym.Dataset.generate("tsp", (5, 7), 30).solved("nearest-neighbour")
    for name, settings in {
        "dataset": {"init": "pretrained", "rollouts": 2},
        "solutions": {"agent": "pointer", "algorithm": "cross-entropy", "width": 32},
        "own": {"agent": Linear},
    }.items():
        for budget in (3, 5):
            agent = agents.train(
                instances=data, out=name, steps=budget, resume=budget == 5, batch=4, **settings
            )
        seen[name] = {"steps": steps.copy(), "tour": agent.solve(instance).solution}
        steps.clear()

    agents.train("tsp", out="timed", minutes=0.002, **SMALL, **RUNS["shared"])
    seen["timed"] = steps.copy()

    def spoil(own, loss, step, share_used):
        if RANK == "1" and own.config.settings.seed == 1:
            raise MemoryError
        if RANK == "1" and step == 2:
            next(own.parameters()).data.fill_(float("nan"))

    after(learner.Learner, "descend", spoil)
    for name, settings in {
        "diverged": {},
        "shared": {},
        "dqn": {"agent": "s2v-dqn"},
        "one-sided": {"workers": 1 - int(RANK)},
        "abandoned": {"seed": 1},
    }.items():
        try:
            agents.train("vertex-cover" if name == "dqn" else "tsp", out=name, **SMALL, **settings)
        except (co_gym.InputError, ConnectionError, MemoryError) as error:
            seen[f"error {name}"] = str(error)
    Path("seen.json").write_text(json.dumps(seen))


def killed_then_interrupted():
    """The command line, whose second rank is killed, and after the restart gets a Ctrl-C."""

    def strike(own, loss, step, share_used):
        with open("steps.txt", "a") as steps:
            print(step, digest(own.to_arrays()), file=steps)
        if RANK == "1" and (ATTEMPT, step) in ((0, 7), (1, 9)):
            os.kill(os.getpid(), signal.SIGINT if ATTEMPT else signal.SIGKILL)

    main(["train", "--problem", "tsp", "--steps", "30", "--out", "other"])
    loop.REPORTS = 4
    after(learner.Learner, "descend", strike)
    sys.exit(main(["train", *sys.argv[2:]]))


if __name__ == "__main__":
    os.makedirs(RANK, exist_ok=True)
    os.chdir(RANK)
    loop.REPORTS = 1
    globals()[sys.argv[1]]()
