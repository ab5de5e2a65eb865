"""Read a model with HiGHS, once its text has been checked.

HiGHS names no lines, takes a mistyped number for 0 and skips what it does not know. So the MPS and
LP readers check each line first, and hand over a clean copy whose variables are v0, v1 and so on.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..problem import Instance, Problem
from ..problems.logic.program_data import LARGEST, SMALLEST
from .base import FileError, Source


def not_modelled(source: Source, what: str, line: int) -> FileError:
    return source.error(f"{what} are not something that co-gym models", line)


def coefficient(source: Source, token: str, line: int, in_objective: bool) -> float:
    value = source.number(token, line, "a coefficient")
    if abs(value) >= LARGEST or (0 < abs(value) <= SMALLEST and not in_objective):
        limits = f"{SMALLEST:g} to {LARGEST:g}"
        raise source.error(f"the coefficient {token[:40]} is outside {limits} in size", line)
    return value


def read_model(
    source: Source, problem: Problem, suffix: str, text: str, first_lines: Mapping[str, int],
    binary: Collection[str] = (),
) -> Instance:  # fmt: skip
    """`first_lines` has the file's variables in the order of their numbers. Those in `binary` stay
    within 0 and 1, whatever their bounds say."""
    import highspy
    from scipy.sparse import csc_array

    if not first_lines:
        raise source.error("the model has no variables")
    highs, errors = highspy.Highs(), []
    highs.setOptionValue("log_to_console", False)
    highs.cbLogging.subscribe(lambda event: errors.append(event.message))
    with TemporaryDirectory() as folder:
        path = Path(folder, "model").with_suffix(suffix)
        path.write_text(text)
        status = highs.readModel(str(path))
    model = highs.getLp()
    if status == highspy.HighsStatus.kError or model.num_col_ != len(first_lines):
        cause = next((one for one in errors if one.startswith("ERROR")), "ERROR: bad syntax")
        cause = " ".join(cause.partition("-->")[0].split()[1:])  # the rest points into the copy
        raise source.error(f"HiGHS cannot read the model: {cause}")

    own_names = list(first_lines)
    names = [own_names[int(name[1:])] for name in model.col_names_]
    lower, upper = np.array(model.col_lower_), np.array(model.col_upper_)
    whole = [kind == highspy.HighsVarType.kInteger for kind in model.integrality_]
    # Modelling tools write a constant as a continuous variable with equal bounds.
    fixed = (lower == upper) & (lower == lower.round())
    if real := [names[index] for index in np.flatnonzero(~(fixed | np.array(whole or False)))]:
        others = f" and {len(real) - 1:,} more are" if real[1:] else " is"
        message = f"the variable {real[0]!r}{others} continuous; co-gym models only integers"
        raise source.error(message, first_lines[real[0]])
    clipped = [name in binary for name in names]
    entries, shape = model.a_matrix_, (model.num_row_, model.num_col_)
    return problem.build(
        costs=model.col_cost_,
        matrix=csc_array((entries.value_, entries.index_, entries.start_), shape, np.float64),
        row_lower=model.row_lower_,
        row_upper=model.row_upper_,
        lower=np.where(clipped, np.maximum(lower, 0), lower),
        upper=np.where(clipped, np.minimum(upper, 1), upper),
        maximize=model.sense_ == highspy.ObjSense.kMaximize,
        offset=model.offset_,
        labels=names,
    )
