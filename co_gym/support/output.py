"""Write files whole or not at all."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]


def suffix_of(path: PathLike) -> str:
    """In lower case, and the one before any `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or that is one of the inputs."""
    target = Path(path)
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written: {folder} is not a folder open to writing")
    taken = [Path(other).resolve() for other in inputs]
    in_a_run = target.suffix in (".safetensors", ".csv") or target.name == "config.json"
    if target.resolve() in taken or (in_a_run and target.exists() and folder in taken):
        raise InputError(f"{path} is already in use as another file of this command")


def write_whole(path: PathLike, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data)
    is_stream = os.fspath(path).startswith(("/dev/std", "/dev/fd/"))
    if is_stream or (Path(path).exists() and not Path(path).is_file()):  # it cannot be replaced
        with open(path, "ab") as stream:
            stream.write(data)
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
