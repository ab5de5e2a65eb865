"""See et al. (2017): generating the counts of a run-length code, and copying its words."""

import numpy as np
from experiment import Figures, main, measured, trained

import co_gym
from co_gym.problem import Instance

SIZE = 20


def pointer_generator() -> Figures:
    instances, figures = with_new_words(1000), {}
    for source in ("both", "copy", "generate"):
        settings = {"size": (5, SIZE), "agent": "pointer-generator", "source": source}
        settings |= {"learning_rate": 0.01, "reuse": 2}
        agent = trained(f"run-length-{source}", "run-length", 2500, **settings)
        figures[source] = measured(agent, "run-length", None, instances)
    return figures | {"heuristic": measured("heuristic", "run-length", None, instances)}


def with_new_words(count: int) -> list[Instance]:
    """Texts that each hold a word outside the vocabulary, and that no training batch could hold."""
    rng, instances = np.random.default_rng(1234), []
    while len(instances) < count:
        known, new = (
            list(map(str, range(1, 10))),
            [f"w{one}" for one in rng.integers(10**9, size=9)],
        )
        words = np.repeat(rng.choice(known + new, SIZE), rng.geometric(0.5, SIZE))[:SIZE].tolist()
        if set(words) & set(new):
            instances.append(co_gym.make_instance("run-length", words=words))
    return instances


if __name__ == "__main__":
    main(__doc__, pointer_generator)
