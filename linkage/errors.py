"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A fault in the user's files or settings. The message names the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Point from a misspelt name to the right one.

    >>> suggest("surnme", ["given", "surname"])
    "Did you mean 'surname'?"
    """
    choices = list(choices)
    close = get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."


def import_extra(module: str, extra: str) -> ModuleType:
    """A library that only some users need."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this format needs an extra: pip install 'electre-linkage[{extra}]'"
        ) from None
