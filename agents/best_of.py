"""Several agents as one solver, which keeps the best of their answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from co_gym.errors import InputError
from co_gym.problem import Instance
from co_gym.solvers.agent_names import SEPARATOR
from co_gym.solvers.base import Answer, Request

from .agent import Agent, NeuralSolver


class BestOf(NeuralSolver):
    def __init__(self, agents: Sequence[Agent]) -> None:
        first = agents[0]
        for other in agents:
            if other._problem.name != first._problem.name:
                raise InputError(
                    f"agents that compete must share a problem, but {first} was trained on "
                    f"{first._problem.name} and {other} on {other._problem.name}"
                )
        super().__init__(SEPARATOR.join(map(str, agents)))
        self._agents, self.best_of = agents, len(agents)

    def refuse(self, instance: Instance, request: Request) -> str | None:
        if instance.problem.hides_outcomes:
            return "the best of several agents would gain from hindsight here; name one"
        for agent in self._agents:
            if reason := agent.refuse(instance, request):
                return f"for {agent}, {reason}"
        return None

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        share = replace(request, seconds=request.seconds and request.seconds / len(self._agents))
        found = [agent._candidates(instances, share) for agent in self._agents]
        for candidates in zip(*found, strict=True):
            yield max(candidates, key=lambda candidate: candidate.merit).answer
