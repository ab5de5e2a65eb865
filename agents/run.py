"""A run folder. `docs/training.md` describes the format.

The checkpoint is one file, replaced in one rename, so a kill at any moment leaves a whole one.
"""

from __future__ import annotations

import csv
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock, Timeout

from co_gym.catalog import CATALOG
from co_gym.errors import InputError
from co_gym.support.output import PathLike, write_whole

from .config import FORMAT_VERSION, Config
from .registry import BUILT_IN, agent_names, name_of

CONFIG, CHECKPOINT, METRICS = "config.json", "checkpoint.safetensors", "metrics.csv"
POLICY = "policy."
"""The prefix of the agent's weights in a checkpoint."""


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    rng_state: Any = None
    metrics: list[dict[str, Any]] = field(default_factory=list)


class Run:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    def damaged(self, cause: str) -> InputError:
        return InputError(f"the run {self.folder} is damaged: {cause}")

    def create(self, config: Config) -> None:
        """Make the folder and its config appear together, or not at all."""
        self.check_free()
        if self.folder.is_dir():
            self.write_config(config)
            return
        staged = Run(self.folder.with_name(f".{self.folder.name}.{os.getpid()}.partial"))
        staged.write_config(config)
        staged.folder.rename(self.folder)

    @property
    def is_free(self) -> bool:
        """Whether there is nothing here, or only what a kill left of the first config."""
        if not self.folder.is_dir():
            return not self.folder.exists()
        return all(path.match(f".{CONFIG}.*.partial") for path in self.folder.iterdir())

    def check_free(self) -> None:
        if not self.is_free:
            hint = "add --resume, or choose" if (self.folder / CONFIG).exists() else "choose"
            raise InputError(f"{self.folder} already exists; {hint} another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.folder / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"another process is training in {self.folder}") from None
        try:
            for leftover in self.folder.glob(".*.partial"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def write_config(self, config: Config) -> None:
        write_whole(self.folder / CONFIG, config.to_json())

    def read_config(self, network: type | None = None) -> Config:
        """`network` is the user's own class, if the caller was given one."""
        config = self._stored_config()
        if network is None:
            return config
        stored = config.settings.agent
        if stored in BUILT_IN or stored not in (name_of(network), network.__name__):
            raise InputError(f"{self.folder} holds the agent {stored}, not {name_of(network)}")
        return replace(config, network=network)

    def buildable_config(self, network: type | None = None) -> Config:
        """The same, for a caller that will build the network."""
        config = self.read_config(network)
        if network is None and (name := config.settings.agent) not in agent_names():
            raise InputError(
                f"{self.folder} holds the network {name}, which is not registered; pass its class "
                f"as agent=, or call co_gym_agents.register first"
            )
        return config

    def _stored_config(self) -> Config:
        if not (self.folder / CONFIG).is_file():
            missing = f"it has no {CONFIG}" if self.folder.exists() else "it does not exist"
            raise InputError(f"{self.folder} is not a run folder: {missing}")
        try:
            stored = json.loads((self.folder / CONFIG).read_bytes())
            known = stored["format_version"] <= FORMAT_VERSION
            if known and stored["problem"] in CATALOG:
                return Config.from_stored(stored)
        except KeyError as error:
            raise self.damaged(f"{CONFIG} has no {error}") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise self.damaged(f"{CONFIG}: {error}") from None
        if known:
            raise InputError(
                f"the run {self.folder} is of the problem {stored['problem']!r}, which is not "
                "registered; install or import the package that defines it"
            )
        raise InputError(f"the run {self.folder} was written by a newer co-gym; upgrade to open it")

    @property
    def started(self) -> bool:
        return (self.folder / CHECKPOINT).exists() or (self.folder / METRICS).exists()

    def write_checkpoint(self, arrays: dict[str, np.ndarray], progress: Progress) -> None:
        text = json.dumps(asdict(progress))
        metadata = {"progress": text, "crc32": _checksum(arrays, text)}
        write_whole(self.folder / CHECKPOINT, safetensors.numpy.save(arrays, metadata))
        self.write_metrics(progress)

    def write_metrics(self, progress: Progress) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, progress.metrics[-1], lineterminator="\n")
        writer.writeheader()
        writer.writerows(progress.metrics)
        write_whole(self.folder / METRICS, table.getvalue())

    def read_weights(self) -> dict[str, np.ndarray]:
        return under(POLICY, self.read_checkpoint()[0])

    def check_loaded(self, mismatch: str | None) -> None:
        if mismatch is not None:
            raise self.damaged(
                f"{CHECKPOINT} does not hold the network that {CONFIG} describes: {mismatch}"
            )

    def read_checkpoint(self) -> tuple[dict[str, np.ndarray], Progress]:
        if not (self.folder / CHECKPOINT).is_file():
            raise self.damaged(f"it has no {CHECKPOINT}")
        try:
            with safetensors.safe_open(self.folder / CHECKPOINT, "np") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                text, checksum = file.metadata()["progress"], file.metadata()["crc32"]
        except (safetensors.SafetensorError, KeyError, TypeError):
            raise self.damaged(f"{CHECKPOINT} is cut short or is not a checkpoint") from None
        if _checksum(arrays, text) != checksum:
            raise self.damaged(f"{CHECKPOINT} fails its checksum")
        return arrays, Progress(**json.loads(text))


def under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names begin with `prefix`, named without it."""
    return {name[len(prefix) :]: one for name, one in arrays.items() if name.startswith(prefix)}


def _checksum(arrays: dict[str, np.ndarray], text: str) -> str:
    checksum = zlib.crc32(text.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(name.encode() + arrays[name].tobytes(), checksum)
    return f"{checksum:08x}"
