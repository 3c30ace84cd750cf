"""The errors that a user can mend. The command line prints their message and exits with 2."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

_EXTRA_MODULES = {
    "app": ("gradio",),
    "fast": ("onnx", "onnxruntime"),
    "run": ("llguidance", "openai", "peft"),
    "train": ("trl", "peft"),
}


class InputError(ValueError):
    """A file, option or reference is unusable. Bad model output never raises: it gets a status."""


class MissingExtraError(ImportError):
    """A feature's optional dependencies are not installed."""


class FormulaCheckerError(RuntimeError):
    """Math-Verify is missing or broken. Grading on would mark all algebra wrong."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start the message of an InputError with the place that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def require_extra(extra: str) -> None:
    missing = [module for module in _EXTRA_MODULES[extra] if find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({', '.join(missing)} not found). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        )


def unloadable(model: str, cause: Exception) -> InputError:
    if "trust_remote_code" in str(cause):
        return InputError(f"The model {model!r} could not be loaded: it needs code of its own, which is never run.")
    mend = ' In a clone of the project, run: pip install ".[qwen]"' if "torchvision" in str(cause).lower() else ""
    return InputError(f"The model {model!r} could not be loaded: {cause}{mend}")


def first_few(lines: Sequence[str], most: int = 20) -> list[str]:
    """Keep a list of problems short enough to read."""
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return [line[:300] for line in lines[:most]] + rest


def some_of(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message, and count the rest."""
    quoted = [repr(name)[:80] for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
