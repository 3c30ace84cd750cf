"""Draw the sample's pictures."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

COLOURS = {"red": "#d64541", "blue": "#2f6fd0", "green": "#2e9e57", "yellow": "#f2c230", "purple": "#8a4fc7"}

_WIDTH, _HEIGHT = 448, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 428, 56, 280
_AXIS_TOP_VALUE = 100
_INK, _GRID = "#222222", "#dddddd"


def bar_chart(title: str, labels: Sequence[str], values: Sequence[int]) -> Image.Image:
    image, pen, points = _axes(title, labels, values)
    half_width = 0.3 * (_RIGHT - _LEFT) / len(values)
    for x, y in points:
        pen.rectangle((x - half_width, y, x + half_width, _BOTTOM), fill=COLOURS["blue"])
    return image


def line_chart(title: str, labels: Sequence[str], values: Sequence[int]) -> Image.Image:
    image, pen, points = _axes(title, labels, values)
    pen.line(points, fill=COLOURS["green"], width=3)
    for point in points:
        pen.circle(point, 5, fill=COLOURS["green"])
    return image


def shape_row(shapes: Sequence[tuple[str, str]]) -> Image.Image:
    """Draw (colour, shape) pairs from left to right."""
    image = Image.new("RGB", (_WIDTH, _HEIGHT // 2), "white")
    pen = ImageDraw.Draw(image)
    slot = _WIDTH / len(shapes)
    radius = min(0.42 * slot, 48)
    for position, (colour, shape) in enumerate(shapes):
        centre = (slot * (position + 0.5), _HEIGHT / 4)
        if shape == "circle":
            pen.circle(centre, 0.85 * radius, fill=COLOURS[colour])
        else:
            pen.regular_polygon((centre, radius), 3 if shape == "triangle" else 4, fill=COLOURS[colour])
    return image


def _axes(
    title: str, labels: Sequence[str], values: Sequence[int]
) -> tuple[Image.Image, ImageDraw.ImageDraw, list[tuple[float, float]]]:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    pen = ImageDraw.Draw(image)
    font = ImageFont.load_default(15)

    def height(value: int) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * value / _AXIS_TOP_VALUE

    pen.text((_WIDTH / 2, 22), title, fill=_INK, font=ImageFont.load_default(18), anchor="mm")
    for tick in range(0, _AXIS_TOP_VALUE + 1, 20):
        pen.line((_LEFT, height(tick), _RIGHT, height(tick)), fill=_GRID if tick else _INK)
        pen.text((_LEFT - 8, height(tick)), str(tick), fill=_INK, font=font, anchor="rm")
    slot = (_RIGHT - _LEFT) / len(values)
    points = [(_LEFT + slot * (position + 0.5), height(value)) for position, value in enumerate(values)]
    for (x, y), label, value in zip(points, labels, values, strict=True):
        pen.text((x, _BOTTOM + 16), label, fill=_INK, font=font, anchor="mm")
        pen.text((x, y - 16), str(value), fill=_INK, font=font, anchor="mm", stroke_width=2, stroke_fill="white")
    return image, pen, points
