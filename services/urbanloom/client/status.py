"""Where each step of a study stands."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from urbanloom.client.files import Upload
from urbanloom.client.output_folder import BOOKKEEPING
from urbanloom.client.outputs import RUN_FILE, definition_of
from urbanloom.errors import InputError
from urbanloom.schema.wiring import files, input_paths, upstream
from urbanloom.v1.catalog_pb2 import Step, Study

FRESH = "fresh"
RUNNING = "running"
STALE = "stale"
FAILED = "failed"
# While a run lasts, this file in its output folder has its platform's address.
RUNNING_AT = f"{BOOKKEEPING}/running"


class Standing(NamedTuple):
    """Where a step stands: FRESH, RUNNING, STALE or FAILED, and the reason or its progress."""

    word: str
    why: str = ""


def live_status(study: Study) -> dict[str, Standing]:
    """Each step's standing, from a platform's view of the study."""
    return {step.name: _live_standing(step) for step in study.steps}


def local_status(study: Study, inputs: Path, out: Path) -> dict[str, Standing]:
    """Each step's standing, from comparing the study and its inputs with the run in `out`."""
    try:
        run = json.loads((out / RUN_FILE).read_bytes())
        earlier_steps = dict(run["steps"])
        earlier_ids = dict(run["inputs"])
    except (OSError, ValueError, LookupError, TypeError):
        earlier_steps = {}
        earlier_ids = {}

    changed = set()
    for path in input_paths(study):
        if path in earlier_ids and earlier_ids[path] != _id_of(inputs / Path(path).expanduser()):
            changed.add(path)

    standings: dict[str, Standing] = {}
    for step in study.steps:
        standings[step.name] = _standing(step, earlier_steps.get(step.name), changed, standings)
    return standings


def _live_standing(step: Step) -> Standing:
    match step.state:
        case Step.STATE_SUCCEEDED:
            return Standing(FRESH)
        case Step.STATE_RUNNING:
            return Standing(RUNNING, f"{step.progress.share:.0%} {step.progress.activity}".strip())
        case Step.STATE_WAITING:
            return Standing(STALE, "it waits for an earlier step")
        case Step.STATE_BLOCKED:
            return Standing(STALE, "an earlier step failed")
        case _:
            return Standing(FAILED, step.error.message)


def _standing(step: Step, earlier: Any, changed: set[str], others: dict[str, Standing]) -> Standing:
    if not earlier:
        return Standing(STALE, "it has not run")
    if earlier.get("definition") != definition_of(step):
        return Standing(STALE, "its settings changed")

    changed_inputs = changed & set(files(step))
    if changed_inputs:
        return Standing(STALE, f"{min(changed_inputs)} changed")
    for name in upstream(step):
        if others[name].word != FRESH:
            return Standing(STALE, f"it reads from {name}")

    if earlier["state"] == "succeeded":
        return Standing(FRESH)
    return Standing(FAILED, earlier.get("error", ""))


def _id_of(path: Path) -> str:
    try:
        return Upload.of(path).artifact_id()
    except InputError:
        return ""
