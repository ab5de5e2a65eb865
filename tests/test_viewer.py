import io
import sys
from dataclasses import dataclass
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import co_gym
from co_gym.catalog import CATALOG, make_problem
from co_gym.problems.routing.tsp import TSP
from co_gym.rendering import palette
from co_gym.rendering.canvas import Canvas, pygame
from co_gym.rendering.frame import draw_scene
from co_gym.rendering.scene import Scene
from co_gym.solvers.base import Request
from co_gym.solving import find_solver
from co_gym.viewer import comparison as comparing
from co_gym.viewer.comparison import Comparison
from co_gym.viewer.panel import draw_panel, spots
from co_gym.viewer.player import Player

RECTANGLE = co_gym.make_instance("tsp", coordinates=[(0, 0), (4, 0), (4, 3), (0, 3)])


def crossing(observation):
    """The tour 0, 2, 3, 1."""
    return next(city for city in (0, 2, 3, 1) if observation["action_mask"][city])


def compare(instance, *solvers, human=False):
    return Comparison(instance, [find_solver(instance, one) for one in solvers], Request(), human)


def press(player, *keys):
    for key in keys:
        player.handle(pygame.event.Event(pygame.KEYDOWN, key=key))
    player.draw()


def click(player, action):
    track = player.human
    spot = spots(player.drawn[track][1], track.scene_at(len(track.actions)))[action]
    place = player.origin + spot * player.zoom
    player.handle(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=place.round()))


@pytest.fixture(autouse=True)
def brief_references(monkeypatch):
    monkeypatch.setattr(comparing, "REFERENCE_SECONDS", 0.3)
    yield
    pygame.display.quit()


def test_a_comparison_finds_the_first_costly_move_and_the_optimum():
    comparison = compare(RECTANGLE, crossing, "nearest-neighbour")
    crossed, nearest, best = comparison.tracks
    assert crossed.regrets == [0, 2, 2, 0]
    assert (crossed.first_costly, crossed.better[1].tolist()) == (1, [1, 3])
    assert crossed.verdict == "Length 18: 28.57% worse than the optimum"
    assert (nearest.first_costly, nearest.verdict) == (None, "Length 14: proved optimal")
    assert best.title == "optimum"
    assert [track.title for track in compare(RECTANGLE, "exact").tracks] == ["exact"]


def test_an_unproved_reference_and_a_missing_oracle_are_said_to_be_so():
    (instance,) = make_problem("sdvrp", {}).test_instances(0, 1, 12)
    played, best = compare(instance, "random").tracks
    assert (best.title, played.regrets) == ("best found", ())
    assert "worse than the best found" in played.verdict
    assert "up to size 8" in played.note


def test_a_plug_in_is_measured_against_the_oracles_best_play():
    from graph_colouring import GraphColouring

    co_gym.register(GraphColouring)  # with no heuristic
    for instance in GraphColouring().test_instances(0, 4, 7):
        comparison = compare(instance, "random")
        shortfall = co_gym.solve(instance, "random").objective - comparison.best.objective
        assert sum(comparison.played[0].regrets) == shortfall
        assert comparison.reference.title == "optimum"


@pytest.mark.parametrize(("insertion", "title"), [(False, "optimum"), (True, "best found")])
def test_the_oracle_proves_a_variants_optimum_only_if_its_env_reaches_all(insertion, title):
    @dataclass(frozen=True)
    class Variant(TSP):
        name = "variant"

    co_gym.register(Variant)
    (instance,) = Variant(insertion=insertion).test_instances(0, 1, 7)
    comparison = compare(instance, "random")
    assert comparison.reference.title == title
    shortfall = co_gym.solve(instance, "random").objective - comparison.best.objective
    assert shortfall > 0
    assert sum(comparison.played[0].regrets) == pytest.approx(shortfall)


def test_the_oracle_proves_nothing_where_the_env_leaves_solutions_out():
    (instance,) = make_problem("sdvrp", {}).test_instances(0, 1, 5)
    played, best = compare(instance, "random").tracks
    assert len(played.regrets)
    assert best.title == "best found"


def test_the_best_of_two_agents_is_titled_so(tsp_run):
    assert compare(RECTANGLE, f"{tsp_run},{tsp_run}").played[0].title.startswith("best of 2: ")


def test_a_tour_that_insertion_cannot_build_is_drawn_without_regrets():
    (instance,) = make_problem("tsp", {"insertion": True}).test_instances(0, 1, 40)
    assert not co_gym.solve(instance, "nearest-neighbour").actions
    played, best = compare(instance, "nearest-neighbour").tracks
    assert (len(played.actions), len(best.actions)) == (40, 40)
    assert "cannot build" in played.note


def test_an_agents_chances_are_those_of_its_legal_moves(tsp_run):
    (instance,) = make_problem("tsp", {}).test_instances(0, 1, 8)
    track = compare(instance, tsp_run).played[0]
    assert [one.chances.argmax() for one in track.preferences] == track.actions
    for step, (chances, values) in enumerate(track.preferences):
        assert values is None
        assert chances[track.scene_at(step).legal].sum() == pytest.approx(1)


def test_keys_play_pause_step_and_move_on():
    (other,) = make_problem("tsp", {}).test_instances(0, 1, 6)
    player = Player(iter([compare(RECTANGLE, crossing), compare(other, "random")]))
    player.advance(1.0)
    assert (player.step, player.playing) == (2, True)
    press(player, pygame.K_SPACE)
    player.advance(1.0)
    assert player.step == 2
    for keys, step in [
        ([pygame.K_LEFT], 1),
        ([pygame.K_LEFT, pygame.K_LEFT], 0),
        ([pygame.K_END, pygame.K_RIGHT], 4),
        ([pygame.K_c], 1),
        ([pygame.K_HOME, pygame.K_RIGHT, pygame.K_RIGHT], 2),
    ]:
        press(player, *keys)
        assert player.step == step
    press(player, pygame.K_END, pygame.K_UP, pygame.K_SPACE)
    player.advance(0.8)
    assert player.step == 3
    press(player, pygame.K_n)
    assert (player.comparison.instance, player.step) == (other, 0)
    press(player, pygame.K_n)
    assert "last instance" in player.message
    press(player, pygame.K_ESCAPE)
    assert not player.open


def test_a_person_clicks_a_tour_in_a_resized_window_and_is_scored(capsys):
    player = Player(iter([compare(RECTANGLE, "nearest-neighbour", human=True)]))
    pygame.display.set_mode((900, 500))
    player.draw()
    assert list(player.drawn) == [player.human]
    for city in (0, 1, 1):
        click(player, city)
    assert (player.human.actions, player.message) == ([0, 1], "1 is not a legal move.")
    press(player, pygame.K_RETURN, pygame.K_LEFT)
    for city in (2, 3, 1):
        click(player, city)
    assert player.comparison.human.regrets == [0, 2, 2, 0]
    assert capsys.readouterr().out.splitlines() == [
        "you: Length 18: 28.57% worse than the optimum",
        "nearest-neighbour: Length 14: proved optimal",
        "optimum: Length 14: proved optimal",
    ]


def test_a_person_who_undoes_after_seeing_what_came_is_marked():
    day = co_gym.make_instance("online-matching", weights=[[1]], rates=[2], arrivals=[(0, 0)] * 2)
    player = Player(iter([compare(day, "greedy", human=True)]))
    player.draw()
    click(player, 0)
    assert (player.human.title, player.human.actions) == ("you", [0])
    press(player, pygame.K_LEFT)
    assert (player.human.title, player.human.actions) == ("you, with undo", [])


@pytest.mark.parametrize("name", CATALOG)
def test_every_problem_can_be_played_by_clicks_and_no_label_covers_another(name, monkeypatch):
    (instance,) = make_problem(name, {}).test_instances(0, 1, 4 if name == "delaunay" else 6)
    check_clicks_and_labels(instance, monkeypatch)


def day(**data):
    """Its places are the corners of a 4 by 3 rectangle, and its middle."""
    places = np.array([(0, 0), (4, 0), (4, 3), (0, 3), (2, 1.5)])
    usual = {
        "coordinates": places, "labels": ["Depot", "Bakery", "Cafe", "Deli", "Yard"],
        "demands": [0, 3, 4, 0, 0], "pickups": [0, 0, 0, 5, 0], "capacity": 8, "vehicles": 4,
        "windows": [(480, 1020), (540, 570), (600, 630), (0, np.inf), (0, np.inf)],
        "service": [0, 10, 10, 10, 0], "speed": 30, "clock": True, "max_duration": 240,
    }  # fmt: skip
    if data.pop("bare_matrix", False):
        data |= {"coordinates": None, "costs": np.linalg.norm(places[:, None] - places, axis=2)}
    return co_gym.make_instance("vrp", **usual | data)


@pytest.mark.parametrize(
    "data",
    [
        {"open": True, "max_length": 50},
        {"end": "Yard", "bare_matrix": True},
        {"end": "Yard", "metric": "great-circle", "speed": 6000, "windows": None},
    ],
)
def test_each_kind_of_day_can_be_played_by_clicks(data, monkeypatch):
    check_clicks_and_labels(day(**data), monkeypatch)


def drawn(instance, actions, method, monkeypatch):
    """The canvas, and the arguments of each call of one of its methods."""
    scene, calls, real = Scene(instance), [], getattr(Canvas, method)
    for action in actions:
        scene.play(action)
    with monkeypatch.context() as patch:
        patch.setattr(Canvas, method, lambda *a, **k: calls.append(a[1:]) or real(*a, **k))
        return draw_scene(scene, CATALOG[instance.problem.name].view), calls


def test_a_day_shows_its_clock_its_load_and_the_vans_left(monkeypatch):
    _, calls = drawn(day(), [1, 2], "text", monkeypatch)
    assert {
        "van 1: load 7 of 8  ·  vans left: 3",
        "time 10:10, in a day from 08:00 to 17:00  ·  shift 48 of 240",
        "pickup",
        "window",
    } <= {text for text, *_ in calls}


@pytest.mark.parametrize(
    ("data", "ends"), [({}, [0]), ({"open": True}, []), ({"end": "Yard"}, [4])]
)
def test_a_finished_route_is_drawn_to_where_it_ends(data, ends, monkeypatch):
    canvas, calls = drawn(day(**data), [1, 0], "line", monkeypatch)
    (places,) = canvas.spots
    onward = [b for a, b, *_ in calls if np.array_equal(a, places[1])]
    assert np.array_equal(onward, [places[end] for end in ends])


def check_clicks_and_labels(instance, monkeypatch):
    comparison = compare(instance, "random", human=True)
    player, (human, played, *_) = Player(iter([comparison])), comparison.tracks
    player.draw()
    stop = len(played.scene_at(0).legal) - 1 if instance.problem.has_stop else None
    for action in played.actions:
        press(player, pygame.K_RETURN) if action == stop else click(player, action)
    assert (human.actions, human.verdict) == (played.actions, played.verdict)

    labels, write = [], Canvas.text

    def recording(canvas, text, at, size=13, colour=palette.INK, anchor="center", *rest, **more):
        width = write(canvas, text, at, size, colour, anchor, *rest, **more)
        box = pygame.FRect(0, 0, width, size)
        setattr(box, anchor, tuple(at))
        labels.append((text, box))
        return width

    monkeypatch.setattr(Canvas, "text", recording)
    for step in {played.first_costly or 0, len(played.actions)}:
        labels.clear()
        draw_panel(played, step)
        assert not [
            (a, b) for (a, one), (b, other) in combinations(labels, 2) if one.colliderect(other)
        ]


@pytest.mark.parametrize(
    "sight",
    [  # Machado, Oliveira and Fernandes (2009): protanopia, deuteranopia and tritanopia
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_colours_stay_apart_for_colour_blind_viewers(sight):
    linear = (np.array([*palette.SERIES, palette.PAPER, palette.INK]) / 255) ** 2.2
    seen = 255 * np.clip(linear @ np.transpose(sight), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 30


def test_pictures_put_solvers_beside_the_optimum_and_show_in_a_notebook(tmp_path, monkeypatch):
    picture = co_gym.watch(RECTANGLE, [crossing, "random"], out=tmp_path / "a.gif")
    assert picture.data == (tmp_path / "a.gif").read_bytes()
    with Image.open(io.BytesIO(picture.data)) as image:
        assert (image.n_frames, image.width) == (5, 3 * 560)
    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    assert "data:image/gif;base64,R0lG" in co_gym.watch(RECTANGLE, crossing)._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((RECTANGLE, "human"), {"out": "a.gif"}, "plays in a window"),
        ((RECTANGLE, "exact"), {}, "no display"),
        (([], "exact"), {"out": "a.gif"}, "no instance"),
        ((RECTANGLE, "exact"), {"out": "a.gif", "decoder": "beam"}, "decode"),
    ],
)
def test_mistakes_are_named(arguments, settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(co_gym.InputError, match=message):
        co_gym.watch(*arguments, **settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("solver", ["exact", "heuristic"])
def test_an_infeasible_instance_is_called_so(solver):
    costs = np.ones((4, 4))
    costs[0, 2:] = costs[2:, 0] = np.inf  # the first city has only one road
    with pytest.raises(co_gym.InputError, match="is proved infeasible, so there is no solution"):
        compare(co_gym.make_instance("tsp", costs=costs), solver)
