"""The marks that model families put around their thinking, their answer and their turn. A new family is a row here."""

import re
from typing import NamedTuple


class Marks(NamedTuple):
    family: str
    example: str
    """A reply whose thinking says "Hm." and whose answer is 7."""
    opens_thinking: str = ""
    closes_thinking: str = ""
    ends_turn: str = ""
    wraps: str = ""
    """Marks that mean nothing once the thinking is set apart."""


_HARMONY_HEADER = r"(?:<\|end\|>\s*+)?(?:<\|start\|>assistant)?<\|channel\|>"

FAMILIES = (
    Marks(
        "Qwen, DeepSeek, Kimi, Seed, GLM and most others",
        "<think>Hm.</think>7<|im_end|>",
        opens_thinking=r"[<◁](?:seed:)?(?:think|thinking|thought|reasoning)[>▷]",
        closes_thinking=r"[<◁]/(?:seed:)?(?:think|thinking|thought|reasoning)[>▷]",
        ends_turn=r"<\|(?:im_end|endoftext|user|observation)\|>|<[|｜]end▁of▁sentence[|｜]>|<seed:eos>",
    ),
    Marks(
        "gpt-oss",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>7<|return|>",
        opens_thinking=rf"{_HARMONY_HEADER}(?:analysis|commentary)[^<]{{0,80}}<\|message\|>",
        closes_thinking=rf"{_HARMONY_HEADER}final(?: ?<\|constrain\|>\w++)?<\|message\|>",
        ends_turn=r"<\|(?:return|call)\|>",
    ),
    Marks(
        "gpt-oss, with its special tokens left out",
        "analysisHm.assistantfinal7",
        opens_thinking=r"\A(?-i:analysis(?=[A-Z\d\\]))",
        closes_thinking="(?-i:assistantfinal)",
    ),
    Marks(
        "Gemma",
        "<|channel>thought\nHm.<channel|>7<turn|>",
        opens_thinking=r"<\|channel>thought|<unused94>thought",
        closes_thinking=r"<channel\|>|<unused95>",
        ends_turn=r"<turn\|>|<end_of_(?:turn|utterance)>|<eos>",
    ),
    Marks(
        "Cohere",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>7<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
        opens_thinking=r"<\|START_THINKING\|>",
        closes_thinking=r"<\|END_THINKING\|>",
        ends_turn=r"<\|END_OF_TURN_TOKEN\|>",
        wraps=r"<\|(?:START|END)_(?:RESPONSE|TEXT)\|>",
    ),
    Marks(
        "OpenThinker",
        "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>7<|end_of_solution|>",
        opens_thinking=r"<\|begin_of_thought\|>",
        closes_thinking=r"<\|end_of_thought\|>",
        wraps=r"<\|(?:begin|end)_of_solution\|>",
    ),
    Marks("Mistral", "[THINK]Hm.[/THINK]7</s>", r"\[THINK\]", r"\[/THINK\]", ends_turn="</s>"),
    Marks("Llama and Phi", "<think>Hm.</think>7<|eot_id|>", ends_turn=r"<\|(?:eot_id|eom_id|eot|end_of_text|end)\|>"),
    Marks("LLaVA-CoT", "<REASONING>Hm.</REASONING><CONCLUSION>7</CONCLUSION>", wraps="(?-i:</?(?:SUMMARY|CAPTION)>)"),
)


def _any(part: str) -> str:
    return "|".join(filter(None, (getattr(family, part) for family in FAMILIES)))


# Thinking marks come first: gpt-oss closes its thinking with the token that ends Phi's turn.
_MARK = re.compile(
    f"(?P<opens>{_any('opens_thinking')})|(?P<closes>{_any('closes_thinking')})"
    f"|(?P<ends>{_any('ends_turn')})|{_any('wraps')}",
    re.IGNORECASE,
)
_GLM_BOX = re.compile(r"<\|begin_of_box\|>((?:(?!<\|).)*+)<\|end_of_box\|>", re.DOTALL)
_ENDS_OPEN = re.compile(rf"(?:{_any('opens_thinking')})\s*\Z", re.IGNORECASE)


class Turn(NamedTuple):
    thinking: str
    visible: str
    is_unfinished: bool
    """Whether the text ends inside its thinking."""
    runs_on: bool
    """Whether more text follows the end of the turn."""


def split_turn(text: str) -> Turn:
    """Set the thinking apart, and stop at the end of the model's first turn."""
    thinking: list[str] = []
    visible: list[str] = []
    position, inside, rest = 0, False, ""
    for mark in _MARK.finditer(text):
        # A chat template may open the thinking in the prompt, so a first closing mark needs no opener.
        (thinking if inside or (mark["closes"] and not position) else visible).append(text[position : mark.start()])
        position = mark.end()
        if mark["ends"] and text[: mark.start()].strip():
            rest, position = text[position:], len(text)
            break
        inside = bool(mark["opens"]) or (inside and not mark["closes"])
    (thinking if inside else visible).append(text[position:])
    return Turn("\n".join(thinking), _unboxed("\n".join(visible)), inside, bool(_MARK.sub("", rest).strip()))


def opens_thinking(prompt: str) -> bool:
    """True for a prompt that leaves the model inside its thinking."""
    return bool(_ENDS_OPEN.search(prompt[-100:]))


def _unboxed(text: str) -> str:
    """GLM's box means what \\boxed does. Inside JSON, or around it, it is only in the way."""
    return _GLM_BOX.sub(r"\1" if re.search(r'"\w+"\s*+:', text) else r"\\boxed{\1}", text)
