"""What the loop needs of a training algorithm."""

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.workers.base import Workers

from ..config import Config
from ..policies.base import Policy, load_arrays
from ..run import Run, under
from .muon import Muon
from .ranks import ALONE, Ranks, SharedError

WARM_UP_STEPS = 20
DECAY_SHARE = 0.7
SMALLEST_MUON_SIDE = 32
LARGEST_WEIGHT = 1e6
"""A few layers of such weights leave float32."""


class Diverged(SharedError):
    """The loss or its gradient stopped being finite."""

    @classmethod
    def at(cls, step: int) -> "Diverged":
        return cls(
            f"the loss or the weights stopped being finite at step {step:,}; the last good "
            "checkpoint is kept. Start a new run with a lower learning rate"
        )


class Learner(nn.Module):
    """A policy, whatever else learns beside it, and their optimisers."""

    METRICS: tuple[str, ...] = ("train_size", "train_objective", "loss")

    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__()
        self.config, self.policy = config, policy
        self.optimisers: list[torch.optim.Optimizer] = []
        self.ranks = ALONE

    def join(self, ranks: Ranks, workers: Workers) -> None:
        """Learn in step with the other `ranks`, and have `workers` run any solver."""
        self.ranks = ranks

    def after_first_weights(self) -> None:
        """Called once `--init` has replaced the policy's weights, for those who copied them."""

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        """Take step number `step`, drawing all that is random from `rng`. Returns its metrics."""
        raise NotImplementedError

    def make_optimisers(self) -> None:
        """Call once all the networks exist and are on their device."""
        rate = self.config.settings.learning_rate
        trained = [one for one in self.parameters() if one.requires_grad]
        if not self.config.tuning.muon:
            self.optimisers = [torch.optim.Adam(trained, rate, fused=True)]
            return
        matrices = [
            one for one in trained if one.ndim == 2 and min(one.shape) >= SMALLEST_MUON_SIDE
        ]
        others = [one for one in trained if not any(one is matrix for matrix in matrices)]
        adam = torch.optim.Adam([{"params": others}], rate, betas=(0.9, 0.99), fused=True)
        self.optimisers = [adam, Muon(matrices, rate)]

    def descend(self, loss: Tensor, step: int, share_used: float) -> float:
        """Returns the loss as a number."""
        self.zero_grad()
        loss.backward()
        return self.update(loss.detach(), step, share_used)

    def update(self, loss: Tensor, step: int, share_used: float) -> float:
        """Follow the gradients in hand, unless they or their `loss` are not finite."""
        mean_loss = self.ranks.average(self, loss)
        networks = [
            [one for one in child.parameters() if one.grad is not None] for child in self.children()
        ]
        norms = [nn.utils.clip_grad_norm_(weights, 1.0) for weights in networks if weights]
        # One read, before the optimisers, so that a GPU runs them while the next batch is drawn.
        own_loss, *checked = torch.stack(
            [one.to(loss) for one in (loss, mean_loss, *norms)]
        ).tolist()
        if not np.isfinite(checked).all():
            raise Diverged.at(step)
        tuning = self.config.tuning
        factor, every = tuning.step_decay
        rate = self.config.settings.learning_rate * factor ** (step // every)
        if tuning.scheduled:
            rate *= min(1, step / WARM_UP_STEPS) * min(1, (1 - share_used) / DECAY_SHARE + 0.02)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        return own_loss

    def check_weights(self, step: int) -> None:
        """Before a checkpoint. An update that blew them up would show only in the next loss."""
        largest = [one.detach().abs().max() for one in self.parameters() if one.numel()]
        if not torch.stack(largest).max() < LARGEST_WEIGHT:
            raise Diverged.at(step)

    def to_arrays(self) -> dict[str, np.ndarray]:
        tensors = dict(self.state_dict())
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}.{index}.{key}": state[key] for key in state}
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in tensors.items()}

    def from_arrays(self, arrays: dict[str, np.ndarray], run: Run) -> None:
        for name, network in self.named_children():
            run.check_loaded(load_arrays(network, under(f"{name}.", arrays)))
        for number, optimiser in enumerate(self.optimisers):
            stored = optimiser.state_dict()
            for name, array in arrays.items():
                if name.startswith(f"optimiser{number}."):
                    _, index, key = name.split(".")
                    stored["state"].setdefault(int(index), {})[key] = torch.tensor(array)
            optimiser.load_state_dict(stored)
