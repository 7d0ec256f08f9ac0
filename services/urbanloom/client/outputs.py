"""A study's outputs on disk: run.json, and a folder for each step."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from urbanloom.client import owners
from urbanloom.client.client import Client
from urbanloom.client.output_folder import OutputFolder
from urbanloom.errors import ConflictError
from urbanloom.schema.artifacts import folder_files, path_inside
from urbanloom.schema.messages import digest, enum_word, pack, to_dict, unpack
from urbanloom.schema.services import find_method
from urbanloom.schema.wiring import input_paths
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.common_pb2 import Artifact

RUN_FILE = "run.json"
# What an output may be called is known only once it is made, but it ends in one of these.
_SUFFIXES = (
    "",
    ".csv",
    ".csv.gz",
    ".gpkg",
    ".graphml",
    ".npz",
    ".parquet",
    ".tif",
    ".txt",
    ".xml.gz",
)


def save_outputs(client: Client, study: Study, folder: str | PathLike[str]) -> None:
    """Write what the steps made. A step that did not succeed keeps its earlier files, marked stale.

    Raises ConflictError, and changes nothing, if that would replace a file of someone else's.
    """
    owner = owners.of_study(study.name)
    with OutputFolder.locked(Path(folder)) as out:
        out.require_replaceable([RUN_FILE], owner)
        run = save_steps(client, study, out, owner)
        out.replace(out.stage_json(RUN_FILE, run), owner)


def save_steps(client: Client, study: Study, out: OutputFolder, owner: str) -> dict[str, Any]:
    """Write each step's folder, and return the content of run.json."""
    earlier = _earlier_outputs(out.root / RUN_FILE)
    staged: dict[str, Path] = {}
    obsolete: list[str] = []
    steps = {}
    for step in study.steps:
        if step.state == Step.STATE_SUCCEEDED:
            outputs = {name: _place(step, name) for name in sorted(step.outputs)}
            staged |= _stage_step(client, step, outputs, out)
            obsolete += out.written(step.name)
        else:
            outputs = earlier.get(step.name, {})
        steps[step.name] = _run_entry(step, outputs)
    out.replace(staged, owner, remove=obsolete)

    inputs = {path: study.inputs[path].id for path in sorted(study.inputs)}
    return {"name": study.name, "description": study.description, "inputs": inputs, "steps": steps}


def require_room_for(study: Study, inputs: Path, out: OutputFolder, owner: str) -> None:
    """Raise ConflictError if saving a run could change its own inputs, or someone else's file."""
    places: list[str] = []
    for step in study.steps:
        places += _possible_places(step, out)

    targets = {path_inside(out.root, name).resolve() for name in places}
    for file in input_paths(study):
        path = inputs / Path(file).expanduser()
        resolved = path.resolve()
        is_an_output = not targets.isdisjoint([resolved, *resolved.parents])
        holds_outputs = any(resolved in target.parents for target in targets)
        if path.exists() and (is_an_output or holds_outputs):
            raise ConflictError(
                f"The outputs in {out.root} would change {path}, which is an input. "
                "Give another folder with --out."
            )

    files: list[str] = []
    for name in places:
        files += _files_at(name, out)
    out.require_replaceable(files, owner)


def definition_of(step: Step) -> str:
    """A hash that changes when the step's table in the study file does."""
    return digest(step.run, pack(unpack(step.request)).value)


def _run_entry(step: Step, outputs: dict[str, str]) -> dict[str, Any]:
    """What run.json says of a step, whose files are `outputs`."""
    entry: dict[str, Any] = {
        "run": step.run,
        "state": enum_word(step, "state"),
        "seconds": round(step.seconds, 3),
        "cached": step.cached,
        "definition": definition_of(step),
    }
    if step.scenario:
        entry["scenario"] = step.scenario
        entry["baseline"] = step.baseline
    entry["stale"] = bool(outputs) and step.state != Step.STATE_SUCCEEDED
    entry["outputs"] = outputs
    if step.HasField("error"):
        entry["error"] = step.error.message
    return entry


def _place(step: Step, output: str) -> str:
    """Where an output goes in the output folder."""
    suffix = "".join(Path(step.outputs[output].filename).suffixes)
    return f"{step.name}/{output}{suffix}"


def _possible_places(step: Step, out: OutputFolder) -> Iterator[str]:
    """Where a step's files lie since the last run, and where its other outputs might go."""
    written = out.written(step.name)
    made_before = {name.split("/")[1].partition(".")[0] for name in written}
    yield from written
    yield f"{step.name}/result.json"
    for field in find_method(step.run).response.DESCRIPTOR.fields:
        if field.message_type == Artifact.DESCRIPTOR and field.name not in made_before:
            yield from (f"{step.name}/{field.name}{suffix}" for suffix in _SUFFIXES)


def _files_at(name: str, out: OutputFolder) -> list[str]:
    path = path_inside(out.root, name)
    return [f"{name}/{member}" for member in folder_files(path)] if path.is_dir() else [name]


def _stage_step(
    client: Client, step: Step, outputs: dict[str, str], out: OutputFolder
) -> dict[str, Path]:
    """Download a step's response and outputs, and return each staged file by its place."""
    response = to_dict(unpack(client.operation(step.operation).response))
    staged = out.stage_json(f"{step.name}/result.json", response, sort=True)
    for output, name in outputs.items():
        path = client.download(step.outputs[output].id, path_inside(out.staging, name))
        if path.is_dir():
            staged |= {f"{name}/{member}": file for member, file in folder_files(path).items()}
        else:
            staged[name] = path
    return staged


def _earlier_outputs(run_file: Path) -> dict[str, dict[str, str]]:
    try:
        steps = json.loads(run_file.read_text(encoding="utf-8"))["steps"]
        return {name: dict(step["outputs"]) for name, step in steps.items()}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}
