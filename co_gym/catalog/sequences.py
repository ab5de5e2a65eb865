from .entry import Entry

ENTRIES: list[Entry] = []
