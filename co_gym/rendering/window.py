"""A window that shows frames."""

import numpy as np

from .canvas import pygame


class Window:
    def __init__(self) -> None:
        pygame.display.init()
        pygame.display.set_caption("co-gym")
        self.clock = pygame.time.Clock()
        self.closed = False

    @property
    def visible(self) -> bool:
        """Without a display, SDL falls back on drivers that show nothing."""
        return pygame.display.get_driver() not in ("dummy", "offscreen")

    def show(self, frame: np.ndarray, fps: float) -> None:
        """Show a frame, unless the user has closed the window, and keep to `fps`."""
        if self.closed:
            return
        pygame.display.init()  # another env may have closed it
        size = frame.shape[1], frame.shape[0]
        screen = pygame.display.get_surface() or pygame.display.set_mode(size)
        screen.blit(pygame.image.frombuffer(frame.data, size, "RGB"), (0, 0))
        pygame.display.flip()
        self.clock.tick(fps)
        for event in pygame.event.get():
            if event.type == pygame.QUIT or getattr(event, "key", None) == pygame.K_ESCAPE:
                self.close()

    def close(self) -> None:
        self.closed = True
        pygame.display.quit()
