"""Write files whole or not at all."""

import gzip
import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]

_OTHER_FORMATS = re.compile(
    r"\.(xls[xmb]?|ods|numbers|docx?|odt|rtf|pptx?|pdf|x?html?|xml|ya?ml|toml|png|jpe?g|gif|svg"
    r"|webp|bmp|tiff?|mp4|gpx|km[lz]|geojson|shp|gpkg|gml|graphml|ics|parquet|feather|arrow|np[yz]"
    r"|pkl|pickle|mat|h5|hdf5|sqlite3?|db|zip|tar|tgz|bz2|xz|zst|7z|rar)"
)


def suffix_of(path: PathLike) -> str:
    """In lower case, and the one before any `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def check_suffix(path: PathLike, written: Sequence[str]) -> None:
    """Refuse a name that promises a well-known format, unless it is one of those `written`."""
    suffix = suffix_of(path)
    if suffix not in written and _OTHER_FORMATS.fullmatch(suffix):
        choices = " or ".join(written)
        raise InputError(f"{path}: this cannot be written as {suffix}; name the file {choices}")


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or that is one of the inputs."""
    target = Path(path)
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    _refuse_read_only(path)
    if not _is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written: {folder} is not a folder open to writing")
    taken = [Path(other).resolve() for other in inputs]
    in_a_run = target.suffix in (".safetensors", ".csv") or target.name == "config.json"
    if target.resolve() in taken or (in_a_run and target.exists() and folder in taken):
        raise InputError(f"{path} is already in use as another file of this command")


def write_whole(path: PathLike, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data)
    _refuse_read_only(path)
    try:
        if _is_stream(path):
            with open(path, "ab") as stream:
                stream.write(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:  # it names the partial file, or for a full disk no file at all
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _is_stream(path: PathLike) -> bool:
    """Such as a pipe or a device, which cannot be replaced."""
    named_so = os.fspath(path).startswith(("/dev/std", "/dev/fd/"))
    return named_so or (Path(path).exists() and not Path(path).is_file())


def _refuse_read_only(path: PathLike) -> None:
    """Replacing a file needs only its folder's permission, and root needs none."""
    if Path(path).is_file() and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only; allow writing to it, or name another file")


def _replace(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if target.exists():  # before the data is there for others to read
                _copy_access(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """As far as the user and the file system allow."""
    status = old.stat()
    for owner, group in [(-1, status.st_gid), (status.st_uid, -1)] if hasattr(os, "chown") else []:
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))
