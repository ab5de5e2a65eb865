"""The warning for a library that ignores the action mask."""

import warnings

_ADVICE = (
    "A masked action was played, which ends the episode with the worst return. To turn masking on: "
    "in Stable-Baselines3 use sb3_contrib.MaskablePPO, and give predict() action_masks=; "
    "in Tianshou wrap the env in co_gym.envs.TianshouObservation; "
    "in RLlib use co_gym.envs.RLlibObservation with ActionMaskingTorchRLModule; "
    "in TorchRL use ActionMask and MaskedCategorical; "
    "elsewhere choose where observation['action_mask'] is true."
)


def warn_of_masked_action() -> None:
    # Always from this line, so that Python shows it once however many envs the process has.
    warnings.warn(_ADVICE, stacklevel=1)
