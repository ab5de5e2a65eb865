"""The window: it plays, pauses and steps through a comparison, and takes a person's moves."""

from collections.abc import Iterator

import numpy as np

from ..rendering.canvas import Canvas, pygame
from ..rendering.frame import WIDTH
from ..rendering.palette import FAINT, INK, MUTED, PAPER, tint
from .comparison import Comparison
from .panel import HEIGHT, draw_panel, move_name, spots
from .track import Track

FOOTER = 50
FRAMES_A_SECOND, TARGET_SECONDS = 60, 12
SLOWEST, FASTEST = 0.25, 4096.0
"""Steps a second."""
SMOOTH_SIZE = 300
"""A larger instance is drawn without smoothing while it plays, to keep the frame rate."""
CLICK_REACH = 24
KEYS = (
    "Space play or pause|← → step|↑ ↓ speed|Home End|C first costly move|N next instance|Esc quit"
)
HUMAN_KEYS = "Click a legal move|Enter stop|← undo|N next instance|Esc quit"


class Player:
    playing: bool
    position: float
    speed: float

    def __init__(self, comparisons: Iterator[Comparison]) -> None:
        self.comparisons, self.open = comparisons, True
        self._begin(next(comparisons))
        pygame.display.init()
        pygame.display.set_caption("co-gym")
        pygame.key.set_repeat(300, 40)
        room = 0.85 * np.array(pygame.display.get_desktop_sizes()[0]) - [0, FOOTER]
        columns, zoom = _arrangement(len(self.comparison.tracks), *room)
        rows, zoom = -(-len(self.comparison.tracks) // columns), min(zoom, 1)
        size = max(760, int(columns * WIDTH * zoom)), int(rows * HEIGHT * zoom) + FOOTER
        pygame.display.set_mode(size, pygame.RESIZABLE)

    def run(self) -> None:
        clock = pygame.time.Clock()
        try:
            while self.open:
                self.draw()
                # The first tick, and one after a slow solve, must not skip the opening.
                self.advance(min(clock.tick(FRAMES_A_SECOND) / 1000, 0.25))
                for event in pygame.event.get():
                    self.handle(event)
        finally:
            pygame.display.quit()

    @property
    def step(self) -> int:
        return int(self.position)

    @property
    def human(self) -> Track | None:
        """The person's track, for as long as it is their turn."""
        track = self.comparison.human
        return None if track is None or track.verdict else track

    def advance(self, seconds: float) -> None:
        if self.playing:
            self.position = min(self.position + seconds * self.speed, self.comparison.steps)
            self.playing = self.position < self.comparison.steps

    def handle(self, event: pygame.event.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key in (pygame.K_ESCAPE, pygame.K_q):
            self.open = False
        elif key == pygame.K_n:
            self._next_instance()
        elif self.human is not None:
            self._human_event(self.human, event, key)
        elif key is not None:
            self._key(key)

    def draw(self) -> None:
        screen = pygame.display.get_surface()
        assert screen is not None
        (width, height), comparison = screen.get_size(), self.comparison
        tracks = comparison.tracks if self.human is None else [self.human]  # nothing is given away
        room = max(width, 50), max(height - FOOTER, 50)
        columns, self.zoom = _arrangement(len(tracks), *room)
        extent = np.array([WIDTH, HEIGHT]) * self.zoom
        self.origin = (room - extent * [columns, -(-len(tracks) // columns)]) / 2
        smooth = comparison.instance.size <= SMOOTH_SIZE or not self.playing
        screen.fill(PAPER)
        for index, track in enumerate(tracks):
            is_reference = track is comparison.reference
            step = len(track.actions) if is_reference else min(self.step, len(track.actions))
            key = step, self.zoom, smooth or is_reference
            if self.drawn.get(track, (None,))[0] != key:
                canvas = draw_panel(track, *key)
                self.drawn[track] = key, canvas, canvas.image()
            place = self.origin + extent * [index % columns, index // columns]
            screen.blit(self.drawn[track][2], place.tolist())
        screen.blit(self._footer(width), (0, height - FOOTER))
        pygame.display.flip()

    def _begin(self, comparison: Comparison) -> None:
        self.comparison, self.position, self.message = comparison, 0.0, ""
        self.playing = comparison.human is None
        steps = max(len(track.actions) for track in comparison.tracks)
        self.speed = 2.0 ** round(np.log2(max(2, steps / TARGET_SECONDS)))
        self.drawn: dict[Track, tuple[tuple[int, float, bool], Canvas, pygame.Surface]] = {}
        self.footer: tuple[object, pygame.Surface] | None = None

    def _next_instance(self) -> None:
        self.message = "Solving the next instance…"
        self.draw()
        if (following := next(self.comparisons, None)) is None:
            self.message = "That was the last instance."
        else:
            self._begin(following)
        pygame.event.clear(pygame.KEYDOWN)  # a held key would otherwise skip many
        self.draw()

    def _key(self, key: int) -> None:
        last, self.message = self.comparison.steps, ""
        costly = [
            one.first_costly for one in self.comparison.played if one.first_costly is not None
        ]
        jumps = {
            pygame.K_LEFT: self.step - 1,
            pygame.K_RIGHT: self.step + 1,
            pygame.K_HOME: 0,
            pygame.K_END: last,
            pygame.K_c: min(costly, default=self.step),
        }
        if key in jumps:
            self.position, self.playing = float(np.clip(jumps[key], 0, last)), False
        elif key in (pygame.K_UP, pygame.K_DOWN):
            faster = self.speed * (2 if key == pygame.K_UP else 0.5)
            self.speed = float(np.clip(faster, SLOWEST, FASTEST))
        elif key == pygame.K_SPACE:
            self.playing = not self.playing
            self.position %= last

    def _human_event(self, track: Track, event: pygame.event.Event, key: int | None) -> None:
        scene = track.scene_at(len(track.actions))
        if key in (pygame.K_LEFT, pygame.K_BACKSPACE) and track.actions:
            track.actions.pop()
            self.message = ""
            if track.instance.problem.hides_outcomes:
                track.title = "you, with undo"
                self.message = "You have seen what came next, which no policy can."
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            if track.instance.problem.has_stop and scene.legal[-1]:
                track.actions.append(len(scene.legal) - 1)
            else:
                self.message = "You cannot stop here."
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(track, (np.array(event.pos) - self.origin) / self.zoom)
        else:
            return
        self.position = len(track.actions)
        if track.scene_at(len(track.actions)).done:
            self.comparison.judge(track)
            self.position, self.message = self.comparison.steps, ""
            print(
                *(f"{one.title}: {one.verdict}" for one in self.comparison.tracks),
                sep="\n",
                flush=True,
            )
        self.drawn.clear()
        self.draw()  # the next event may be a click, which needs the moves' new places

    def _click(self, track: Track, point: np.ndarray) -> None:
        scene, canvas = track.scene_at(len(track.actions)), self.drawn[track][1]
        distances = np.nan_to_num(np.linalg.norm(spots(canvas, scene) - point, axis=1), nan=np.inf)
        action = int((distances + 3 * ~scene.legal).argmin())  # where two coincide, the legal one
        if distances[action] > CLICK_REACH:
            self.message = "There is no move there."
        elif not scene.legal[action]:
            self.message = f"{move_name(canvas, scene, action)} is not a legal move."
        else:
            track.actions.append(action)
            self.message = ""

    def _footer(self, width: int) -> pygame.Surface:
        state = f"{'Playing' if self.playing else 'Paused'}, {self.speed:g} steps a second"
        keys = (KEYS if self.human is None else HUMAN_KEYS).replace("|", "   ·   ")
        lines = self.message or ("Your move" if self.human else state), keys
        if self.footer is None or self.footer[0] != (lines, width):
            canvas = Canvas(width, FOOTER, (0, 0, width, FOOTER))
            canvas.box((0, 0, width, FOOTER), tint(FAINT, 0.5))
            canvas.text(lines[0], (width / 2, 14), 13, INK, bold=True, room=width)
            canvas.text(keys, (width / 2, 35), min(12, max(5, width / 64)), MUTED, room=width)
            self.footer = (lines, width), canvas.image()
        return self.footer[1]


def _arrangement(count: int, width: float, height: float) -> tuple[int, float]:
    """The number of columns that lets the panels be largest, and their zoom."""
    zooms = {
        columns: min(width / (columns * WIDTH), height / (-(-count // columns) * HEIGHT))
        for columns in range(1, count + 1)
    }
    return max(zooms.items(), key=lambda pair: pair[1])
