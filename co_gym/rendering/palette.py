"""Colours. The hues are Okabe and Ito's, which stay distinct for colour-blind viewers."""

Colour = tuple[int, int, int]

PAPER = (252, 252, 250)
INK = (34, 40, 49)
MUTED = (112, 120, 132)
FAINT = (214, 218, 224)
BLUE = (0, 114, 178)
SKY = (86, 180, 233)
ORANGE = (230, 159, 0)
VERMILION = (213, 94, 0)
GREEN = (0, 158, 115)
PINK = (204, 121, 167)
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION)


def tint(colour: Colour, strength: float) -> Colour:
    """The colour faded towards the paper."""
    red, green, blue = (round(p + (c - p) * strength) for c, p in zip(colour, PAPER, strict=True))
    return red, green, blue
