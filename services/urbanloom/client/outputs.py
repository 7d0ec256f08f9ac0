"""A study's output folder: run.json, and a folder for each step."""

import json
import shutil
from pathlib import Path
from typing import Any

from urbanloom.client.client import Client
from urbanloom.schema.artifacts import path_inside
from urbanloom.schema.messages import digest, enum_word, pack, to_dict, unpack
from urbanloom.v1.catalog_pb2 import Step, Study


def save_outputs(client: Client, study: Study, folder: Path) -> None:
    """Write what the steps made. A step that did not succeed keeps its earlier files, marked stale."""
    run_file = folder / "run.json"
    earlier = _earlier_outputs(run_file)
    steps = {}
    for step in study.steps:
        old = earlier.get(step.name, {})
        succeeded = step.state == Step.STATE_SUCCEEDED
        steps[step.name] = {
            "run": step.run,
            "state": enum_word(step, "state"),
            "seconds": round(step.seconds, 3),
            "cached": step.cached,
            "definition": definition_of(step),
            **({"scenario": step.scenario, "baseline": step.baseline} if step.scenario else {}),
            "stale": bool(old) and not succeeded,
            "outputs": _save_step(client, step, folder, old) if succeeded else old,
            **({"error": step.error.message} if step.HasField("error") else {}),
        }
    inputs = {path: study.inputs[path].id for path in sorted(study.inputs)}
    write_json(run_file, {"name": study.name, "description": study.description, "inputs": inputs, "steps": steps})


def definition_of(step: Step) -> str:
    """Changes when the step's table in the study file does."""
    return digest(step.run, pack(unpack(step.request)).value)


def _save_step(client: Client, step: Step, folder: Path, old: dict[str, str]) -> dict[str, str]:
    saved = {
        name: f"{step.name}/{name}{''.join(Path(step.outputs[name].filename).suffixes)}"
        for name in sorted(step.outputs)
    }
    # Only what an earlier run wrote is removed, never a file of the user's.
    for path in (path_inside(folder, inside) for inside in old.values()):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.relative_to(folder).as_posix() not in saved.values():
            path.unlink(missing_ok=True)
    for name, inside in saved.items():
        client.download(step.outputs[name].id, path_inside(folder, inside))
    write_json(
        folder / step.name / "result.json", to_dict(unpack(client.operation(step.operation).response)), sort=True
    )
    return saved


def _earlier_outputs(run_file: Path) -> dict[str, dict[str, str]]:
    try:
        steps = json.loads(run_file.read_text(encoding="utf-8"))["steps"]
        return {name: dict(step["outputs"]) for name, step in steps.items()}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def write_json(path: Path, content: dict[str, Any], *, sort: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2, sort_keys=sort, ensure_ascii=False) + "\n", encoding="utf-8")
