"""LKH's licence keeps it out of the `dev` extra, so the tests run with it or without."""

from co_gym.support.extras import missing_extra


def installed_solvers(entry):
    absent = "lkh" if missing_extra("elkai") else None
    return {name: solver for name, solver in entry.solvers.items() if name != absent}
