"""TorchRL's PPO learns the knapsack on the native vector env, which needs no wrapper of ours."""

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import co_gym

PROBLEM, SIZE = "knapsack", 20
ENVS, BATCH, UPDATES, EPOCHS, MINIBATCH = 64, 1024, 40, 2, 256


class ItemScores(nn.Module):
    """A number for each action: an item's comes from its features and the room left."""

    def __init__(self):
        super().__init__()
        self.score = MLP(in_features=5, out_features=1, num_cells=[32, 32])

    def forward(self, nodes, context):  # (..., N, 3), (..., 2)
        room = context.unsqueeze(-2).expand(*nodes.shape[:-1], -1)
        scores = self.score(torch.cat([nodes, room], dim=-1)).squeeze(-1)
        return nn.functional.pad(scores, (0, 1))  # the last action is stop


class Value(ItemScores):
    def forward(self, nodes, context, mask):
        return (super().forward(nodes, context) * mask).sum(dim=-1, keepdim=True)


def train(seed=0):
    torch.manual_seed(seed)
    # TorchRL restarts finished episodes itself, so Gymnasium's autoreset is off.
    envs = gym.make_vec(
        "co_gym/Knapsack-v0", ENVS, size=SIZE, autoreset_mode="Disabled", on_masked="raise"
    )
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed)
    scores = ItemScores()
    actor = ProbabilisticActor(
        TensorDictModule(scores, ["nodes", "context"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(Value(), ["nodes", "context", "action_mask"], ["state_value"])
    add_advantages = GAE(gamma=1.0, lmbda=0.9, value_network=critic, average_gae=True)
    ppo_loss = ClipPPOLoss(actor, critic)
    optimiser = torch.optim.Adam(ppo_loss.parameters(), 3e-3)
    collector = Collector(
        env,
        actor,
        frames_per_batch=BATCH,
        total_frames=UPDATES * BATCH,
        auto_register_policy_transforms=False,
    )

    for batch in collector:
        with torch.no_grad():
            steps = add_advantages(batch).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(BATCH).split(MINIBATCH):
                losses = ppo_loss(steps[rows])
                optimiser.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
                optimiser.step()

    @torch.no_grad()
    def ppo(observation):
        seen = {key: torch.as_tensor(array) for key, array in observation.items()}
        logits = scores(seen["nodes"], seen["context"])
        return MaskedCategorical(logits, mask=seen["action_mask"]).mode.item()

    return ppo


if __name__ == "__main__":
    solvers = [train(), "random", "greedy"]
    evaluation = co_gym.evaluate(solvers, problem=PROBLEM, size=SIZE, instances=200)
    print(evaluation)
