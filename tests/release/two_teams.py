"""A plug-in problem written to the manual of 0.1.0, with every override that it lists.

Stored runs name this problem, so it must not change. Shapes: B instances, N people.
"""

from dataclasses import dataclass

import numpy as np

import co_gym


@dataclass(frozen=True)
class TwoTeams(co_gym.Problem):
    """Pick two teams of the most skill in all, with no pair of rivals inside either."""

    name = "two-teams"
    maximize = True
    moves = 2  # join the first team, or the second
    has_stop = True

    rivalry: float = 0.5

    def generate(self, rng, count, size):
        above = np.triu(rng.random((count, size, size)) < self.rivalry, 1)
        return co_gym.Arrays(rivals=above | above.swapaxes(1, 2), skill=rng.random((count, size)))

    def build(self, rivals, skill):
        data = co_gym.Arrays(rivals=np.array(rivals, bool), skill=np.array(skill, float))
        return co_gym.Instance(self, len(skill), data)

    def structure(self, batch):
        return "edges"

    def edges(self, batch):
        return batch.rivals.astype(np.float32)

    def prepare(self, batch):
        batch.nodes = batch.skill[:, :, None].astype(np.float32)
        batch.present = np.arange(batch.skill.shape[1]) < batch.size[:, None]
        batch.worst = np.full(len(batch.size), -1.0)

    def start(self, batch):
        count, width = batch.present.shape
        return co_gym.Arrays(
            mask=np.hstack([batch.present, batch.present, np.ones((count, 1), bool)]),
            marks=np.zeros((count, width, 1), np.float32),  # 1 in the first team, -1 in the second
            context=np.zeros((count, 1), np.float32),  # the share of people picked
            focus=np.full((count, 1), -1),
        )

    def step(self, batch, state, actions):
        width = batch.present.shape[1]
        for row in np.flatnonzero(~state.done):
            own, (team, person) = state.instance[row], divmod(actions[row], width)
            if team == 2:
                state.reward[row], state.done[row] = 0, True
                continue
            state.mask[row, [person, width + person]] = False
            state.mask[row, team * width : (team + 1) * width] &= ~batch.rivals[own, person]
            state.marks[row, person], state.focus[row] = 1 - 2 * team, person
            state.context[row] = np.count_nonzero(state.marks[row]) / batch.size[own]
            state.reward[row] = batch.skill[own, person]

    def check(self, instance, solution):
        picked = [person for team in solution for person in team]
        if len(solution) != 2 or len(set(picked) & set(range(instance.size))) < len(picked):
            raise co_gym.InvalidSolution("there are two teams, and nobody is picked twice")
        if any(instance.data.rivals[team][:, team].any() for team in solution):
            raise co_gym.InvalidSolution("two rivals share a team")
        return instance.data.skill[picked].sum()

    def solution(self, instance, actions):
        moves = [divmod(action, instance.size) for action in actions]
        return [[person for team, person in moves if team == own] for own in (0, 1)]

    def actions(self, instance, solution):
        first, second = solution
        return [*first, *(instance.size + person for person in second), 2 * instance.size]

    def candidates(self, instance):
        for teams in np.ndindex(*[3] * instance.size):
            yield [np.flatnonzero(np.equal(teams, own)).tolist() for own in (0, 1)]


def best_player(instance):
    return [[int(instance.data.skill.argmax())], []]


co_gym.register(TwoTeams, heuristics={"best-player": best_player})
