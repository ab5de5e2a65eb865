"""Pieces of HTML. Whatever is not already `Markup` is escaped, so users' names stay text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222831; background: #fcfcfa;
  max-width: 1080px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d6dae0 }
table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #e6e9ed }
th { overflow-wrap: normal }
td:not(.name) { white-space: nowrap }
.name { text-align: left }
figure { display: inline-block; vertical-align: top; width: 510px; max-width: 100%;
  margin: 0 1.5em 1em 0 }
figure.small { width: 255px }
img { width: 100% }
figcaption, .note { color: #5a6270; font-size: 14px }
.key { display: inline-block; margin-right: 1.2em }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Markup(str):
    """Text that is safe to write into a page as it is."""


def joined(parts: Iterable[object]) -> Markup:
    return Markup("".join(one if isinstance(one, Markup) else escape(str(one)) for one in parts))


def tag(name: str, *content: object, **attributes: str) -> Markup:
    written = "".join(f' {key.strip("_")}="{escape(value)}"' for key, value in attributes.items())
    closing = "" if name in ("img", "meta") else f"{joined(content)}</{name}>"
    return Markup(f"<{name}{written}>{closing}")


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def table(rows: Sequence[Sequence[str]], names: int = 1) -> Markup:
    """The first row is the heading, and the first `names` columns are not numbers."""

    def line(cell: str, row: Sequence[str]) -> Markup:
        kinds = [{"class_": "name"}] * names + [{}] * (len(row) - names)
        return tag("tr", *(tag(cell, text, **kind) for text, kind in zip(row, kinds, strict=True)))

    return tag("table", line("th", rows[0]), *(line("td", row) for row in rows[1:]))


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def figure(kind: str, data: bytes, description: str, *caption: object, size: str = "") -> Markup:
    image = tag("img", src=data_uri(f"image/{kind}", data), alt=description)
    return tag("figure", image, tag("figcaption", *caption), class_=size)


def page(title: str, *body: object, style: str = STYLE) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": POLICY}),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("style", Markup(style)),
    )
    return (
        f"<!doctype html>\n{tag('html', head, tag('body', tag('h1', title), *body), lang='en')}\n"
    )
