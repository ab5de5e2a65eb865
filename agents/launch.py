"""What torchrun tells the processes that it starts."""

import os


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def leads() -> bool:
    """Whether this process has the run folder."""
    return not under_torchrun() or os.environ["RANK"] == "0"


def speaks() -> bool:
    """Whether this process reports what all the ranks know. One on each machine does.

    The others must leave with status 0, or torchrun would end this one before it had spoken.
    """
    return not under_torchrun() or os.environ["LOCAL_RANK"] == "0"
