"""The marks of a plot as SVG elements, in points from the top left."""

from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from rfbench.results.scales import Scale

Point = tuple[float, float]
GRID = "#e4e4e4"
FONT_SIZE = 9

_DASHES = ("none", "5 2.2", "1.4 2.3", "9 2.2 1.4 2.2")
_MARKERS = (
    "m-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0z",
    "m-2.3-2.3h4.6v4.6h-4.6z",
    "m0-3l3 5.4h-6z",
    "m0-3.2l3.2 3.2-3.2 3.2-3.2-3.2z",
    "m0 3l3-5.4h-6z",
    "m-3 0l5.4 3v-6z",
    "m3 0l-5.4 3v-6z",
    "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z",
)


def text_width(words: str) -> float:
    """A generous guess, since the reader's browser chooses the font."""
    return FONT_SIZE * sum(0.72 if letter.isupper() else 0.64 if letter.isdigit() else 0.58 for letter in words)


class Drawing:
    def __init__(self) -> None:
        font = {"font-family": "DejaVu Sans, Verdana, sans-serif", "font-size": str(FONT_SIZE)}
        self._root = Element("svg", font, xmlns="http://www.w3.org/2000/svg")
        SubElement(self._root, "rect", width="100%", height="100%", fill="#fff")

    def svg(self, width: float, height: float) -> str:
        self._root.attrib |= {
            "width": f"{width:g}pt",
            "height": f"{height:g}pt",
            "viewBox": f"0 0 {width:g} {height:g}",
        }
        return tostring(self._root, encoding="unicode") + "\n"

    def text(self, at: Point, words: str, anchor: str = "middle", colour: str = "#000", upright: bool = False) -> None:
        """`at` is halfway up the letters."""
        place = f"translate({_pair(at)})" + " rotate(-90)" * upright
        SubElement(self._root, "text", {"text-anchor": anchor}, transform=place, y="3", fill=colour).text = words

    def line(self, points: Iterable[Point], colour: str = "#000", width: float = 0.8, dashes: int = 0) -> None:
        pen = {"stroke-width": str(width), "stroke-dasharray": _DASHES[dashes % len(_DASHES)]}
        pen |= {"stroke": colour, "stroke-linejoin": "round", "fill": "none"}
        SubElement(self._root, "polyline", pen, points=" ".join(map(_pair, points)))

    def area(self, corners: Iterable[Point], colour: str, opacity: float = 1) -> None:
        SubElement(self._root, "polygon", points=" ".join(map(_pair, corners)), fill=colour, opacity=str(opacity))

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.area([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def markers(self, points: Iterable[Point], colour: str, shape: int) -> None:
        outline = _MARKERS[shape % len(_MARKERS)]
        SubElement(self._root, "path", d="".join(f"M{_pair(point)}{outline}" for point in points), fill=colour)


def _pair(point: Point) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"


@dataclass
class Panel:
    """The rectangle between one pair of axes."""

    drawing: Drawing
    left: float
    top: float
    right: float
    bottom: float

    def x(self, share: float) -> float:
        return self.left + share * (self.right - self.left)

    def y(self, share: float) -> float:
        return self.bottom - share * (self.bottom - self.top)

    def x_axis(self, scale: Scale, label: str) -> None:
        for share, number in scale.ticks(self.right - self.left, lambda number: max(text_width(number) + 8, 26)):
            x = self.x(share)
            self.drawing.line([(x, self.top), (x, self.bottom)], GRID)
            self.drawing.line([(x, self.bottom), (x, self.bottom + 3.5)])
            self.drawing.text((x, self.bottom + 11), number)
        self.drawing.text((self.x(0.5), self.bottom + 24), label)

    def y_axis(self, scale: Scale, label: str) -> None:
        """Moves the left edge, to make room for itself."""
        ticks = scale.ticks(self.bottom - self.top, lambda number: 2 * FONT_SIZE)
        self.drawing.text((self.left + 3, self.y(0.5)), label, upright=True)
        self.left += 18 + max((text_width(number) for _, number in ticks), default=0)
        for share, number in ticks:
            self.drawing.line([(self.left, self.y(share)), (self.right, self.y(share))], GRID)
            self.y_tick(share, number)

    def y_tick(self, share: float, label: str) -> None:
        self.drawing.line([(self.left - 3.5, self.y(share)), (self.left, self.y(share))])
        if label:
            self.drawing.text((self.left - 6, self.y(share)), label, "end")

    def frame(self, title: str) -> None:
        self.drawing.line([(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)])
        if title:
            self.drawing.text((self.left, self.top - 9), title, "start")
