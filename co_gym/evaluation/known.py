"""Published values, from a table with the columns `file` and `value`."""

import filecmp
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..formats.base import Source
from ..formats.table import Table
from ..support.output import PathLike
from .references import Reference


@dataclass(frozen=True)
class Known:
    path: PurePosixPath
    reference: Reference
    problem: str | None
    rounding: str | None
    """`file` where the table has that column and the row leaves it blank."""


class KnownValues:
    """The optional columns are `status`, and `problem` and `rounding` to read each file by."""

    def __init__(self, path: PathLike) -> None:
        self.source = Source(path)
        table = Table(self.source, lambda names: {"file", "value"} <= set(names), "file and value")
        self.rows = []
        for line, row in table:
            value = table.number(row["value"], line, "the value")
            proved = row.get("status", "").lower() == "optimal"
            self.rows.append(
                Known(
                    PurePosixPath(row["file"].replace("\\", "/")),
                    Reference(value, "optimal" if proved else "best-known"),
                    row.get("problem", "").lower() or None,
                    (row["rounding"].lower() or "file") if "rounding" in row else None,
                )
            )

    def find(self, file: PathLike, problem: str | None) -> Known:
        """The row whose path ends most like the file's."""
        parts = [part.lower() for part in Path(file).resolve().parts]

        def shared_ending(row: Known) -> int:
            pairs = zip(reversed(row.path.parts), reversed(parts), strict=False)
            return [*(a.lower() == b for a, b in pairs), False].index(False)

        rows = [row for row in self.rows if problem is None or row.problem in (None, problem)]
        longest = max(map(shared_ending, rows), default=0)
        if longest == 0:
            raise self.source.error(f"no row gives a value for {Path(file).name}")
        matches = {row for row in rows if shared_ending(row) == longest}
        if len(matches) > 1:
            raise self.source.error(f"several rows give a value for {Path(file).name}")
        (row,) = matches
        own = self.source.path.parent / row.path
        if own.is_file() and Path(file).is_file() and not filecmp.cmp(own, file, shallow=False):
            raise self.source.error(f"the row for {row.path} is for another file than {file}")
        return row
