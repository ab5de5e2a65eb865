"""A run's validations and checkpoints, and which weights it keeps as its agent."""

from typing import Any

import numpy as np

from co_gym.errors import InputError
from co_gym.evaluation.validation import Validation, is_better, validation_set
from co_gym.workers.base import Workers

from ..agent import Agent
from ..run import POLICY, Progress, Run, under
from .first_weights import FirstWeights
from .learner import Learner

LATEST, BEST_RETURNS = "latest.", "best_returns"


class Checkpoints:
    """A run on a dataset can overfit, and a fine-tuned one can get worse than it began. Such a run
    keeps its best weights as its `policy.`, and those that training goes on from as `latest.`."""

    def __init__(self, run: Run, learner: Learner) -> None:
        self.run, self.learner, config = run, learner, learner.config
        self.keeps_best = config.data is not None or config.init is not None
        self.best: dict[str, np.ndarray] = {}

    def restore(self) -> Progress:
        """Load the last checkpoint or, if there is none yet, any first weights."""
        run, learner, config = self.run, self.learner, self.learner.config
        if not run.started:
            if config.init is not None:
                first = FirstWeights(config.init, config.problem.name, config.network)
                first.load_into(learner.policy)
                learner.after_first_weights()
            return Progress()
        arrays, progress = run.read_checkpoint()
        if progress.rng_state is None:
            raise InputError(
                f"{run.folder} holds only an agent's weights, so it cannot be resumed; to train "
                f"it further, start a new run with --init {run.folder}"
            )
        if BEST_RETURNS in arrays:
            self.best = _renamed(arrays, POLICY, POLICY) | {BEST_RETURNS: arrays[BEST_RETURNS]}
            arrays |= _renamed(arrays, LATEST, POLICY)
        learner.from_arrays(arrays, run)
        run.write_metrics(progress)
        return progress

    def find_references(self, workers: Workers, show: bool) -> None:
        config = self.learner.config
        chosen = validation_set(config.source) if config.split is None else config.split.validation
        self.validation = Validation(chosen, workers, show)
        self.seen = None if config.split is None else Validation(config.split.seen, workers, show)

    def save(self, row: dict[str, Any], progress: Progress) -> None:
        """Complete a row of metrics, add it to the progress, and write the checkpoint."""
        agent = Agent("", self.learner.config.problem, self.learner.policy.eval())
        figures, returns = self.validation.measure(agent)
        row |= {f"validation_{key}": value for key, value in figures.items()}
        if self.seen is not None:
            seen = self.seen.measure(agent).figures
            row["training_objective_greedy"] = seen["objective"]
            row["training_gap_percent"] = seen["gap_percent"]
        arrays = self.learner.to_arrays()
        if self.keeps_best:
            # Among equals the later one is kept, since it has learned for longer.
            row["best"] = int(not self.best or not is_better(self.best[BEST_RETURNS], returns))
            if row["best"]:
                weights = _renamed(arrays, POLICY, POLICY)
                self.best = {name: one.copy() for name, one in weights.items()}
                self.best[BEST_RETURNS] = returns
            arrays |= _renamed(arrays, POLICY, LATEST) | self.best
        progress.metrics.append(row)
        self.run.write_checkpoint(arrays, progress)

    @property
    def kept_weights(self) -> dict[str, np.ndarray]:
        return under(POLICY, self.best)


def _renamed(arrays: dict[str, np.ndarray], old: str, new: str) -> dict[str, np.ndarray]:
    return {new + name: array for name, array in under(old, arrays).items()}
