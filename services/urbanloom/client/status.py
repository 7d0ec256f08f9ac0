"""Where each step of a study stands."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from urbanloom.client.files import Upload
from urbanloom.client.output_folder import BOOKKEEPING
from urbanloom.client.outputs import definition_of
from urbanloom.errors import InputError
from urbanloom.schema.wiring import files, input_paths, upstream
from urbanloom.v1.catalog_pb2 import Step, Study

FRESH, RUNNING, STALE, FAILED = "fresh", "running", "stale", "failed"
# While a run lasts, this file in its output folder has its platform's address.
RUNNING_AT = f"{BOOKKEEPING}/running"


class Standing(NamedTuple):
    word: str
    why: str = ""


def live_status(study: Study) -> dict[str, Standing]:
    """From a platform's view of the study."""
    return {
        step.name: {
            Step.STATE_SUCCEEDED: Standing(FRESH),
            Step.STATE_RUNNING: Standing(
                RUNNING, f"{step.progress.share:.0%} {step.progress.activity}".strip()
            ),
            Step.STATE_WAITING: Standing(STALE, "it waits for an earlier step"),
            Step.STATE_BLOCKED: Standing(STALE, "an earlier step failed"),
        }.get(step.state, Standing(FAILED, step.error.message))
        for step in study.steps
    }


def local_status(study: Study, inputs: Path, out: Path) -> dict[str, Standing]:
    """The study file and its inputs as they are now, against the run that wrote the output folder."""
    try:
        run = json.loads((out / "run.json").read_bytes())
        earlier, ids = dict(run["steps"]), dict(run["inputs"])
    except (OSError, ValueError, LookupError, TypeError):
        earlier, ids = {}, {}
    changed = {
        path
        for path in input_paths(study)
        if path in ids and ids[path] != _id_of(inputs / Path(path).expanduser())
    }
    found = dict[str, Standing]()
    for step in study.steps:
        found[step.name] = _standing(step, earlier.get(step.name), changed, found)
    return found


def _standing(step: Step, earlier: Any, changed: set[str], others: dict[str, Standing]) -> Standing:
    if not earlier:
        return Standing(STALE, "it has not run")
    if earlier.get("definition") != definition_of(step):
        return Standing(STALE, "its settings changed")
    if own := sorted(changed & set(files(step))):
        return Standing(STALE, f"{own[0]} changed")
    if before := [name for name in upstream(step) if others[name].word != FRESH]:
        return Standing(STALE, f"it reads from {before[0]}")
    return (
        Standing(FRESH)
        if earlier["state"] == "succeeded"
        else Standing(FAILED, earlier.get("error", ""))
    )


def _id_of(path: Path) -> str:
    try:
        return Upload.of(path).artifact_id()
    except InputError:
        return ""
