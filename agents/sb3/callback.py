"""Log a model's optimality gap while it learns."""

from stable_baselines3.common.callbacks import BaseCallback

from co_gym.errors import InputError, whole_number
from co_gym.evaluation.validation import Validation, validation_set
from co_gym.solvers.base import Request
from co_gym.solvers.players import ModelPlayer


class GapCallback(BaseCallback):
    """Every `every` steps, and at both ends of training, it plays the validation instances
    greedily. The figures go to SB3's logger under `validation/`, and to the list `history`.

    Args:
        every: The env steps between two validations.
    """

    def __init__(self, every: int = 50_000) -> None:
        super().__init__()
        self.every = whole_number("every", every, 1, 10**18)
        self.history: list[dict] = []

    def _on_training_start(self) -> None:
        if not self.training_env.has_attr("_setup"):
            raise InputError("GapCallback needs a model that learns on a co-gym env")
        (setup,) = self.training_env.get_attr("_setup", 0)
        instances = validation_set(setup.source)
        self._player = ModelPlayer(self.model)
        if reason := self._player.refuse(instances.instance(0), Request()):
            raise InputError(f"GapCallback cannot play the model: {reason}")
        self._validation = Validation(instances)
        self._measure()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps >= self.history[-1]["timesteps"] + self.every:
            self._measure()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        self._measure()

    def _measure(self) -> None:
        figures = self._validation.measure(self._player).figures
        self.history.append({"timesteps": self.model.num_timesteps, **figures})
        for name, value in figures.items():
            if value is not None:
                self.logger.record(f"validation/{name}", value)
        self.logger.dump(self.model.num_timesteps)
