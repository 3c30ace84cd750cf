"""The examples of the "Score one" tab. Their pictures are drawn here, and their responses are scripted."""

from collections.abc import Callable
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from crystal_bench.datasets.sample.drawing import bar_chart


class Texts(NamedTuple):
    """What the tab's boxes hold."""

    question: str
    response: str
    steps: str
    answer: str
    required_checks: str = ""
    facts: str = ""
    table: str = ""


class Example(NamedTuple):
    title: str
    draw: Callable[[], Image.Image]
    texts: Texts


def _street() -> Image.Image:
    # Drawn at twice the size and softened, so that it looks less like a diagram.
    image = Image.new("RGB", (960, 600))
    pen = ImageDraw.Draw(image)
    for y in range(600):
        pen.line((0, y, 960, y), (140 + y // 5, 180 + y // 9, 228) if y < 380 else (y // 6, y // 6, y // 6 + 8))
    for left, top, shade in ((0, 120, 150), (190, 60, 120), (380, 170, 165), (570, 100, 135), (770, 190, 155)):
        pen.rectangle((left, top, left + 180, 380), (shade + 20, shade, shade - 15))
        for window in range(4 * ((360 - top) // 50)):
            x, y = left + 16 + window % 4 * 40, top + 20 + window // 4 * 50
            pen.rectangle((x, y, x + 24, y + 28), (70, 90, 115))
    pen.rectangle((0, 380, 960, 420), (176, 172, 165))
    for top in range(430, 600, 44):
        pen.polygon([(560, top), (740, top), (752, top + 22), (552, top + 22)], (232, 232, 226))
    pen.rectangle((812, 250, 826, 420), (45, 45, 48))
    pen.rounded_rectangle((782, 90, 856, 280), 14, (30, 30, 32))
    for y, colour in ((126, (255, 45, 35)), (185, (70, 60, 35)), (244, (35, 62, 42))):
        pen.circle((819, y), 23, colour)
    pen.polygon([(170, 470), (215, 410), (365, 410), (425, 470)], (35, 80, 170))
    pen.polygon([(197, 466), (228, 422), (356, 422), (398, 466)], (190, 215, 235))
    pen.rounded_rectangle((100, 466, 500, 545), 24, (35, 80, 170))
    for x in (185, 415):
        pen.circle((x, 545), 34, (20, 20, 20))
        pen.circle((x, 545), 15, (170, 170, 175))
    pen.line([(628, 545), (650, 465), (674, 545)], (40, 40, 55), 16, "curve")
    pen.polygon([(630, 385), (670, 385), (686, 480), (614, 480)], (240, 195, 40))
    pen.circle((650, 360), 21, (205, 155, 120))
    return image.filter(ImageFilter.GaussianBlur(1.2)).reduce(2)


def _invoice() -> Image.Image:
    image = Image.new("RGB", (480, 280), "#fffdf7")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(17)
    pen.text((28, 20), "INVOICE", "#222", ImageFont.load_default(26))
    lines = {
        "Order number": "PO-5120",
        "2 toner cartridges at $45.00": "$90.00",
        "Shipping": "$20.00",
        "Total": "$110.00",
        "Signed by": "the office manager",
    }
    for row, (name, value) in enumerate(lines.items()):
        pen.line((28, top := 70 + 40 * row, 452, top), "#ccc")
        pen.text((28, top + 10), name, "#222", font)
        pen.text((452, top + 10), value, "#222", font, anchor="ra")
    return image


EXAMPLES = (
    Example(
        "Street scene",
        _street,
        Texts(
            "Should the blue car stop or go?",
            "The traffic light is green.\nSomeone is walking over the crossing.\nThe car has to wait for "
            "them.\nAnswer: stop",
            "The traffic light is red.\nA person is walking over the crossing.\nThe car has to wait, so it should "
            "stop.",
            "stop",
        ),
    ),
    Example(
        "Chart",
        lambda: bar_chart("Tickets booked", ["Opera", "Ballet", "Jazz", "Circus"], [56, 41, 28, 73]),
        Texts(
            "By how much does Circus exceed Opera?",
            "The Circus bar reaches 78.\nThe Opera bar reaches 61.\nThe gap is 78 - 61 = 17.\nAnswer: 17",
            "The bar for Circus is at 73.\nThe bar for Opera is at 56.\nThe difference is 73 - 56 = 17.",
            "17",
        ),
    ),
    Example(
        "Invoice",
        _invoice,
        Texts(
            "Can this invoice be paid?",
            "It bills 2 toner cartridges at $45.00 each.\nShipping costs $20.00.\n"
            "2 × 45 + 20 = 110, so the total of $110.00 is correct.\nAnswer: yes",
            "There are 2 toner cartridges at $45.00 each.\nShipping is $20.00.\nThe total is 2 × 45 + 20 = $110.00.\n"
            "The office manager has signed it.",
            "yes",
            "Total: The total of $110.00 is correct.\nSignature: The office manager has signed the invoice.",
        ),
    ),
)
