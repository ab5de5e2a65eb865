"""Masked PPO in plain PyTorch, in CleanRL's manner: one file, read from top to bottom.

It learns tours on the native vector env. Shapes: B observations, N cities, T steps.
"""

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import co_gym

PROBLEM, SIZE = "tsp", 10
ENVS, STEPS, UPDATES, EPOCHS, MINIBATCH = 64, 10, 60, 2, 160
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 3e-3, 0.9, 0.2, 0.01


class Agent(nn.Module):
    """One small network scores every city, from its offsets to the first and the current one."""

    def __init__(self, width=32):
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(9, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.actor, self.critic = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, observation):
        points, mask = observation["nodes"], observation["action_mask"]  # (B, N, 2), (B, N)
        ends = points.take_along_dim(observation["focus"].clamp(min=0)[:, :, None], dim=1)
        offsets = points[:, :, None] - ends[:, None]  # (B, N, first and current, 2)
        progress = observation["context"][:, None].expand(-1, points.shape[1], -1)
        hidden = self.body(
            torch.cat([points, offsets.flatten(2), offsets.norm(dim=3), progress], 2)
        )
        logits = self.actor(hidden)[:, :, 0].masked_fill(~mask, -1e9)
        return Categorical(logits=logits), (self.critic(hidden)[:, :, 0] * mask).sum(dim=1)


def tensors(observation):
    return {key: torch.as_tensor(array) for key, array in observation.items()}


def train(seed=0):
    torch.manual_seed(seed)
    envs = gym.make_vec(
        "co_gym/TSP-v0", ENVS, size=SIZE, autoreset_mode="SameStep", on_masked="raise"
    )
    agent = Agent()
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    observation = tensors(envs.reset(seed=seed)[0])

    for update in range(UPDATES):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES)
        seen, played = [], []
        with torch.no_grad():
            for _ in range(STEPS):
                choice, value = agent(observation)
                action = choice.sample()
                after, reward, ended, _, _ = envs.step(action.numpy())
                outcome = torch.as_tensor(reward).float(), torch.as_tensor(ended)
                seen.append(observation)
                played.append((action, choice.log_prob(action), value, *outcome))
                observation = tensors(after)
            next_value = agent(observation)[1]
        actions, log_probs, values, rewards, ends = map(torch.stack, zip(*played, strict=True))

        # No discount: the return is the objective.
        advantages, running = torch.zeros(STEPS, ENVS), 0
        for step in reversed(range(STEPS)):
            ahead = ~ends[step] * (next_value + GAE_LAMBDA * running)
            advantages[step] = running = rewards[step] + ahead - values[step]
            next_value = values[step]

        inputs = {key: torch.cat([one[key] for one in seen]) for key in observation}  # (T × B, ...)
        actions, log_probs = actions.flatten(), log_probs.flatten()
        returns = (advantages + values).flatten()
        advantages = ((advantages - advantages.mean()) / advantages.std()).flatten()
        for _ in range(EPOCHS):
            for rows in torch.randperm(STEPS * ENVS).split(MINIBATCH):
                choice, value = agent({key: array[rows] for key, array in inputs.items()})
                ratio = (choice.log_prob(actions[rows]) - log_probs[rows]).exp()
                clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
                gain = torch.min(ratio * advantages[rows], clipped * advantages[rows])
                loss = (value - returns[rows]) ** 2 / 2 - gain - ENTROPY * choice.entropy()
                optimiser.zero_grad()
                loss.mean().backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimiser.step()

    @torch.no_grad()
    def ppo(observation):
        choice, _ = agent(tensors({key: array[None] for key, array in observation.items()}))
        return choice.logits.argmax().item()

    return ppo


if __name__ == "__main__":
    solvers = [train(), "random", "nearest-neighbour", "farthest-insertion"]
    evaluation = co_gym.evaluate(solvers, problem=PROBLEM, size=SIZE, instances=200)
    print(evaluation)
