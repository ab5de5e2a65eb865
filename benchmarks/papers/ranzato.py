"""Ranzato et al. (2016): four ways to train one pointer network on TSP-20, in equal steps."""

from experiment import Figures, main, measured, trained

ALGORITHMS = ("cross-entropy", "scheduled-sampling", "e2e", "mixer")


def sequence_training() -> Figures:
    figures = {}
    for algorithm in ALGORITHMS:
        for seed in range(3):
            settings = {"size": 20, "agent": "pointer", "algorithm": algorithm, "seed": seed}
            agent = trained(f"{algorithm}-{seed}", "tsp", 500, batch=64, **settings)
            figures[f"{algorithm}-{seed}"] = {
                "greedy": measured(agent, "tsp", 20),
                "beam-10": measured(agent, "tsp", 20, decode="beam"),
            }
    return figures | {"farthest-insertion": measured("farthest-insertion", "tsp", 20)}


if __name__ == "__main__":
    main(__doc__, sequence_training)
