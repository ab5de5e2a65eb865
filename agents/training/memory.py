"""How much memory a step of training takes, and the default batch that a GPU has room for."""

from dataclasses import replace

from co_gym.errors import InputError
from co_gym.instances.sizes import MAX_NODES_AT_ONCE
from co_gym.rollouts import MAX_DENSE_ENTRIES, Rollouts

from ..config import Config
from ..devices import device_memory
from ..recipes import PPO_MINIBATCH

HOST_BYTES = 10e9
BYTES_AN_ENTRY = 80
BYTES_A_PAIRED_UNIT = 16
"""Of additive attention on a GPU: a pointer's and a glimpse's tanh, and two gradients."""
GPU_BATCH_FACTORS = (8, 4, 2)
"""The largest makes the default 4,096 episodes a step. POMO (Kwon et al., 2020) plays 3,200 on
TSP-50. None of them has been tuned on a GPU."""
GPU_SHARE = 0.5
"""Of its memory, for a default batch. The estimate is rough."""


def check_memory(config: Config, example: Rollouts, device: str) -> None:
    limit, whose = HOST_BYTES, ""
    if device != "cpu":
        memory = device_memory(device)
        # The scorer plays on the host, and PPO and DQN keep their experience there.
        on_host = config.recipe.player is not None or config.settings.algorithm in ("ppo", "dqn")
        if memory < limit or not on_host:
            limit, whose = memory, "the GPU's "
    if step_bytes(config, example, device) > limit:
        raise InputError(
            f"a step of {config.settings.batch:,} instances of size {config.sizes[1]:,} would need "
            f"over {whose}{limit / 1e9:.0f} GB; lower the size, batch, rollouts or width"
        )


def with_batch_for(device: str, config: Config, example: Rollouts) -> Config:
    """A larger default batch where a GPU would otherwise wait for the host between tiny kernels.

    A paper's preset keeps its batch. So does a run whose time goes on the host's own work: on a
    teacher's labels, on moves' features, or on the envs and the replay of PPO and DQN.
    """
    settings = config.settings
    suits = settings.algorithm == "reinforce" and settings.preset == "fast"
    if device == "cpu" or not suits or settings.move_features or config.recipe.player:
        return config
    rows = example.batch.present.shape[1]
    for batch in (factor * settings.batch for factor in GPU_BATCH_FACTORS):
        larger = replace(config, settings=replace(settings, batch=batch))
        can_be_drawn = batch * rows <= MAX_NODES_AT_ONCE and batch * rows**2 <= MAX_DENSE_ENTRIES
        if can_be_drawn and step_bytes(larger, example, device) <= GPU_SHARE * device_memory(
            device
        ):
            return larger
    return config


def step_bytes(config: Config, example: Rollouts, device: str) -> float:
    """Roughly. Each rollout's step, and each layer's node, keeps a row over the nodes and an
    embedding."""
    settings, rows = config.settings, example.batch.present.shape[1]
    passes, stored = settings.batch * (settings.rollouts + 2 * settings.layers), 0
    if settings.baseline == "preference":
        stored = settings.batch * settings.rollouts**2 * BYTES_AN_ENTRY
    if settings.algorithm == "ppo":  # it learns in minibatches, from a copy of every observation
        passes = PPO_MINIBATCH * (1 + settings.layers)
        stored = 2 * settings.batch * rows * sum(one.nbytes for one in example.observe().values())
    if device != "cpu" and config.recipe.attends_additively:
        stored += (
            settings.batch * settings.rollouts * rows**2 * settings.width * BYTES_A_PAIRED_UNIT
        )
    pairs = rows if config.recipe.reads_dense_edges(config.problem) else 0
    return stored + passes * rows * (pairs + settings.width) * BYTES_AN_ENTRY
