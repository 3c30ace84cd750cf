"""The examples of the "Score one" tab. Their pictures were drawn by a script, and their responses are scripted."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image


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
    picture_file: str
    texts: Texts

    @property
    def picture(self) -> Image.Image:
        return Image.open(Path(__file__).with_name("pictures") / self.picture_file).convert("RGB")


EXAMPLES = (
    Example(
        "Street scene",
        "street.png",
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
        "chart.png",
        Texts(
            "By how much does Circus exceed Opera?",
            "The Circus bar reaches 78.\nThe Opera bar reaches 61.\nThe gap is 78 - 61 = 17.\nAnswer: 17",
            "The bar for Circus is at 73.\nThe bar for Opera is at 56.\nThe difference is 73 - 56 = 17.",
            "17",
        ),
    ),
    Example(
        "Invoice",
        "invoice.png",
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
