"""Routes on a map, with arrows, the vans' numbers, and as many names as fit."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..problem import Instance
from ..rendering.palette import FAINT, INK, SERIES
from ..rendering.places import dot_radius, has_map, map_places
from ..support.markup import Markup
from .svg import LINE_HEIGHT, WIDTH, css, figure, shape, shortened, text, text_width

OVERVIEW_HEIGHT, LOWEST, MARGIN = 480, 120, 26
MOST_NAMES = 80
"""Beyond this a route's picture names a sample, and one of several routes names only their ends."""
MOST_OTHERS = 200
"""Of the other vans' stops, to show faintly behind one van's."""
ARROW, BADGE = 9.0, 9.0
SKETCH = "There are no coordinates, so this is a sketch from the matrix, and north may be anywhere."


def colour_of(route: int) -> str:
    return css(SERIES[route % len(SERIES)])


class RouteMap:
    """Each of the `paths` lists a route's places from its start to its end, as rows of `names`."""

    def __init__(
        self, instance: Instance, paths: Sequence[Sequence[int]], names: Sequence[Hashable],
        ends: Sequence[int],
    ) -> None:  # fmt: skip
        self.instance, self.paths, self.names = instance, paths, names
        self.ends = ends
        """The depot, and the place where routes finish if that is another."""

    @cached_property
    def places(self) -> np.ndarray:
        return map_places(self.instance)

    def overview(self) -> Markup:
        if len(self.paths) == 1:
            return self._route(0, OVERVIEW_HEIGHT, self.places)
        points, height = _fitted(self.places, self.places, OVERVIEW_HEIGHT)
        radius, labels = _radius(len(points)), _Labels(points, height)
        shapes = []
        for at, path in enumerate(self.paths):  # legs at the depot are pale, or they hide the rest
            outer = [path[:2], *[path[-2:]] * (path[-1] in self.ends)]
            pale = 0.55 if len(self.paths) <= len(SERIES) else 0.25
            lines = (one for leg in outer for one in _path(points[leg], colour_of(at), radius))
            shapes.append(shape("g", *lines, opacity=f"{pale}"))
        for at, path in enumerate(self.paths):
            stops = points[[one for one in path if one not in self.ends]]
            shapes += [*_path(stops, colour_of(at), radius), _dots(stops, colour_of(at), radius)]
        shapes += self._ends(points, labels)
        for at, path in enumerate(self.paths):
            shapes += labels.badge(at + 1, points[path], colour_of(at))
        for place in range(len(points)) if len(points) <= MOST_NAMES else ():
            if place not in self.ends:
                shapes += labels.beside(points[place], shortened(self.names[place]))
        return figure(height, "A map of the routes", shapes, self._caption)

    def detail(self, at: int, height: float) -> Markup:
        return self._route(at, height, self.places[self.paths[at]])

    def _route(self, at: int, height: float, frame: np.ndarray) -> Markup:
        """One route, with its stops' numbers, in a picture that holds the points of `frame`."""
        path, colour = self.paths[at], colour_of(at)
        points, height = _fitted(self.places, frame, height)
        stops = [(number, one) for number, one in enumerate(path) if one not in self.ends]
        radius, labels = _radius(len(path)), _Labels(points[path], height)
        others = np.delete(points, path, axis=0)
        shapes = [_dots(others, css(FAINT), 2.5)] if 0 < len(others) <= MOST_OTHERS else []
        shapes += _path(points[path], colour, radius)
        shapes.append(_dots(points[[one for _, one in stops]], colour, radius))
        shapes += self._ends(points, labels)
        for number, place in stops[:: len(stops) // (MOST_NAMES + 1) + 1]:
            name = f"{number}. {shortened(self.names[place])}"
            shapes += labels.beside(points[place], name) or labels.beside(
                points[place], f"{number}."
            )
        return figure(height, "A map of the route", shapes, self._caption)

    def _ends(self, points: np.ndarray, labels: "_Labels") -> Iterator[Markup]:
        for place, fill in zip(self.ends, (css(INK), "#fff"), strict=False):
            x, y = points[place]
            box = {"x": x - 6, "y": y - 6, "width": 12, "height": 12, "stroke_width": 2}
            yield shape("rect", fill=fill, stroke=css(INK), **box)
            name = shortened(self.names[place])
            yield from labels.beside(points[place], name, always=True, font_weight="bold")

    @property
    def _caption(self) -> str:
        marks = "■ start" + ", □ end" * (len(self.ends) > 1)
        sketch = "" if has_map(self.instance) else f" {SKETCH}"
        return f"{marks}. Lines join the stops in order; they are not the roads.{sketch}"


class _Labels:
    """Finds each label a spot that covers no place and no earlier label."""

    def __init__(self, points: np.ndarray, height: float) -> None:
        self.size = np.array([WIDTH, height])
        self.centres = points if len(points) <= 2 * MOST_NAMES else points[:0]
        self.halves = np.full(self.centres.shape, 4.0)

    def beside(
        self, point: np.ndarray, words: str, always: bool = False, **looks: str
    ) -> list[Markup]:
        half = np.array([text_width(words) + 2, LINE_HEIGHT]) / 2
        sides = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
        gaps = np.where(sides.all(axis=1, keepdims=True), 4.5, 8)
        spot = self._claim(point + sides * (half + gaps), half, always)
        return [] if spot is None else [text(words, spot[0], spot[1], class_="label", **looks)]

    def badge(self, number: int, path: np.ndarray, colour: str) -> list[Markup]:
        """A van's number, on a leg of its route that is far from the start."""
        spots = np.concatenate(
            [path[:-1] + share * np.diff(path, axis=0) for share in (0.25, 0.75)]
        )
        spots = spots[np.argsort(-np.linalg.norm(spots - path[0], axis=1))[:MOST_NAMES]]
        if (spot := self._claim(spots, np.full(2, BADGE), len(self.centres) < MOST_NAMES)) is None:
            return []
        x, y = spot
        ring = shape("circle", cx=x, cy=y, r=BADGE, fill="#fff", stroke=colour, stroke_width=2)
        return [ring, text(str(number), x, y, font_weight="bold", font_size=11 - 3 * (number > 99))]

    def _claim(self, spots: np.ndarray, half: np.ndarray, always: bool) -> np.ndarray | None:
        """The first of `spots` (k, 2) that is free; or if none is and one is needed, the first."""
        spots = np.clip(spots, half, self.size - half)
        apart = np.abs(spots[:, None] - self.centres) >= self.halves + half
        free = apart.any(axis=2).all(axis=1)
        if not (free.any() or always):
            return None
        spot = spots[free.argmax()]
        self.centres, self.halves = np.vstack([self.centres, spot]), np.vstack([self.halves, half])
        return spot


def _fitted(places: np.ndarray, frame: np.ndarray, height: float) -> tuple[np.ndarray, float]:
    """The places in pixels, scaled alike on both axes so that those of `frame` fill the picture;
    and the height that this takes."""
    low, high = frame.min(axis=0), frame.max(axis=0)
    room = np.array([WIDTH - 4 * MARGIN, height - 2 * MARGIN])
    extent = ((high - low) / room).max() or 1.0
    height = max(LOWEST, (high - low)[1] / extent + 2 * MARGIN)
    return (places - (low + high) / 2) / extent * [1, -1] + [WIDTH / 2, height / 2], height


def _radius(count: int) -> float:
    return min(4.0, dot_radius(count))


def _path(points: np.ndarray, colour: str, radius: float) -> list[Markup]:
    """A line through the points, with an arrow halfway along each leg that has room for one."""
    legs, size = np.diff(points, axis=0), ARROW * max(0.65, radius / 4)
    lengths = np.linalg.norm(legs, axis=1, keepdims=True)
    roomy = lengths[:, 0] > 2 * size + radius
    middles, along = (points[:-1] + legs / 2)[roomy], legs[roomy] / lengths[roomy] * size / 2
    side = along[:, ::-1] * [-0.8, 0.8]
    heads = np.stack([middles + along, middles - along + side, middles - along - side], axis=1)
    width = max(0.7, 0.45 * radius)
    return [
        shape("polyline", points=_listed(points), fill="none", stroke=colour, stroke_width=width),
        shape(
            "path", d="".join(f"M{_listed(one)}z" for one in heads), fill=colour, class_="arrows"
        ),
    ]


def _dots(points: np.ndarray, colour: str, radius: float) -> Markup:
    """Lines of no length with round ends, which take far less text than circles."""
    dots = "".join(f"M{x:.1f},{y:.1f}h0" for x, y in points.tolist())
    return shape("path", d=dots, stroke=colour, stroke_width=2 * radius, stroke_linecap="round")


def _listed(points: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
