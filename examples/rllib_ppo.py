"""RLlib's PPO learns the knapsack with RLlib's own masking module, behind `RLlibObservation`.

Its env runner and learner run in this process, so no Ray instance is started.
"""

import gymnasium as gym
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

import co_gym
from co_gym.envs import RLlibObservation

PROBLEM, SIZE = "knapsack", 10
ENVS, BATCH, UPDATES = 32, 1024, 40


def make_env(env_config=None):
    return RLlibObservation(gym.make("co_gym/Knapsack-v0", size=SIZE, on_masked="raise"))


def configure(seed):
    register_env("knapsack", make_env)
    module = RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [128]})
    return (
        PPOConfig()
        .environment("knapsack")
        .env_runners(num_env_runners=0, num_envs_per_env_runner=ENVS)
        .rl_module(rl_module_spec=module)
        .training(lr=3e-3, gamma=1.0, lambda_=0.9, use_kl_loss=False)
        .training(train_batch_size_per_learner=BATCH, minibatch_size=256, num_epochs=4)
        .debugging(seed=seed)
    )


def train(seed=0):
    config = configure(seed)
    runner = SingleAgentEnvRunner(config=config)
    learners = config.build_learner_group(spaces=runner.get_spaces())
    for _ in range(UPDATES):
        learners.update(
            episodes=runner.sample(num_timesteps=BATCH),
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        runner.module.set_state(learners.get_weights()["default_policy"])
    env = make_env()

    def ppo(observation):
        flat = env.observation(observation)
        seen = {key: torch.as_tensor(array)[None] for key, array in flat.items()}
        return runner.module.forward_inference({"obs": seen})["action_dist_inputs"].argmax().item()

    return ppo


if __name__ == "__main__":
    solvers = [train(), "random", "greedy"]
    evaluation = co_gym.evaluate(solvers, problem=PROBLEM, size=SIZE, instances=200)
    print(evaluation)
