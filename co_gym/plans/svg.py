"""Pictures for the page. They are SVG, so they print sharply and the browser draws every script."""

import unicodedata

from ..rendering.palette import Colour
from ..support.markup import Markup, tag

WIDTH = 700
"""About a printed page's, in pixels."""
LINE_HEIGHT = 12
LONGEST_NAME = 22


def figure(height: float, description: str, shapes: list[Markup], caption: str = "") -> Markup:
    box = f"0 0 {WIDTH} {height:.0f}"
    picture = tag("svg", *shapes, viewBox=box, role="img", **{"aria-label": description})
    return tag("figure", picture, *[tag("figcaption", caption)] * bool(caption))


def shape(name: str, *content: object, **attributes: str | float) -> Markup:
    """`stroke_width=2` becomes `stroke-width="2.0"`."""
    written = {
        key.strip("_").replace("_", "-"): one if isinstance(one, str) else f"{one:.1f}"
        for key, one in attributes.items()
    }
    return tag(name, *content, **written)


def text(words: str, x: float, y: float, anchor: str = "middle", **looks: str | float) -> Markup:
    """One line, whose middle is at the height `y`."""
    return shape("text", words, x=x, y=y + 4, text_anchor=anchor, **looks)


def text_width(words: str) -> float:
    """An estimate, since the font is the reader's."""
    wide = (unicodedata.east_asian_width(letter) in "WF" for letter in words)
    return sum(11 if is_wide else 6.4 for is_wide in wide)


def shortened(name: object) -> str:
    words = str(name)
    return words if len(words) <= LONGEST_NAME else words[: LONGEST_NAME - 1] + "…"


def css(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
