"""Compare solvers on the same instances, against labelled references."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike as AnyPath
from typing import Any, Literal

from .errors import InputError, look_up
from .evaluation import cases
from .evaluation.contest import Contest
from .evaluation.entrants import Solvers, decoder_requests, entrants_of
from .evaluation.record import Record
from .evaluation.tables import printed
from .problem import Instance
from .solvers.base import Request
from .support.notes import announce
from .support.output import PathLike, check_suffix, suffix_of, write_whole
from .workers.choice import open_workers

FORMAT_OF_SUFFIX = {".html": "html", ".htm": "html", ".csv": "csv"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` measured. Print it for the tables.

    Args:
        results: One record for each size and solver.
        instances: One record for each instance and solver, and for each run of a group of seeds.
        settings: How the evaluation was run.
        overall: One record for each solver, in the order given, over all sizes. A solver that was
            run with several decoders has a record for each, here and in the other lists.
    """

    results: list[dict[str, Any]]
    instances: list[dict[str, Any]]
    settings: dict[str, Any]
    overall: list[dict[str, Any]]
    _record: Record = field(compare=False)

    def to_json(self) -> str:
        """The records and the settings, as the text of one JSON object."""
        return self._record.json()

    def save(self, path: PathLike, format: Literal["json", "csv", "html"] | None = None) -> None:
        """Write the evaluation to a file.

        Args:
            path: The file's name.
            format: `html` for the report, `csv` for the records under `instances`, or `json` for
                all records. By default the name's suffix decides, and an unknown one gets JSON.
        """
        if format is None:
            check_suffix(path, [".csv", ".json", ".html", ".htm"])
        writers = {"json": lambda: self.to_json() + "\n", "csv": self._record.csv}
        chosen = format or FORMAT_OF_SUFFIX.get(suffix_of(path), "json")
        write_whole(path, look_up("format", chosen, writers | {"html": self._html})())

    def __repr__(self) -> str:
        return printed(self._record)

    def _html(self) -> str:
        from .report.page import report_page  # late, since it loads Matplotlib and pygame

        return report_page(self._record)


def evaluate(
    solvers: Solvers = ("heuristic", "random"),
    *,
    problem: str | None = None,
    size: int | Sequence[int] | None = None,
    instances: int | Sequence[Instance] = 100,
    seed: int = 1234,
    options: Mapping[str, Any] | None = None,
    files: PathLike | Sequence[PathLike] = (),
    matrix: PathLike | None = None,
    known: PathLike | None = None,
    decode: str | Sequence[str] | None = None,
    samples: int | None = None,
    temperature: float | None = None,
    learning_rate: float | None = None,
    polish: bool = False,
    seconds: float | None = None,
    reference_seconds: float = 10.0,
    keep_solutions: bool = False,
    workers: int | str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Run solvers on the same instances, and measure their gaps to reference values.

    An instance's reference comes from the table `known`, or else from its dataset, or else from
    the exact solver.

    Args:
        solvers: A solver as `solve` takes it, a list of them, or a dict from names to solvers. In
            a dict, a list of runs stands for the seeds of one experiment. They make one row, with
            a 95% interval over the seeds.
        problem: A name from `co-gym list`. Files need it only where they do not say it.
        size: The size of the generated instances, or a list of sizes.
        instances: How many instances to generate at each size; or a `Dataset`, or a list of
            instances, to use instead.
        seed: Picks the generated instances, and seeds the solvers that draw random numbers.
        options: The problem's own options, such as `capacity`.
        files: What `Dataset.read` takes: a folder, a file of one or many instances, or a list.
        matrix: A file of road times or distances, by name, for `files` that are tables of stops.
        known: A table of the files' published values, with the columns `file` and `value`.
        decode: The agents' decoder, or a list of decoders to give each agent a row for each.
        samples: How many episodes a decoder tries. Of several decoders, all but `greedy` get it.
        temperature: Divides the logits of the decoder `sample`.
        learning_rate: Of the decoder `active-search`.
        polish: Whether to improve each solution by local search.
        seconds: Each solver's time limit for one instance.
        reference_seconds: The time limit for computing one reference.
        keep_solutions: Whether each record under `instances` holds its `solution`, in the
            instance's own ids.
        workers: A number of processes, or `"ray"`, to run the references and the problem's own
            solvers.
        progress: Whether to show progress bars on a terminal.
    """
    request = Request(seconds, seed, None, samples, polish, temperature, learning_rate)
    requests = decoder_requests(request, decode)
    Request(reference_seconds)
    options = dict(options or {})
    files = [files] if isinstance(files, str | AnyPath) else list(files)
    if known is not None and not files:
        raise InputError("known values apply to files; name some")
    if matrix is not None and not files:
        raise InputError("a road matrix applies to files; name some")
    if size is not None and (files or isinstance(instances, Sequence)):
        raise InputError("size applies to generated instances, not to files or your own")
    generated, notes = None, cases.Notes()
    if isinstance(instances, Sequence):
        if files or options:
            raise InputError("your own instances go with neither files nor options")
        chosen = cases.given(instances, problem)
    elif files:
        chosen = cases.read(files, known, problem, options, notes, matrix)
    else:
        chosen = cases.first_of_each_size(problem, options, size, instances, seed)
        generated = instances

    entrants = entrants_of(solvers, [case.instance for case in chosen], requests)
    announce(notes)
    if generated:  # only now that all will be accepted
        chosen = cases.test_sets(chosen, generated, seed)

    first, decoders = chosen[0].instance, [one.decode for one in requests]
    settings = {
        "version": version("combopt-gym"),
        "problem": first.problem.name,
        "options": vars(first.problem),
        "sizes": list(dict.fromkeys(case.instance.size for case in chosen)),
        "instances": generated or len(chosen),
        "files": [str(file) for file in files],
        "matrix": None if matrix is None else str(matrix),
        "known": None if known is None else str(known),
        **vars(request),
        "decode": decoders if len(decoders) > 1 else decoders[0],
        "reference_seconds": reference_seconds,
        "workers": workers,
        "keep_solutions": keep_solutions,
    }
    record = Record(settings, first.problem.maximize, generated=bool(generated))
    with open_workers(workers) as pool:
        Contest(entrants, record, pool, progress).run(chosen)
    return Evaluation(record.results, record.instances, settings, record.overall, record)
