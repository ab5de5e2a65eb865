"""Five minutes of fine-tuning on 200 days of one firm, measured on 256 new days.

The defaults of fine-tuning were chosen on town 1, and this measures town 0. The references are the
best of half a second of PyVRP and of the solvers compared.
"""

import runpy
import shutil

from common import HERE, save

import co_gym
import co_gym_agents as agents

WORK = HERE.parent / "runs" / "fine-tuning"
write_days = runpy.run_path(str(HERE.parent / "examples" / "make_days.py"))["write_days"]

shutil.rmtree(WORK, ignore_errors=True)
write_days(WORK / "days", 200, seed=0)
write_days(WORK / "new-days", 256, seed=1)
days, new_days = (
    co_gym.Dataset.read(WORK / one, "cvrp", capacity=40) for one in ("days", "new-days")
)
tuned = agents.train(instances=days, init="pretrained", minutes=5, out=WORK / "run", progress=True)
solvers = {
    "shipped": "pretrained",
    "fine-tuned": tuned,
    "savings": "savings",
    "heuristic": "heuristic",
}
evaluation = co_gym.evaluate(
    solvers, instances=new_days, decode=["greedy", "multistart"], reference_seconds=0.5
)
print(evaluation)
kept = "solver", "decode", "mean", "gap_percent", "gap_ci95", "seconds"
save("fine_tuning", {"overall": [{key: row[key] for key in kept} for row in evaluation.overall]})
