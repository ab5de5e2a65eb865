"""Which agents, algorithms and settings go together, and the values that the user left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from co_gym.errors import InputError, look_up
from co_gym.instances.sizes import sample
from co_gym.rollouts import Rollouts
from co_gym.support.options import configure

from .settings import AMONG_ROLLOUTS, Settings

Values = dict[str, Any]
PPO_MINIBATCH = 256


@dataclass(frozen=True)
class Recipe:
    """What is particular to one `--agent`."""

    algorithms: tuple[str, ...]
    """Those that can train it, the default first."""
    settings: tuple[str, ...]
    """Those that shape its network, beside `width`."""
    fast: Values = field(default_factory=dict)
    paper: Values | None = None
    refuse: Callable[[Rollouts], str | None] = lambda example: None
    """Why it cannot learn on instances like this one."""
    one_size: bool = False
    sparse: bool = False
    """Whether it reads `sparse_edges`, so that its memory does not grow with n²."""


def _needs_no_edges(example: Rollouts) -> str | None:
    return "an LSTM reads the nodes and not the edges" if example.structure == "edges" else None


def _needs_words(example: Rollouts) -> str | None:
    layout = example.layout
    if not layout.vocabulary and not layout.has_stop:
        return "it has no stop, depot or known word to generate"
    return _needs_no_edges(example) or (
        "a copy makes one move a node" if layout.moves > 1 else None
    )


def _needs_a_graph(example: Rollouts) -> str | None:
    problem = example.problem
    if problem.sparse_edges(example.batch) is not None:
        return None
    reason = "structure2vec passes messages over a sparse graph, and the problem has none"
    for option, value in vars(problem).items():
        if value is False:
            other = sample(configure(problem, {option: True}, "option"), example.batch.size[0])
            if other.problem.sparse_edges(other.batch) is not None:
                return f"{reason} unless you add --option {option}=true"
    return reason


COMMON_SETTINGS = ("agent", "algorithm", "preset", "seed", "batch", "learning_rate", "width")
ALGORITHM_SETTINGS: dict[str, tuple[str, ...]] = {
    "reinforce": ("baseline", "rollouts"),
    "cross-entropy": ("teacher", "reuse"),
    "scheduled-sampling": ("teacher", "reuse", "decay"),
    "e2e": ("teacher", "reuse", "top_k"),
    "mixer": ("teacher", "reuse"),
    "dqn": ("return_steps", "discount", "double", "flip_rewards"),
    "ppo": (),
}
_TAUGHT = ("cross-entropy", "scheduled-sampling", "e2e", "mixer")
_FAST_LSTM = {"baseline": "critic", "batch": 128}
_PAPER_LSTM = {"baseline": "critic", "batch": 128, "learning_rate": 1e-3, "width": 128}
_SEQ2SEQ = Recipe((*_TAUGHT, "reinforce"), (), _FAST_LSTM, _PAPER_LSTM, _needs_no_edges, True)
AGENTS = {
    "attention": Recipe(
        ("reinforce", "cross-entropy", "scheduled-sampling", "mixer"),
        ("layers",),
        paper={"baseline": "rollout", "batch": 512, "learning_rate": 1e-4, "width": 128},
    ),
    "pointer": Recipe(
        ("reinforce", *_TAUGHT), ("glimpses", "clip"), _FAST_LSTM, _PAPER_LSTM, _needs_no_edges
    ),
    "pointer-generator": Recipe(
        (*_TAUGHT, "reinforce"), ("source",), _FAST_LSTM, _PAPER_LSTM, _needs_words
    ),
    "seq2seq": _SEQ2SEQ,
    "seq2seq-attention": _SEQ2SEQ,
    "s2v-dqn": Recipe(
        ("dqn",),
        ("layers",),
        {"width": 32, "layers": 3, "return_steps": 3},
        {"learning_rate": 1e-4, "layers": 5, "return_steps": 2},
        _needs_a_graph,
        sparse=True,
    ),
    "ppo": Recipe(("ppo",), ("layers",), {"width": 32, "layers": 2}),
}


def resolve(given: Values) -> Settings:
    """Complete settings from those that were given. What cannot work together is refused."""
    agent = given.get("agent", "attention")
    recipe = look_up("agent", agent, AGENTS)
    algorithm = given.get("algorithm", recipe.algorithms[0])
    own = look_up("algorithm", algorithm, ALGORITHM_SETTINGS)
    if algorithm not in recipe.algorithms:
        able = [name for name, other in AGENTS.items() if algorithm in other.algorithms]
        raise InputError(
            f"{algorithm} cannot train {agent}: it trains {', '.join(able)}, and {agent} "
            f"learns by {', '.join(recipe.algorithms)}"
        )
    preset = look_up("preset", given.get("preset", "fast"), _presets(recipe))
    baseline = given.get("baseline", preset.get("baseline", Settings.baseline))
    if algorithm == "reinforce" and baseline in AMONG_ROLLOUTS:
        values = preset | {"batch": 16, "rollouts": 32}
    else:
        values = {"batch": 64, "rollouts": 1} | preset
    if algorithm in _TAUGHT:  # clipping serves exploration, and would blunt a taught pointer
        values["clip"] = 0.0
    settings = configure(Settings(), values | {"algorithm": algorithm} | given, "setting")
    for name in given:
        if name not in (*COMMON_SETTINGS, *recipe.settings, *own):
            raise InputError(
                f"{name} does not apply to {agent} trained by {algorithm}, whose own settings "
                f"are: {', '.join([*recipe.settings, *own])}"
            )
    return settings


def check_agent_suits(agent: str, example: Rollouts) -> None:
    if reason := AGENTS[agent].refuse(example):
        able = [name for name, recipe in AGENTS.items() if not recipe.refuse(example)]
        raise InputError(
            f"{agent} cannot learn {example.problem.name}: {reason}. "
            f"These agents can: {', '.join(able)}"
        )


def _presets(recipe: Recipe) -> dict[str, Values]:
    return {"fast": recipe.fast} | ({} if recipe.paper is None else {"paper": recipe.paper})
