"""A network of your own: train it, then decode it in several ways. Run it with no arguments.

Shapes: S observations, N nodes, D the width.
"""

import torch
from torch import nn

import co_gym
import co_gym_agents as agents


class Pointer(nn.Module):
    """It scores each node against the nodes in focus, for problems with one action a node."""

    def __init__(self, observation_space, action_space, width=64):
        super().__init__()
        self.embed = nn.Linear(observation_space["nodes"].shape[1], width)
        self.mix = nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, batch_first=True)
        self.query = nn.Linear((observation_space["focus"].shape[0] + 1) * width, width)

    def encode(self, observation):
        """Optional. It runs once an instance, on the episode's first observation."""
        nodes = self.embed(4 * (observation["nodes"] - 0.5))
        return self.mix(nodes, src_key_padding_mask=~observation["present"])  # (S, N, D)

    def forward(self, observation, nodes):
        rows = torch.arange(len(nodes), device=nodes.device)[:, None]
        focus = nodes[rows, observation["focus"]] * (observation["focus"] >= 0)[..., None]
        legal = observation["action_mask"].float()
        still_open = (legal / legal.sum(dim=1, keepdim=True))[:, None] @ nodes
        query = self.query(torch.cat([focus, still_open], dim=1).flatten(1))
        return (nodes @ query[..., None])[..., 0] / nodes.shape[2] ** 0.5  # (S, N)


if __name__ == "__main__":
    agent = agents.train("tsp", size=20, agent=Pointer, minutes=2, out="runs/mine", progress=True)
    decoders = ["greedy", "beam", "multistart"]
    print(co_gym.evaluate([agent, "two-opt"], problem="tsp", size=20, decode=decoders))
