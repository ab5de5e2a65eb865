"""Shops for tests, and their optimum by trying every schedule."""

import numpy as np

import co_gym

CROSSING = co_gym.make_instance("job-shop", jobs=[[(0, 3), (1, 2)], [(1, 4), (0, 1)]])
CHOICE = co_gym.make_instance(
    "flexible-job-shop", jobs={"a": [{"fast": 2, "slow": 4}], "b": [("fast", 3)]}
)


def awkward_shops(name, count, jobs=3, operations=3, units=(1, 0.1, 2**0.5)):
    """With ties, durations of zero, jobs of several lengths, and machines visited twice."""
    rng = np.random.default_rng(0)

    def operation(unit):
        machines = rng.permutation(3)[: 1 if name == "job-shop" else rng.integers(1, 3)]
        return [(int(one), unit * max(0, int(rng.integers(-2, 10)))) for one in machines]

    for number in range(count):
        unit, lengths = units[number % len(units)], rng.integers(1, operations + 1, jobs)
        yield co_gym.make_instance(
            name, jobs=[[operation(unit) for _ in range(n)] for n in lengths]
        )


def optimum(instance):
    """Over every order of dispatching and every choice of machines, with no mask and no bound."""
    data = instance.data
    states = {(tuple(data.job_starts[:-1]), (0,) * instance.size, (0,) * len(data.has_machine))}
    for _ in range(data.job_starts[-1]):
        states, earlier = set(), states
        for following, ready, free in earlier:
            for job in np.flatnonzero(following < data.job_starts[1:]):
                for option in range(*data.option_starts[following[job] :][:2]):
                    machine, after = (
                        data.option_machines[option],
                        [*map(list, (following, ready, free))],
                    )
                    end = max(ready[job], free[machine]) + data.option_durations[option]
                    after[0][job], after[1][job], after[2][machine] = following[job] + 1, end, end
                    states.add(tuple(map(tuple, after)))
    return min(max(ready) for _, ready, _ in states)
