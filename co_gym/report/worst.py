"""The report's worst solutions, each drawn beside the best that is known for its instance."""

from collections.abc import Iterator
from contextlib import suppress

from ..catalog import entry_of
from ..errors import InputError
from ..evaluation.record import Record, Standing, Worst, gap_text, number_text, solver_title
from ..evaluation.statistics import matches, same_value
from ..rendering.frame import draw_scene
from ..result import Result, checked
from ..rollouts import replaying_actions
from ..solvers.base import Answer
from ..solving import solve
from ..support.markup import Markup, figure, note
from ..viewer.pictures import png
from ..viewer.track import Track

MOST_DRAWN, MOST_A_SOLVER = 24, 6
SEARCH_SECONDS = 0.5
"""To find a solution to draw, where only the reference's value is known."""


def worst_solutions(record: Record) -> Iterator[Markup]:
    found = sum(len(standing.worst) for standing in record.standings)
    if not found:
        yield note("Every solver matched the reference on every instance.")
    solvers = sum(bool(standing.worst) for standing in record.standings)
    each = max(1, min(MOST_A_SOLVER, MOST_DRAWN // max(solvers, 1)))
    drawn = [
        (standing, worst)
        for standing in record.standings
        for worst in sorted(standing.worst, key=lambda one: -one.score.shortfall)[:each]
    ][:MOST_DRAWN]
    if len(drawn) < found:
        yield note(f"Of each solver's worst at each size, these are {len(drawn)} of {found}.")
    beside: dict[int, tuple[str, Result]] = {}
    for standing, worst in drawn:
        key = id(worst.result.instance)
        if key not in beside:
            beside[key] = _best_known(worst)
        yield _pair(standing, worst, *beside[key])


def _best_known(worst: Worst) -> tuple[str, Result]:
    """A solution that has the reference's value, or else the best that can be found."""
    instance, reference, candidates = worst.result.instance, worst.reference, list(worst.rivals)
    assert reference.value is not None
    if reference.solution is not None:
        answer = Answer(reference.solution, actions=replaying_actions(instance, reference.solution))
        own = checked(instance, "the dataset", answer, 0)
        if own.objective is not None and same_value(own.objective, reference.value):
            return "reference solution", own
        candidates.append(own)
    if not any(matches(one, reference.value) for one in candidates):
        with suppress(InputError):  # no solver of the problem's own takes the instance
            candidates.append(solve(instance, seconds=SEARCH_SECONDS))
    sign = 1 if instance.problem.maximize else -1
    best = max(candidates, key=lambda one: (one.feasible, sign * (one.objective or 0)))
    return "best solution found", best


def _pair(standing: Standing, worst: Worst, kind: str, best: Result) -> Markup:
    result, score, instance = worst.result, worst.score, worst.result.instance
    outcome = "no feasible solution"
    if result.feasible:
        outcome = f"{number_text(result.objective)}, a gap of {gap_text(score.gap_percent, None)}"
    if len(standing.overall["runs"]) > 1:
        outcome += f", by {result.solver}"
    caption = (
        f"{standing.title}, size {instance.size}, instance {instance.name or worst.place}: "
        f"{outcome}. Reference: {number_text(score.reference)} ({score.reference_status})."
    )
    tracks = [Track.of(standing.title, result)]
    if best.feasible and (track := Track.of(kind, best)).actions:
        tracks.append(track)
        caption += f" On the right is the {kind}"
        if kind != "reference solution":
            finder = solver_title(best.solver, best.decode, best.best_of)
            caption += f", {number_text(best.objective)} by {finder}"
            caption += "; of the reference, only the value is known"
        caption += "."
    elif best.feasible:
        caption += f" The environment cannot build the {kind}, so it is not drawn."
    view = entry_of(instance.problem.name).view
    panels = [
        draw_scene(one.scene_at(len(one.actions)), view, one.title).pixels() for one in tracks
    ]
    return figure("png", png(panels).data, caption, caption, size="" if tracks[1:] else "small")
