"""Show how training is going: a progress bar, lines for logs, and TensorBoard."""

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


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

    def advance(self, share_used: float) -> None:
        self.bar.update(self.task, completed=share_used)

    def report(self, row: dict[str, Any]) -> None:
        gap, reference = row["validation_gap_percent"], row["validation_reference"]
        result = "nothing feasible" if gap is None else f"greedy gap {gap:.2f}% to {reference}"
        line = f"{row['seconds']:.0f} s, step {row['step']:,}: {result}"
        self.bar.update(self.task, description=line)
        if self.bar.disable:
            self.console.print(line)
        for name, value in row.items():
            if self.board is not None and isinstance(value, float):
                self.board.add_scalar(name, value, row["step"])
