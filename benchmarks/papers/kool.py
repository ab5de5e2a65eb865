"""Kool et al. (2019): the attention model, against a critic and against its own greedy rollout."""

from experiment import Figures, main, measured, trained


def attention_tsp20() -> Figures:
    figures = {}
    for baseline in ("critic", "rollout"):
        settings = {"size": 20, "baseline": baseline, "batch": 128, "move_features": False}
        agent = trained(f"attention-{baseline}", "tsp", 1500, **settings)
        figures[baseline] = measured(agent, "tsp", 20)
    return figures | {"farthest-insertion": measured("farthest-insertion", "tsp", 20)}


if __name__ == "__main__":
    main(__doc__, attention_tsp20)
