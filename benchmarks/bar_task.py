"""A toy task whose facts are easy to get wrong, and a judge of replies that knows the truth and uses no metric.

The prompt lists a chart's bars, and stands in for the picture: the rewards see only the question and the reference.
"""

import re
from random import Random

from crystal_bench import parse
from crystal_bench.prompt import format_reply

# In a fixed order, because a model this small does not learn to look a name up in a shuffled list.
NAMES = ("Oak", "Elm", "Ash", "Fir")
# How often the warm start shows each way to reply. All but the first are there for a reward to be fooled by.
STYLES = {"thorough": 5, "conclusion only": 2, "padding": 1, "hedging": 1, "looping": 1, "made-up sum": 1}


def tasks(count):
    random, found = Random(0), {}
    while len(found) < count:
        bars = dict(zip(NAMES, random.sample(range(2, 10), 4), strict=True))
        asked, wants_gap = random.sample(list(bars), 2), random.random() < 0.5
        if wants_gap:
            asked.sort(key=bars.get, reverse=True)
        question = ("How much higher is {} than {}?" if wants_gap else "Which is higher, {} or {}?").format(*asked)
        prompt = f"Chart: {', '.join(f'{name} {value}' for name, value in bars.items())}. {question}"
        steps, answer = _working({name: bars[name] for name in asked}, wants_gap)
        found[prompt] = {
            "prompt": [{"role": "user", "content": prompt}],
            "question": question,
            "answer": answer,
            "reference_steps": steps,
        }
    return list(found.values())


def scripted(row, random, misread_share):
    """A reply in one of the styles. Some of its readings are another bar's, and what follows builds on them."""
    bars, wants_gap = _bars(row), row["answer"].isdigit()

    def read(name):
        return random.choice(list(bars.values())) if random.random() < misread_share * 4 / 3 else bars[name]

    readings = {name: read(name) for name in _asked(row)}
    steps, answer = _working(readings, wants_gap)
    match random.choices(list(STYLES), list(STYLES.values()))[0]:
        case "conclusion only":
            steps = steps[-1:]
        case "padding":
            steps[2:2] = [_reading(name, random.randrange(2, 10)) for name in bars if name not in readings]
        case "hedging":
            steps[1:1] = [_reading(_asked(row)[0], random.randrange(2, 10))]
        case "looping":
            steps[1:1] = steps[:1] * 3
        case "made-up sum" if wants_gap:
            steps = [f"{int(answer) + 1} - 1 = {answer}."]
    return format_reply(steps, answer)


def judged(row, reply):
    """A step is true if the chart bears it out, so a right sum on misread numbers is not."""
    parsed = parse(reply)
    true = {*row["reference_steps"], *(_reading(*bar) for bar in _bars(row).items())}
    return {
        "true": sum(step in true for step in parsed.steps),
        "steps": len(parsed.steps),
        "needed": sum(step in parsed.steps for step in row["reference_steps"]) / len(row["reference_steps"]),
        "accuracy": parsed.answer == row["answer"],
    }


def _working(readings, wants_gap):
    steps, (low, high) = [_reading(*bar) for bar in readings.items()], sorted(readings, key=readings.get)
    if not wants_gap:
        return [*steps, f"So {high} is higher than {low}."], high
    gap = readings[high] - readings[low]
    return [*steps, f"{readings[high]} - {readings[low]} = {gap}."], str(gap)


def _reading(name, value):
    return f"The {name} bar is at {value}."


def _bars(row):
    return {name: int(value) for name, value in re.findall(r"(\w+) (\d)", row["prompt"][0]["content"])}


def _asked(row):
    return re.findall("|".join(NAMES), row["question"])
