"""The marks that model families put around their thinking, their answer and their turn."""

import re
from typing import NamedTuple

_HARMONY_HEADER = r"(?:<\|end\|>\s*+)?(?:<\|start\|>assistant)?<\|channel\|>"
# What opens the thinking, and what closes it.
_THINKING = {
    "Qwen, DeepSeek, Kimi, Seed, GLM, LLaVA-CoT and most others": (
        r"[<◁](?:seed:)?(?:think|thinking|thought|reasoning)[>▷]",
        r"[<◁]/(?:seed:)?(?:think|thinking|thought|reasoning)[>▷]",
    ),
    "gpt-oss": (
        rf"{_HARMONY_HEADER}(?:analysis|commentary)[^<]{{0,80}}<\|message\|>",
        rf"{_HARMONY_HEADER}final(?: ?<\|constrain\|>\w++)?<\|message\|>",
    ),
    "gpt-oss, with its special tokens left out": (r"\A(?-i:analysis(?=[A-Z\d\\]))", "(?-i:assistantfinal)"),
    "Gemma": (r"<\|channel>thought|<unused94>thought", r"<channel\|>|<unused95>"),
    "Cohere": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "OpenThinker": (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "Mistral": (r"\[THINK\]", r"\[/THINK\]"),
}
_OPENS, _CLOSES = map("|".join, zip(*_THINKING.values(), strict=True))
_ENDS_A_TURN = (
    r"<\|(?:im_end|endoftext|user|observation|return|call|END_OF_TURN_TOKEN|eot_id|eom_id|eot|end_of_text|end)\|>"
    r"|<[|｜]end▁of▁sentence[|｜]>|<seed:eos>|<turn\|>|<end_of_(?:turn|utterance)>|<eos>|</s>"
)
# These mean nothing once the thinking is set apart.
_WRAPS = (
    r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution|object_ref_(?:start|end))\|>"
    r"|(?-i:</?(?:SUMMARY|CAPTION)>)"
)
# Thinking marks come first: gpt-oss closes its thinking with the token that ends Phi's turn.
_MARK = re.compile(f"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<ends>{_ENDS_A_TURN})|{_WRAPS}", re.IGNORECASE)
_GLM_BOX = re.compile(r"<\|begin_of_box\|>((?:(?!<\|).)*+)<\|end_of_box\|>", re.DOTALL)
_QWEN_BOX = re.compile(r"<\|box_start\|>\((\d++), ?(\d++)\), ?\((\d++), ?(\d++)\)<\|box_end\|>")
_ANSWER_TAG = re.compile(r"<answer>(?:(?!</?answer>).)*+</answer>", re.DOTALL)
_ROLE = r"(?:<\|im_start\|>|<start_of_turn>|^)(?:{})\n"
# A decoded sequence may begin with its prompt.
_PROMPT = re.compile(rf"\A\s*+(?:<bos>)?{_ROLE.format('system|user')}.*{_ROLE.format('assistant|model')}", re.S | re.M)
_TOOL_TURN = re.compile(
    r"<tool_call>(?:(?!</?tool_call>).)*+</tool_call>"
    rf"|(?:<\|im_end\|>\s*+)?(?:{_ROLE.format('user|tool')})?<tool_response>(?:(?!</?tool_response>).)*+</tool_response>"
    rf"(?:<\|im_end\|>)?\s*+(?:{_ROLE.format('assistant')})?",
    re.DOTALL | re.MULTILINE,
)
_ENDS_OPEN = re.compile(rf"(?:{_OPENS})\s*\Z", re.IGNORECASE)


class Turn(NamedTuple):
    thinking: str
    visible: str
    is_unfinished: bool = False
    """Whether the text ends inside its thinking."""
    runs_on: bool = False
    """Whether more text follows the end of the turn."""
    before_thinking: str = ""
    """The part of `visible` that comes first."""


def split_turn(text: str, is_cut_off: bool = False) -> Turn:
    """Set the thinking apart. Leave out a prompt and calls of tools, and stop at the end of the model's turn."""
    text = _TOOL_TURN.sub("\n", _PROMPT.sub("", text))
    thinking: list[str] = []
    visible: list[str] = []
    position, inside, rest, before = 0, False, "", ""
    for mark in _MARK.finditer(text):
        # A chat template may open the thinking in the prompt, so a first closing mark needs no opener.
        (thinking if inside or (mark["closes"] and not position) else visible).append(text[position : mark.start()])
        position = mark.end()
        if mark["ends"] and text[: mark.start()].strip():
            rest, position = text[position:], len(text)
            break
        before = "\n".join(visible) if mark["opens"] and not thinking else before
        inside = bool(mark["opens"]) or (inside and not mark["closes"])
    (thinking if inside else visible).append(text[position:])
    thought, said = "\n".join(thinking), "\n".join(visible)
    if inside and not is_cut_off and (tag := _ANSWER_TAG.search(thought)):
        thought, said, inside = thought[: tag.start()], f"{said}\n{thought[tag.start() :]}", False
    elif not (said.strip() or inside or is_cut_off):
        thought, said = "", thought
    return Turn(thought, _unboxed(said), inside, bool(_MARK.sub("", rest).strip()), before)


def opens_thinking(prompt: str) -> bool:
    """True for a prompt that leaves the model inside its thinking."""
    return bool(_ENDS_OPEN.search(prompt[-100:]))


def _unboxed(text: str) -> str:
    """GLM's box means what \\boxed does. In JSON it is only in the way. Qwen's is a bounding box."""
    frame = "{}" if re.search(r'"\w+"\s*+:', text) else r"\\boxed{{{}}}"
    return _GLM_BOX.sub(frame.format(r"\1"), _QWEN_BOX.sub(frame.format(r"[\1, \2, \3, \4]"), text))
