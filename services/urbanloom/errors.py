"""Errors that a user can act on. Each message names the cause and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class UrbanloomError(Exception):
    """The base of every error that Urbanloom raises on purpose."""


class InputError(UrbanloomError):
    """A request, a setting or a file is wrong."""


class NotFoundError(UrbanloomError):
    """No artifact, study or operation has that name."""


class ConflictError(UrbanloomError):
    """Going on would replace someone else's study or file, or would give their results."""


class LimitError(UrbanloomError):
    """An input is past a stated limit, or a job ran out of memory."""


class UnavailableError(UrbanloomError):
    """A server or the store cannot be reached. Trying again may succeed."""


class UnauthenticatedError(UrbanloomError):
    """The call has no token that the server knows."""


class PermissionDeniedError(UrbanloomError):
    """The token's role does not allow the call."""


class CancelledError(UrbanloomError):
    """The operation was cancelled."""


class InternalError(UrbanloomError):
    """A fault in Urbanloom, or a job that keeps crashing."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(wrong.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"The choices are: {some(by_lower_case.values(), 30) or 'none'}."


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most} more"
    return listed
