"""What a reader assumed about a file or left unused, and how the user gets to hear of it."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import InputWarning

_PRINTING = ContextVar("printing notes", default=False)


class Suspicion(str):
    """A note that the file may not mean what it was read as. Any other note is a plain `str`."""


@contextmanager
def printing_notes() -> Iterator[None]:
    """For the command, which prints every note. Python callers are only warned of suspicions."""
    token = _PRINTING.set(True)
    try:
        yield
    finally:
        _PRINTING.reset(token)


def announce(notes_by_file: Iterable[tuple[object, Sequence[str]]]) -> None:
    """Tell the user each note once, however many files share it. Call this from a public
    function, so that a warning points at that function's caller."""
    files_by_note: dict[str, list[object]] = {}
    for file, notes in notes_by_file:
        for note in notes:
            files_by_note.setdefault(note, []).append(file)
    for note, (first, *others) in files_by_note.items():
        more = f" and {len(others):,} more" if others else ""
        message, suspect = f"{first}{more}: {note}", isinstance(note, Suspicion)
        if _PRINTING.get():
            print(f"co-gym: {'warning' if suspect else 'note'}: {message}", file=sys.stderr)
        elif suspect:
            warnings.warn(message, InputWarning, stacklevel=3)
