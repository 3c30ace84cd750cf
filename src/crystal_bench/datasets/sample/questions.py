"""The kinds of question in the sample. Each step is written twice: as the reference, and in a model's other words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random
from string import ascii_uppercase

from PIL import Image

from crystal_bench.datasets.sample import drawing
from crystal_bench.scoring.text.numerals import ORDINALS

_BAR_TOPICS = {
    "Crates shipped": ("Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi"),
    "Baskets sold": ("Apples", "Pears", "Plums", "Figs", "Limes", "Melons"),
    "Tickets booked": ("Opera", "Ballet", "Jazz", "Circus", "Cinema", "Comedy"),
}
_LINE_TOPICS = ("Rainy days", "New members", "Boats built")
_SHAPES = ("circle", "square", "triangle")


@dataclass(frozen=True, slots=True)
class SampleQuestion:
    kind: str
    text: str
    answer: str
    steps: list[tuple[str, str]]
    draw: Callable[[], Image.Image]
    choices: tuple[str, ...] = ()


def tallest_bar(random: Random) -> SampleQuestion:
    title, bars = _bars(random)
    top = max(bars, key=bars.__getitem__)
    letter = ascii_uppercase[list(bars).index(top)]
    steps = [
        _bar_title(title),
        *(_bar_reading(name, value) for name, value in bars.items()),
        (f"The largest of these values is {bars[top]}.", f"Of all the values, {bars[top]} is the largest."),
        (f"So the tallest bar is {top}, option {letter}.", f"{top} has the tallest bar, which is option {letter}."),
    ]
    return SampleQuestion(
        "bars", "Which label has the tallest bar?", letter, steps, _draw_bars(title, bars), tuple(bars)
    )


def bar_gap(random: Random) -> SampleQuestion:
    title, bars = _bars(random)
    low, high = sorted(random.sample(list(bars), 2), key=bars.__getitem__)
    gap = f"{bars[high]} - {bars[low]} = {bars[high] - bars[low]}"
    steps = [
        _bar_title(title),
        _bar_reading(high, bars[high]),
        _bar_reading(low, bars[low]),
        (f"The difference is {gap}.", f"Subtracting gives a difference of {gap}."),
    ]
    text = f"By how much does {high} exceed {low}?"
    return SampleQuestion("bars", text, str(bars[high] - bars[low]), steps, _draw_bars(title, bars))


def line_total(random: Random) -> SampleQuestion:
    title, points = _points(random)
    years = list(points)[random.randrange(3) :]
    total = sum(points[year] for year in years)
    addition = f"{' + '.join(str(points[year]) for year in years)} = {total}"
    steps = [
        _line_title(title),
        *(_line_reading(year, points[year]) for year in years),
        (f"The total is {addition}.", f"Adding them gives a total of {addition}."),
    ]
    text = f"Suppose the values from {years[0]} to {years[-1]} are added up. What is the total?"
    return SampleQuestion("lines", text, str(total), steps, _draw_line(title, points))


def line_trend(random: Random) -> SampleQuestion:
    title, points = _points(random)
    early, late = sorted(random.sample(list(points), 2))
    rises = points[late] > points[early]
    steps = [
        _line_reading(early, points[early]),
        _line_reading(late, points[late]),
        (
            f"The value {'rises' if rises else 'falls'} between the two years.",
            f"Between those two years the value goes {'up' if rises else 'down'}.",
        ),
    ]
    text = f"Is the value higher in {late} than in {early}?"
    return SampleQuestion("lines", text, "Yes" if rises else "No", steps, _draw_line(title, points))


def colour_count(random: Random) -> SampleQuestion:
    shapes = [(random.choice(list(drawing.COLOURS)), random.choice(_SHAPES)) for _ in range(random.randint(4, 9))]
    colour = random.choice(shapes)[0]
    count = sum(own == colour for own, _ in shapes)
    steps = [
        (f"The picture has a row of {len(shapes)} shapes.", f"There are {len(shapes)} shapes in a row."),
        *(_shape_reading(position, *shape) for position, shape in enumerate(shapes)),
        (f"Only the {colour} shapes are to be counted.", f"I need to count just the {colour} shapes."),
        (f"The number of {colour} shapes is {count}.", f"The {colour} shapes number {count} in all."),
    ]
    text = f"Look at the row. If shape does not matter, how many shapes are {colour}?"
    return SampleQuestion("shapes", text, str(count), steps, partial(drawing.shape_row, shapes))


def shape_side(random: Random) -> SampleQuestion:
    shapes = [(colour, random.choice(_SHAPES)) for colour in random.sample(list(drawing.COLOURS), random.randint(3, 5))]
    one, other = random.sample(range(len(shapes)), 2)
    name, other_name = (" ".join(shapes[position]) for position in (one, other))
    side = "left" if one < other else "right"
    steps = [
        _shape_reading(one, *shapes[one]),
        _shape_reading(other, *shapes[other]),
        (f"The {name} is to the {side} of the {other_name}.", f"So the {name} lies {side} of the {other_name}."),
    ]
    text = f"On which side of the {other_name} is the {name}?"
    return SampleQuestion("shapes", text, side, steps, partial(drawing.shape_row, shapes), ("left", "right"))


KINDS = (tallest_bar, line_total, colour_count, bar_gap, line_trend, shape_side)


def _series(random: Random, labels: list[str]) -> dict[str, int]:
    return dict(zip(labels, random.sample(range(10, 96), len(labels)), strict=True))


def _bars(random: Random) -> tuple[str, dict[str, int]]:
    title = random.choice(list(_BAR_TOPICS))
    return title, _series(random, random.sample(_BAR_TOPICS[title], random.randint(3, 5)))


def _points(random: Random) -> tuple[str, dict[str, int]]:
    start = random.randint(2008, 2018)
    return random.choice(_LINE_TOPICS), _series(random, [str(start + step) for step in range(random.randint(5, 7))])


def _draw_bars(title: str, bars: dict[str, int]) -> Callable[[], Image.Image]:
    return partial(drawing.bar_chart, title, list(bars), list(bars.values()))


def _draw_line(title: str, points: dict[str, int]) -> Callable[[], Image.Image]:
    return partial(drawing.line_chart, title, list(points), list(points.values()))


def _bar_title(title: str) -> tuple[str, str]:
    return f"The image is a bar chart of {title.lower()}.", f"This bar chart shows {title.lower()}."


def _line_title(title: str) -> tuple[str, str]:
    return (
        f"The image is a line chart of {title.lower()} by year.",
        f"This line chart tracks {title.lower()} each year.",
    )


def _bar_reading(name: str, value: int) -> tuple[str, str]:
    return f"The bar for {name} is at {value}.", f"The {name} bar reaches {value}."


def _line_reading(year: str, value: int) -> tuple[str, str]:
    return f"The point for {year} is at {value}.", f"In {year} the line reads {value}."


def _shape_reading(position: int, colour: str, shape: str) -> tuple[str, str]:
    place = ORDINALS[position]
    return f"The {place} shape is a {colour} {shape}.", f"A {colour} {shape} comes {place} in the row."
