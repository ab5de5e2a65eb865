"""Fill a dataclass from keywords, or from the text of `--option KEY=VALUE`."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from ..errors import InputError, unknown

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def configure(defaults: T, options: Mapping[str, Any], kind: str) -> T:
    """A copy of the dataclass `defaults` with `options` checked against its annotations."""
    if not options:
        return defaults
    instance: Any = defaults
    names = [one.name for one in dataclasses.fields(instance) if one.metadata.get("option", True)]
    hints = get_type_hints(type(instance))
    for name in options:
        if name not in names:
            raise unknown(kind, name, names or ["(there are none)"])
    values = {name: _convert(name, value, hints[name]) for name, value in options.items()}
    return dataclasses.replace(instance, **values)


def check_storable(defaults: Any) -> None:
    """Refuse a dataclass whose fields would not come back whole from JSON or the command line."""
    hints = get_type_hints(type(defaults))
    for name, value in vars(defaults).items():
        try:
            kept = _convert(name, json.loads(json.dumps(value)), hints[name]) == value
        except (KeyError, TypeError, ValueError):
            kept = False
        if not kept:
            raise InputError(
                f"the option {name} of {type(defaults).__name__} must be a bool, int, float, str "
                "or Literal, with a default of that type"
            )


def _convert(name: str, value: Any, hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        if value is None:
            return None
        members = [member for member in get_args(hint) if member is not NoneType]
        (hint,) = [str if isinstance(value, str) else int] if members == [int, str] else members
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise unknown(name, value, get_args(hint))
        return value
    try:
        if hint is bool:
            return _TRUTH[str(value).lower()]
        if hint is int and isinstance(value, str | Integral):
            return int(value)
        if hint is float and isinstance(value, str | Real) and math.isfinite(float(value)):
            return float(value)
        if hint is str and isinstance(value, str | os.PathLike):
            return os.fspath(value)
    except (KeyError, ValueError):
        pass
    wanted = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}
    raise InputError(f"{name} must be {wanted[hint]}, not {value!r}")
