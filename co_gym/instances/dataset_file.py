"""A dataset as one `.npz`, with no pickle in it. `docs/datasets.md` describes the format."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from ..arrays import Arrays
from ..catalog import CATALOG, make_problem
from ..errors import InputError
from ..problem import Problem
from ..support.output import PathLike, check_output, suffix_of, write_whole
from .blocks import Block, Contents, Details, check_limits

FORMAT_VERSION = 1
HEADER = "co_gym_dataset"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),  # from the archive
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError),  # from an array's header
)


def check_dataset_output(path: PathLike) -> None:
    if suffix_of(path) != ".npz" or str(path).lower().endswith(".gz"):
        raise InputError(f"{path} must end in .npz")
    check_output(path)


def save(contents: Contents, path: PathLike) -> None:
    check_dataset_output(path)
    if not contents.blocks:
        raise InputError("the dataset is empty, so there is nothing to save")
    write_whole(path, _to_bytes(contents))


def _to_bytes(contents: Contents) -> bytes:
    arrays, blocks, places = dict[str, np.ndarray](), [], contents.places.copy()
    for number, members in enumerate(contents.members()):
        problem, size, stacked = contents.blocks[number]
        _check_reopens(problem)
        rows, places[members, 1] = np.unique(places[members, 1], return_inverse=True)
        used = stacked if len(rows) == len(stacked) else stacked.take(rows)
        for name, array in vars(used).items():
            if array.dtype.hasobject:
                raise InputError(f"the array {name} holds Python objects, which cannot be saved")
            arrays[f"{number}.{name}"] = array
        blocks.append({"options": vars(problem), "size": size, "arrays": list(vars(stacked))})
    header = {"format_version": FORMAT_VERSION, "problem": problem.name, "blocks": blocks}
    details = (one if isinstance(one, bytes) else one.to_json() for one in contents.details)
    arrays[HEADER] = np.frombuffer(json.dumps(header, default=np.generic.item).encode(), np.uint8)
    arrays["details"] = np.frombuffer(b"\n".join(details), np.uint8)
    # What could not be read again is not written.
    check_limits(len(places), places.nbytes + sum(array.nbytes for array in arrays.values()))
    file = io.BytesIO()
    np.savez(file, places=places, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def _check_reopens(problem: Problem) -> None:
    """A file names its problem, so a subclass under its parent's name would lose its rules."""
    entry = CATALOG.get(problem.name)
    if entry is not None and entry.problem.__qualname__ != type(problem).__qualname__:
        raise InputError(
            f"{type(problem).__name__} instances would be read back as {entry.problem.__name__}; "
            "give the class a name of its own, and register it"
        )


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Contents:
    try:
        header = json.loads(arrays[HEADER].tobytes())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError("it was written by a newer co-gym; upgrade to open it")
        if header["problem"] not in CATALOG:
            raise InputError(
                f"it holds {header['problem']} instances; install or register that problem first"
            )
        blocks = [
            Block(
                make_problem(header["problem"], block["options"]),
                int(block["size"]),
                Arrays(**{name: arrays[f"{number}.{name}"] for name in block["arrays"]}),
            )
            for number, block in enumerate(header["blocks"])
        ]
        details = list[Details | bytes](arrays["details"].tobytes().split(b"\n"))
        numbers, rows = arrays["places"].T
        counts = np.array([min(map(len, vars(block.arrays).values())) for block in blocks])
        if len(details) != len(rows) or (rows >= counts[numbers]).any():
            raise ValueError("its parts differ in length")
        if rows.min() < 0 or set(np.unique(numbers)) != set(range(len(blocks))):
            raise ValueError("its places do not match its blocks")
        check_limits(len(rows), 0)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the dataset is damaged: {error} is missing") from None
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"the dataset is damaged: {error}") from None
    return Contents(blocks, arrays["places"], details)


def read_arrays(path: PathLike) -> dict[str, np.ndarray]:
    """The arrays of any `.npz`. Their sizes are checked before any is allocated."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            check_limits(0, sum(member.file_size for member in members))
            return {one.filename.removesuffix(".npy"): _array(archive, one) for one in members}
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:100] or "it ends early"
        raise InputError(f"this is not a whole NumPy .npz file: {cause}") from None


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    npy = np.lib.format
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise InputError(f"{member.filename} holds pickled objects, which co-gym never opens")
        if file.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError(f"{member.filename} is not as long as its header says")
    with archive.open(member) as file:  # read from end to end, so that its checksum is tested
        return npy.read_array(file, allow_pickle=False)
