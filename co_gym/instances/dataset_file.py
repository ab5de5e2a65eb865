"""A dataset as one `.npz`, with no pickle in it. `docs/datasets.md` describes the format."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from ..arrays import Arrays
from ..catalog import make_problem
from ..errors import InputError
from ..support.output import PathLike
from .blocks import Block, Contents, Details, check_limits

FORMAT_VERSION = 1
HEADER = "co_gym_dataset"


def to_bytes(contents: Contents) -> bytes:
    arrays, blocks, places = dict[str, np.ndarray](), [], contents.places.copy()
    for number, members in enumerate(contents.members()):
        problem, size, stacked = contents.blocks[number]
        rows, places[members, 1] = np.unique(places[members, 1], return_inverse=True)
        used = stacked if len(rows) == len(stacked) else stacked.take(rows)
        for name, array in vars(used).items():
            if array.dtype.hasobject:
                raise InputError(f"the array {name} holds Python objects, which cannot be saved")
            arrays[f"{number}.{name}"] = array
        blocks.append({"options": vars(problem), "size": size, "arrays": list(vars(stacked))})
    header = {"format_version": FORMAT_VERSION, "problem": problem.name, "blocks": blocks}
    details = (one if isinstance(one, bytes) else one.to_json() for one in contents.details)
    arrays[HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    arrays["details"] = np.frombuffer(b"\n".join(details), np.uint8)
    file = io.BytesIO()
    np.savez(file, places=places, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Contents:
    try:
        header = json.loads(arrays[HEADER].tobytes())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError("it was written by a newer co-gym; upgrade to open it")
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
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"the dataset is damaged: {error!r}") from None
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
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise InputError(f"this is not a whole NumPy .npz file: {error}") from None


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    npy = np.lib.format
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise InputError(f"{member.filename} holds pickled objects, which co-gym never opens")
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError(f"{member.filename} is shorter than its header says")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
