"""Show how training is going: a progress bar, lines for logs, and TensorBoard."""

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..config import Config
from ..policies.recipe import TAUGHT
from ..settings import STORED_SOLUTIONS


class Monitor:
    def __init__(self, folder: Path, show: bool, tensorboard: bool, first_step: int) -> None:
        self.console = Console(stderr=True, quiet=not show, markup=False, highlight=False)
        columns = "training", BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self.bar = Progress(
            *columns, console=self.console, disable=not self.console.is_terminal,
            refresh_per_second=2,
        )  # fmt: skip
        self.task = self.bar.add_task("", total=1.0)
        self.board = None
        if tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self.board = SummaryWriter(str(folder / "tensorboard"), purge_step=first_step + 1)

    def __enter__(self) -> "Monitor":
        if not self.bar.disable:
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bar.disable:
            self.bar.stop()
        if self.board is not None:
            self.board.close()

    def describe(self, config: Config) -> None:
        if config.split is None or config.data is None:
            return
        held_out, teacher = len(config.split.held_out.places), config.settings.teacher
        mixtures = len(config.split.validation.places) - held_out
        mixed = f", and {mixtures:,} mixtures of those" if mixtures else ""
        if config.data.count == 1:
            self.console.print("There is one instance, so validation is on what is trained on.")
        else:
            self.console.print(
                f"Training on {len(config.split.training):,} instances, and validating on "
                f"{held_out:,} that are held out{mixed}."
            )
        if config.settings.algorithm in TAUGHT:
            labels = "the dataset's solutions" if teacher == STORED_SOLUTIONS else f"{teacher}'s"
            self.console.print(f"The labels are {labels}.")

    def conclude(self, rows: list[dict[str, Any]]) -> None:
        for row in [row for row in rows if row.get("best")][-1:]:
            self.console.print(
                f"The best weights are kept, of step {row['step']:,}: {_result(row)}"
            )

    def advance(self, share_used: float) -> None:
        self.bar.update(self.task, completed=share_used)

    def report(self, row: dict[str, Any]) -> None:
        line = f"{row['seconds']:.0f} s, step {row['step']:,}: {_result(row)}"
        self.bar.update(self.task, description=line)
        if self.bar.disable:
            self.console.print(line)
        for name, value in row.items():
            if self.board is not None and isinstance(value, float):
                self.board.add_scalar(name, value, row["step"])


def _result(row: dict[str, Any]) -> str:
    gap, objective = row["validation_gap_percent"], row["validation_objective"]
    if gap is None:
        return "nothing feasible" if objective is None else f"greedy objective {objective:.6g}"
    result = f"greedy gap {gap:.2f}% to {row['validation_reference']}"
    seen = row.get("training_gap_percent")
    return result if seen is None else f"{result} ({seen:.2f}% on training instances)"
