"""Fit a search into its time limit, by the speed that it has shown so far."""

from collections.abc import Iterator

from co_gym.solvers import clock

GROWTH = 8
GRACE_SECONDS = 0.5
"""An episode in hand may run this far past the limit before it is finished in a hurry."""


class Pace:
    """The work is counted in rollouts. Without a limit, nothing here depends on the clock."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds, self.began, self.work = seconds, clock.now(), 0

    @property
    def spent(self) -> bool:
        return self.seconds is not None and clock.now() - self.began >= self.seconds

    @property
    def overdue(self) -> bool:
        return self.seconds is not None and clock.now() - self.began >= self.seconds + GRACE_SECONDS

    def affordable(self, wanted: int, times: int = 1) -> int:
        """How much of `wanted` there is time to do, `times` over. Always at least 1."""
        if self.seconds is None:
            return wanted
        used = max(clock.now() - self.began, 1e-9)
        return int(max(1, min(wanted, self.work / used * (self.seconds - used) / times)))

    def rounds(self, total: int, most: int) -> Iterator[int]:
        """Sizes of up to `most` that add up to `total`, or to what there is time for.

        A round cannot be cut short, so under a limit they start at 1 and grow.
        """
        while total and not (self.work and self.spent):
            size = min(total, most)
            if self.seconds is not None:
                size = self.affordable(min(size, GROWTH * self.work))
            yield size
            self.work += size
            total -= size
