"""Pieces of a page. Every function here escapes the text that it is given."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from ._text import printable

_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:56rem;
margin:0 auto;padding:1rem;overflow-wrap:anywhere}
h1{font-size:1.7rem;line-height:1.2}h2{margin-top:2.2rem;border-bottom:1px solid #ddd}
.note,figcaption{color:#555;font-size:.9rem}
.scroll{overflow-x:auto}table{border-collapse:collapse;font-size:.9rem;min-width:min(100%,36rem)}
th,td{padding:.3rem .5rem;border-bottom:1px solid #ddd;text-align:left;vertical-align:top}
th{overflow-wrap:normal}td{min-width:8.5rem}
.number{text-align:right;font-variant-numeric:tabular-nums;overflow-wrap:normal;
min-width:0!important}.muted{color:#666}.strong{font-weight:600}
.finding{border-left:.4rem solid #999;background:#f5f5f5;padding:.4rem .8rem;margin:.5rem 0}
.ok{border-color:#0072b2;background:#eef6fb}.warning{border-color:#e69f00;background:#fff5de}
.leak{border-color:#b03000;background:#fde9e0}figure{margin:1.5rem 0;break-inside:avoid}
img{max-width:100%;height:auto}dt{font-weight:600}dd{margin:0 0 .5rem}
@media(max-width:30rem){table{font-size:.8rem}th,td{padding:.3rem .25rem}td{min-width:7rem}}
summary{cursor:pointer;margin:.6rem 0}
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Text stays text, so the browser finds a font for any script. The salt makes the ids repeatable.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "skaffect", "font.size": 11.5}


class Html(str):
    """Markup, which is not escaped again."""


def _escaped(content: Any) -> str:
    return content if isinstance(content, Html) else html.escape(printable(content))


def tag(name: str, *children: Any, style: str = "") -> Html:
    """Return an element, whose class is `style`."""
    attribute = f' class="{_escaped(style)}"' if style else ""
    end = "" if name in ("bdi", "span", "strong", "td", "th") else "\n"
    return Html(f"<{name}{attribute}>{''.join(map(_escaped, children))}</{name}>{end}")


def table(headings: list[Any], rows: Iterable[tuple[str, list[Any]]], n_words: int = 1) -> Html:
    """Return a table of (class, cells) rows, with numbers after the first `n_words` columns."""

    def row(kind: str, style: str, cells: list[Any]) -> Html:
        tags = (tag(kind, cell, style="number" * (i >= n_words)) for i, cell in enumerate(cells))
        return tag("tr", *tags, style=style)

    body = tag("tbody", *(row("td", *own) for own in rows))
    return tag("div", tag("table", tag("thead", row("th", "", headings)), body), style="scroll")


def figure(draw: Callable[..., Any], caption: str) -> Html:
    """Return what ``draw(ax=a_figure)`` draws, as an image with nothing outside the page."""
    import matplotlib.style
    from matplotlib.figure import Figure

    canvas, svg = Figure(layout="constrained"), io.BytesIO()
    with matplotlib.style.context(["default", _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        size = draw(ax=canvas)._size()
        canvas.set_size_inches(size)
        canvas.savefig(svg, format="svg", dpi=200, bbox_inches="tight", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    image = Html(f'<img alt="{_escaped(caption)}" src="{source}">')
    return tag("figure", image, tag("figcaption", caption))


def page(title: Any, body: Iterable[Html]) -> str:
    head = Html(
        '<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<link rel="icon" href="data:,">\n'
    )
    head = tag("head", head, tag("title", title), tag("style", Html(_STYLE)))
    return f'<!DOCTYPE html>\n<html lang="en">\n{head}{tag("body", *body)}</html>\n'
