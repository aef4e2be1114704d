import math
import random
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from rfbench.results import plots
from rfbench.results.drawing import text_width
from rfbench.results.model import Plot, Table, figure, key
from rfbench.results.scales import Scale


class Picture:
    def __init__(self, rows, **plot):
        plot = Plot(title="Cost", x="x", **{"y": ["a"], **plot})
        columns = [key("x", "X"), key("scheme", "Scheme"), *(figure(y, y) for y in plot.y)]
        table = Table(name="cost", title="Cost", source="measured", columns=columns, rows=rows)
        self.root = ElementTree.fromstring(plots.draw(table, plot))
        self.size = [float(number) for number in self.root.get("viewBox").split()[2:]]

    def shapes(self, tag, **attributes):
        found = (shape for shape in self.root.findall("{*}" + tag) if attributes.items() <= shape.attrib.items())
        return [[tuple(map(float, pair.split(","))) for pair in shape.get("points").split()] for shape in found]

    def texts(self, anchor):
        for text in self.root.findall(f"{{*}}text[@text-anchor='{anchor}']"):
            x, y = text.get("transform").removeprefix("translate(").partition(")")[0].split(",")
            yield text.text or "", float(x), float(y)

    def numbers(self, anchor):
        return [(words, x, y) for words, x, y in self.texts(anchor) if words[:1].isdigit()]

    def read(self, axis, place, through=float):
        """The value at a place, by the axis's first and last numbers, as a reader would find it."""
        first, *_, last = self.numbers(["middle", "end"][axis])
        low, high = through(float(first[0])), through(float(last[0]))
        return low + (high - low) * (place - first[1 + axis]) / (last[1 + axis] - first[1 + axis])


@pytest.mark.parametrize("through", [float, math.log10])
def test_a_line_passes_through_its_values_by_the_axes_numbers(through):
    values = {10: 3.0, 25: 700.0, 90: 41.0}
    picture = Picture([{"x": x, "a": a} for x, a in values.items()], logarithmic=["a"] * (through is math.log10))
    (line,) = picture.shapes("polyline", stroke=plots.BLUE)
    assert [picture.read(0, x) for x, _ in line] == pytest.approx(list(values), abs=0.1)
    wanted = [through(value) for value in values.values()]
    assert [picture.read(1, y, through) for _, y in line] == pytest.approx(wanted, abs=max(wanted) / 500)


def test_a_band_spans_the_interval():
    picture = Picture([{"x": x, "a": a} for x in (0, 1) for a in (9, 10, 11)])
    (band,) = picture.shapes("polygon")
    assert [picture.read(1, y) for _, y in band] == pytest.approx([7.516, 7.516, 12.484, 12.484], abs=0.02)


def test_bars_reach_their_values_beside_their_names():
    rows = [{"x": x, "scheme": s, "a": a} for x, s, a in [("<b>", "old", 8), ("<b>", "new", 2), ("c", "new", 5)]]
    picture = Picture([*rows, {"x": "left out", "scheme": "new", "a": 1}], kind="bar", series=["scheme"], most_bars=2)
    names = {words: y for words, _, y in picture.texts("end")}
    assert list(names) == ["<b>", "c"]
    for colour, wanted in (plots.RED, {"<b>": 8}), (plots.BLUE, {"<b>": 2, "c": 5}):
        *bars, _legend = picture.shapes("polygon", fill=colour)
        found = {min(names, key=lambda name: abs(names[name] - bar[1][1])): picture.read(0, bar[1][0]) for bar in bars}
        assert found == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("largest", [7, 4200, 520_000, 880_000])
def test_the_numbers_under_narrow_bars_do_not_touch(largest):
    row = {"x": "mavsec chacha20-poly1305, uncompressed", "a": largest, "b": largest, "c": largest}
    numbers = Picture([row], y=["a", "b", "c"], kind="bar").numbers("middle")
    assert len(numbers) >= 3 * 2
    for (one, left, _), (other, right, _) in pairwise(numbers):
        assert other == "0" or right - left > (text_width(one) + text_width(other)) / 2 + 4


def test_any_scale_has_numbers_that_differ():
    dice = random.Random(1)
    for _ in range(2000):
        low = dice.choice([0, 1, -1]) * 10 ** dice.uniform(-8, 8)
        values = [low, low + dice.choice([0, 10 ** dice.uniform(-12, 9)])]
        scale = Scale.around(values, dice.random() < 0.5, dice.random() < 0.5)
        labels = [label for _, label in scale.ticks(150, lambda label: 18)]
        assert 2 <= len(labels) == len(set(labels)) <= 9, (values, labels)


def test_any_figures_are_drawn_inside_the_picture():
    dice, cells = random.Random(2), [None, "text", 0, 0.0, -3, 1e-300, 1e150, -1e150, 5, 5.0000001, 100]
    for _ in range(300):
        rows = [{"x": dice.choice(cells), "scheme": dice.choice("pq"), "a": dice.choice(cells)} for _ in range(4)]
        kind, logarithmic = dice.choice(["line", "bar"]), ["a"] * dice.randrange(2)
        picture = Picture(rows, kind=kind, logarithmic=logarithmic, series=["scheme"])
        for shape in picture.shapes("polyline") + picture.shapes("polygon"):
            assert all(0 <= x <= picture.size[0] and 0 <= y <= picture.size[1] for x, y in shape), rows
