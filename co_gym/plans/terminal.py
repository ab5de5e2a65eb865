"""A plan's totals as a few lines of text."""

from .base import Plan

MOST_ROUTES, SHOWN_OF_MANY = 15, 10


def totals_text(plan: Plan) -> str:
    """Empty for one route that has only a bare length, which would say nothing new."""
    count, columns = len(plan.parts), [one for one in plan.totals if not one.is_empty]
    if count == 1 and [one.name for one in columns[2:]] == ["distance"] and not columns[2].unit:
        return ""
    shown = count if count <= MOST_ROUTES else SHOWN_OF_MANY
    rows = [*range(shown), *[count] * (count > 1)]
    cells = [[column.name, *map(column.text, rows)] for column in columns]
    aligned = ([cell.rjust(max(map(len, column))) for cell in column] for column in cells)
    lines = ["  " + "  ".join(row) for row in zip(*aligned, strict=True)]
    if shown < count:
        lines.insert(-1, f"  ... and {count - shown:,} more routes, which --plan lists in full")
    return "\n".join(lines)
