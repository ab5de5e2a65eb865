"""The oracle for shops, whose number of states depends on the operations more than on the jobs."""

from functools import partial

from ...errors import InputError
from ...problem import Instance
from .base import Valuation, Values
from .state_graph import StateGraph


def up_to_operations(most: int) -> Valuation:
    return Valuation(partial(_values, most), most)


def _values(most: int, instance: Instance) -> Values:
    if (count := int(instance.data.job_starts[-1])) > most:
        name = instance.problem.name
        raise InputError(f"the oracle takes {name} up to {most} operations, not {count:,}")
    return StateGraph(instance, ("following", "ready", "free"))
