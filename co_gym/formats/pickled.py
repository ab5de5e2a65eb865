"""Refuse a pickle unopened, and say how to convert one in the layout of Kool et al. (2019)."""

import re
from pathlib import Path

from ..support.output import PathLike, suffix_of
from .base import FileError
from .rl4co import KEYS

PICKLES = (".pkl", ".pickle")
_LAYOUTS = {"tsp": "tsp", "vrp": "cvrp", "cvrp": "cvrp", "sdvrp": "cvrp", "op": "op"}
_LAYOUTS |= {"pctsp": "spctsp", "spctsp": "spctsp"}


def refuse_pickle(path: PathLike, problem: str | None) -> None:
    if suffix_of(path) not in PICKLES:
        return
    # Their files are named as vrp20_test_seed1234.pkl is.
    name = problem or re.split("[^a-z]", Path(path).name.lower())[0]
    known = name in _LAYOUTS
    which = f"{name} data" if known else "tsp data (for cvrp, op or pctsp, name the problem)"
    keys = list(KEYS[_LAYOUTS[name] if known else "tsp"])
    arrays = "locs=rows" if len(keys) == 1 else f"**dict(zip({keys}, zip(*rows)))"
    raise FileError(
        f"{path}: co-gym never opens a pickle, since that can run any code. If you trust this one, "
        f"and it holds {which} as Kool et al. save it, convert it in Python and read the .npz: "
        f"import pickle, numpy; rows = pickle.load(open({str(path)!r}, 'rb')); "
        f"numpy.savez(open({str(Path(path).with_suffix('.npz'))!r}, 'xb'), {arrays})"
    )
