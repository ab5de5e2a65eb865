"""Episodes drawn from the policy."""

from collections.abc import Iterator

from co_gym.rollouts import Rollouts

from .play import Episodes, play
from .search import Search


def sample(search: Search) -> Iterator[Episodes]:
    policy, instances, sampler = search.policy, search.instances, search.sampler()
    encoding = policy.prepare(Rollouts.of(instances))
    temperature = search.request.temperature or 1.0
    for count in search.pace.rounds(search.samples, search.at_once):
        rollouts = Rollouts.of(instances, count)
        yield play(policy, encoding, rollouts, sampler, temperature=temperature, pace=search.pace)
