"""The flags. One that is left out is not passed on, so defaults live in the Python functions."""

import argparse
from importlib.metadata import version
from typing import Any, NoReturn

from ..launch import speaks

SOLVER = (
    "exact, heuristic, random, pretrained, a heuristic's name, a run folder, the best of several "
    "(A,B,C), untrained[:AGENT] or a solution file"
)
DECODER = (
    "for agents: greedy (default), sample, beam, multistart, active-search, or rebuild (the "
    "default for tours of over 500 cities)"
)
SAMPLES = (
    "episodes to sample (1280) or for active-search (12800); beam width (10); starts (100); "
    "sweeps to rebuild (30)"
)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **settings)

    def error(self, message: str) -> NoReturn:
        if not speaks():
            self.exit()
        self.exit(2, f"co-gym: error: {message} (see {self.prog} --help)\n")


class Options(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        key, equals, text = value.partition("=")
        if not equals:
            parser.error(f"{flag} takes KEY=VALUE, not {value!r}")
        vars(namespace).setdefault(self.dest, {})[key.strip().replace("-", "_")] = text.strip()


def build_parser() -> Parser:
    parser = Parser(prog="co-gym", description="Learn to solve combinatorial problems.")
    parser.add_argument("--version", action="version", version=version("combopt-gym"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_flags in (
        ("train", "train an agent into a run folder", _train),
        ("evaluate", "compare solvers against exact references", _evaluate),
        ("solve", "solve instance files", _solve),
        ("generate", "save generated instances, or your own files, as a dataset", _generate),
        ("watch", "watch solvers beside the optimum, play yourself, or save a GIF", _watch),
        ("list", "list the problems with their solvers, formats and limits", lambda _: None),
    ):
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser


def _problem(parser: Parser) -> None:
    parser.add_argument("--problem", metavar="NAME", help="a name from `co-gym list`")
    parser.add_argument(
        "--option",
        action=Options,
        dest="options",
        metavar="KEY=VALUE",
        help="a problem's option; may be repeated",
    )
    parser.add_argument(
        "--matrix", metavar="FILE", help="road times or distances, by name, for tables of stops"
    )


def _solving(parser: Parser, decoders: str | None = None) -> None:
    add = parser.add_argument
    add("--decode", nargs=decoders, metavar="NAME", help=DECODER)
    add("--samples", type=int, metavar="N", help=SAMPLES)
    add("--temperature", type=float, metavar="T", help="for sample: divides the logits (default 1)")
    add("--learning-rate", type=float, metavar="RATE", help="for active-search")
    add("--polish", action="store_true", help="improve each solution by local search")
    add("--seconds", type=float, metavar="S", help="time limit an instance (60; agents have none)")
    add("--device", metavar="NAME", help="for agents: cpu (default) or cuda")


def _workers(parser: Parser, work: str) -> None:
    parser.add_argument(
        "--workers",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="N|ray",
        help=f"run {work} in N processes, or on a Ray cluster",
    )


def _train(parser: Parser) -> None:
    _problem(parser)
    add = parser.add_argument
    add("--size", type=int, nargs="+", metavar="N", help="one size, or the lowest and the highest")
    add("--files", nargs="+", metavar="PATH", help="train on these files, folders or datasets")
    add(
        "--augment",
        metavar="HOW",
        help="for --files: auto (default), none, symmetries, subsets or recombine",
    )
    add("--init", metavar="AGENT", help="start from pretrained, or from a run folder's weights")
    add("--out", required=True, metavar="FOLDER", help="the run folder")
    add("--minutes", type=float, metavar="M", help="the whole run's budget (default 10)")
    add("--steps", type=int, metavar="N", help="a budget in steps, which repeats exactly on a CPU")
    add("--resume", action="store_true", help="continue the run in --out")
    add("--seed", type=int, metavar="N", help="default 0")
    add(
        "--agent",
        metavar="NAME",
        help="attention or scorer (the default depends on the problem), pointer, "
        "pointer-generator, seq2seq[-attention], s2v-dqn, ppo, or a network of your own",
    )
    add(
        "--algorithm",
        metavar="NAME",
        help="reinforce, cross-entropy, scheduled-sampling, e2e, mixer, dqn or ppo",
    )
    add("--preset", metavar="NAME", help="fast (default), or paper for the published settings")
    add(
        "--baseline",
        metavar="NAME",
        help="of reinforce: preference, shared, rollout, critic or exponential",
    )
    add("--batch", type=int, metavar="N", help="instances a step")
    add("--rollouts", type=int, metavar="N", help="sampled episodes an instance")
    add("--learning-rate", type=float, metavar="RATE")
    add("--width", type=int, metavar="N", help="of the network's embeddings")
    add("--layers", type=int, metavar="N", help="of the encoder")
    add("--glimpses", type=int, metavar="N", help="of a pointer (default 1)")
    add("--clip", type=float, metavar="C", help="a pointer's logits are C tanh(u); 0 for none")
    add("--source", metavar="NAME", help="of a pointer-generator: both (default), copy or generate")
    add(
        "--teacher",
        metavar="SOLVER",
        help="to imitate: heuristic, exact, a name, or dataset for those in --files",
    )
    add("--reuse", type=int, metavar="N", help="steps for each newly labelled batch (default 8)")
    add(
        "--decay",
        metavar="NAME",
        help="inverse-sigmoid (default), linear or exponential",
    )
    add("--top-k", type=int, metavar="K", help="picks that e2e blends (default 3)")
    add("--return-steps", type=int, metavar="N", help="rewards that dqn sums before it bootstraps")
    add("--discount", type=float, metavar="GAMMA", help="of dqn (default 1)")
    add("--setting", action=Options, dest="settings", metavar="KEY=VALUE", help="an agent's own")
    add("--double", action="store_true", help="double DQN")
    add("--flip-rewards", action="store_true", help="dqn learns to make the dearest moves first")
    add("--device", metavar="NAME", help="cpu (default) or cuda")
    _workers(parser, "the teacher and the references")
    add("--tensorboard", action="store_true", help="also log to FOLDER/tensorboard")


def _evaluate(parser: Parser) -> None:
    _problem(parser)
    add = parser.add_argument
    add("--size", type=int, nargs="+", metavar="N", help="one or more sizes")
    add("--instances", type=int, metavar="N", help="test instances a size (default 100)")
    add("--seed", type=int, metavar="N", help="of the test set (default 1234)")
    add("--files", nargs="+", metavar="PATH", help="files, folders or datasets, not a test set")
    add("--known", metavar="CSV", help="the files' published values: columns file and value")
    add(
        "--solvers",
        nargs="+",
        metavar="[NAME=]SOLVER",
        help=f"{SOLVER}. Runs given one NAME, as by NAME='runs/seed*', are the seeds of one row",
    )
    _solving(parser, decoders="+")
    add("--reference-seconds", type=float, metavar="S", help="for each reference (default 10)")
    _workers(parser, "the classical solvers and the references")
    add("--json", metavar="FILE", help="also write JSON; - is standard output")
    add("--csv", metavar="FILE", help="also write a row for each instance and solver")
    add("--keep-solutions", action="store_true", help="add each solution to the JSON and the CSV")
    add("--report", metavar="FILE", help="also write a self-contained HTML page, with charts")


def _solve(parser: Parser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="instance files, folders of them, or datasets")
    _problem(parser)
    add("--solver", metavar="SOLVER", help=f"{SOLVER} (default: exact, then heuristic, for 5 s)")
    _solving(parser)
    add("--seed", type=int, metavar="N", help="for solvers that draw random numbers (default 0)")
    add("--out", metavar="FILE", help="write the solution, such as a .tour; a .npz holds many")
    add("--plan", metavar="FILE", help="write the routes or the schedule as .csv, .xlsx or .html")
    add("--json", metavar="FILE", help="write one JSON object a line; - is standard output")


def _generate(parser: Parser) -> None:
    _problem(parser)
    add = parser.add_argument
    add("--size", type=int, nargs="+", metavar="N", help="one size, or the lowest and the highest")
    add("--instances", type=int, metavar="N", help="how many to generate (default 100)")
    add("--seed", type=int, metavar="N", help="of the instances and the solver (default 0)")
    add("--files", nargs="+", metavar="FILE", help="files or folders to pack, instead")
    add("--out", required=True, metavar="FILE", help="the dataset, a .npz")
    add("--solver", metavar="SOLVER", help="store its solutions and references; as for solve")
    _solving(parser)
    _workers(parser, "a classical solver")


def _watch(parser: Parser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[], metavar="FILE", help="default: generated instances")
    _problem(parser)
    add("--size", type=int, metavar="N")
    add("--seed", type=int, metavar="N", help="of the generated instance (default 0)")
    several: dict[str, Any] = {"dest": "solvers", "nargs": "+", "action": "extend"}
    add(
        "--solver",
        "--solvers",
        **several,
        metavar="SOLVER",
        help=f"one or more of: human, {SOLVER}",
    )
    _solving(parser)
    add("--out", metavar="FILE", help="save a .gif, or a .png of the end, instead of a window")
