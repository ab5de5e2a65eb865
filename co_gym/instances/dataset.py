"""A collection of instances of one problem, to train on, to test on, or to keep."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, overload

import numpy as np

from ..catalog import make_problem
from ..errors import InputError, InvalidSolution, whole_number
from ..problem import Instance, Solution, as_lists
from ..solvers.base import Request
from ..solving import SolverLike, solve_all
from ..support.notes import announce
from ..support.options import configure
from ..support.output import PathLike
from ..support.progress import collect
from ..support.streams import stream
from ..workers.choice import open_workers
from . import dataset_file
from .answers import with_results
from .blocks import MAX_INSTANCES, Contents, Details, check_limits
from .dataset_reading import Reading
from .sizes import Size, check_batch_size, size_range


class Dataset(Sequence[Instance]):
    """Instances of one problem, of any sizes, with their reference values and solutions if known.

    It behaves as a list that cannot be changed. An index gives an `Instance`; a slice or a list of
    indices gives a smaller dataset; and `+` joins two.

    Args:
        instances: A list of instances, or anything else that yields them.
        references: For each instance, the best objective known, or None.
        solutions: For each instance, a solution in its own ids, or None. Each one is checked, and
            its objective is the reference unless `references` gives one.
    """

    def __init__(
        self,
        instances: Iterable[Instance],
        references: Sequence[float | None] | None = None,
        solutions: Sequence[Solution | None] | None = None,
    ) -> None:
        if isinstance(instances, Dataset):
            contents = instances._contents.take(np.arange(len(instances)))
        elif isinstance(instances, Iterable):
            contents = Contents.of(instances)
        else:
            raise InputError(f"a dataset takes a list of instances, not {instances!r}")
        self._contents: Contents = contents
        self._check_one_problem()
        for kind, given in (("references", references), ("solutions", solutions)):
            if given is not None and len(given) != len(self):
                raise InputError(f"there are {len(self):,} instances, but {len(given):,} {kind}")
        if references is not None or solutions is not None:
            for index in range(len(self)):
                known = (None if one is None else one[index] for one in (references, solutions))
                contents.details[index] = self._with_answer(index, *known)

    @classmethod
    def _of(cls, contents: Contents) -> Dataset:
        dataset = cls.__new__(cls)
        dataset._contents = contents
        dataset._check_one_problem()
        return dataset

    @classmethod
    def read(
        cls, paths: PathLike | Sequence[PathLike], problem: str | None = None, *,
        matrix: PathLike | None = None, **options: Any,
    ) -> Dataset:  # fmt: skip
        """Read a folder of instance files, a list of files, or one file of many instances.

        A folder is read in the natural order of its names. A solution file beside its instance,
        such as `X.sol` or `X.opt.tour`, gives that instance's solution and reference.

        Args:
            paths: A folder or a file, or a list of them.
            problem: The problem's name, where the files do not say it.
            matrix: A file of road times or distances, by name, for all the tables of stops.
            **options: The problem's own options, such as `capacity`.
        """
        reading = Reading(paths, problem, options, matrix)
        contents = reading.joined()
        announce(reading.notes)
        return cls._of(contents)

    @classmethod
    def generate(
        cls, problem: str, size: Size | None = None, count: int = 100, seed: int = 0, **options: Any
    ) -> Dataset:
        """Draw random instances. At one size they are the test set that `evaluate` has for `seed`.

        Args:
            problem: A name from `co-gym list`.
            size: One size, or a pair `(lowest, highest)` to draw each instance's size from.
            count: The number of instances. Fewer are a prefix of more.
            seed: Picks the instances.
            **options: The problem's own options, such as `distribution`.
        """
        rules = make_problem(problem, options)
        low, high = size_range(rules, size)
        whole_number("count", count, 1, MAX_INSTANCES)
        check_batch_size(rules, 1, high, observed=False)
        largest = rules.draw(stream(seed, "test"), 1, high)
        check_limits(count, count * sum(array.nbytes for array in vars(largest).values()))
        if low == high:
            return cls(rules.test_instances(seed, count, high))
        rng = stream(seed, "test")
        sizes = (int(rng.integers(low, high + 1)) for _ in range(count))
        return cls(rules.unstack(rules.generate(rng, 1, one), one)[0] for one in sizes)

    def save(self, path: PathLike) -> None:
        """Write everything to one file, which `Dataset.read` opens again.

        Args:
            path: A file name that ends in `.npz`.
        """
        dataset_file.save(self._contents, path)

    def solved(
        self,
        solver: SolverLike | None = None,
        *,
        workers: int | str | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> Dataset:
        """A copy that holds a solver's solutions, with their objectives as the references.

        A reference is marked `optimal` only where the solver proved it. A reference or a solution
        that the dataset already has stays, unless the solver's is better or proved.

        Args:
            solver: Any solver that `co_gym.solve` takes, such as `"exact"`.
            workers: A number of processes to run a classical solver in, or `"ray"`.
            progress: Whether to show a progress bar on a terminal.
            **settings: Those of `co_gym.solve`, such as `seconds`, the limit for each instance.
        """
        request = configure(Request(), settings, "setting")
        with open_workers(workers) as opened:
            found = solve_all(self, solver, request, opened)
            results = collect(found, len(self), "solving", progress)
        return self._of(with_results(self._contents, results))

    def split(self, *shares: float, seed: int = 0) -> tuple[Dataset, ...]:
        """Divide the instances at random: `training, test = data.split(0.8)`.

        Args:
            *shares: Each part's share of the instances. What is left over makes one more part.
            seed: Picks the division. Within a part, the instances keep their order.
        """
        if not all(isinstance(one, Real) and one > 0 for one in shares) or not (
            0 < sum(shares) <= 1 + 1e-9
        ):
            raise InputError(f"the shares must be above 0 and add up to at most 1, not {shares}")
        ends = [round(end * len(self)) for end in np.cumsum(shares) if end < 1 - 1e-9]
        parts = np.split(stream(seed, "validation").permutation(len(self)), ends)
        if not all(map(len, parts)):
            raise InputError(f"{len(self):,} instances are too few to split into those shares")
        return tuple(self[np.sort(part)] for part in parts)

    @property
    def problem(self) -> str | None:
        """The problem's name; None if the dataset is empty."""
        return self._contents.blocks[0].problem.name if self else None

    @property
    def sizes(self) -> list[int]:
        """Each instance's size."""
        return self._contents.sizes.tolist()

    @property
    def references(self) -> list[float | None]:
        """Each instance's best known objective, or None."""
        return [self._contents.details_at(index).reference for index in range(len(self))]

    @property
    def statuses(self) -> list[str | None]:
        """How far each reference can be trusted: `optimal` if co-gym proved it, `best-found` if a
        solver found it without a proof, `best-known` if it came from you or a file, or None."""
        details = map(self._contents.details_at, range(len(self)))
        return [None if one.reference is None else one.status for one in details]

    @property
    def solutions(self) -> list[Solution | None]:
        """Each instance's known solution, in its own ids, or None."""
        known = (self._contents.details_at(index).solution for index in range(len(self)))
        return [
            None if solution is None else instance.problem.to_labels(instance, solution)
            for instance, solution in zip(self, known, strict=True)
        ]

    def __len__(self) -> int:
        return len(self._contents.places)

    @overload
    def __getitem__(self, index: int) -> Instance: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Dataset: ...
    def __getitem__(self, index: Any) -> Instance | Dataset:
        if isinstance(index, slice) or np.ndim(index):
            chosen = index if isinstance(index, slice | np.ndarray) else list(index)
            return self._of(self._contents.take(np.arange(len(self))[chosen]))
        return self._contents.instance(operator.index(index))

    def __iter__(self) -> Iterator[Instance]:
        return map(self._contents.instance, range(len(self)))

    def __add__(self, other: Iterable[Instance]) -> Dataset:
        return self._of(Contents.joined([self._contents, Dataset(other)._contents]))

    def __deepcopy__(self, memo: object) -> Dataset:
        """Gymnasium copies an env's keywords, and a dataset never changes."""
        return self

    def __repr__(self) -> str:
        return f"<Dataset of {self}>"

    def __str__(self) -> str:
        if not self:
            return "no instances"
        sizes = " to ".join(map(str, sorted({min(self.sizes), max(self.sizes)})))
        return f"{len(self):,} {self.problem} instance{'s' * (len(self) > 1)}, size {sizes}"

    def _check_one_problem(self) -> None:
        contents = self._contents
        for number, block in enumerate(contents.blocks):
            if block.problem.name != self.problem:
                first, other = (contents.members()[at][0] for at in (0, number))
                raise InputError(
                    f"a dataset holds one problem, but {contents.name_at(first)} is "
                    f"{self.problem} and {contents.name_at(other)} is {block.problem.name}"
                )

    def _with_answer(self, index: int, value: float | None, solution: Solution | None) -> Details:
        instance, details = self[index], self._contents.details_at(index)
        if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
            name = self._contents.name_at(index)
            raise InputError(f"the reference of {name} must be a finite number, not {value!r}")
        if solution is not None:
            try:
                indices = instance.problem.from_labels(instance, solution)
                objective = instance.problem.check(instance, indices)
            except InvalidSolution as error:
                name = self._contents.name_at(index)
                raise InvalidSolution(f"the solution of {name} is not valid: {error}") from None
            details = details._replace(solution=as_lists(indices))
            value = objective if value is None else value
        if value is None:
            return details
        return details._replace(reference=float(value), status="best-known")
