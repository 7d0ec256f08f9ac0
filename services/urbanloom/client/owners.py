"""Whose result a file in an output folder is, in the words that a message uses."""

ANYONE = ""  # For a file that only tells of the last command, so that the next may replace it.


def of_study(name: str) -> str:
    return f"the study '{name}'"


def of_single_job(method: str) -> str:
    return f"the method {method}"
