"""Urbanloom's own files in an output folder that has no ledger.

Release 0.1.0 wrote none, and a copy of a folder may lack its hidden files. Each step's result.json
still has the ids of its outputs, which show whether they have been edited.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from urbanloom.client import owners
from urbanloom.schema.artifacts import file_id, folder_files, folder_id, ids_in

_SINGLE_JOB = re.compile(r"[a-z]+-[0-9a-f]{8}")  # The name of its one-step study.
_REPORT_MARK = b'<meta name="made-from"'
_REPORT_FOLLOWS_WITHIN_S = 120


def written_without_a_ledger(root: Path) -> Iterator[tuple[str, str, str]]:
    """The path, the id and the owner of each file that Urbanloom wrote in a folder."""
    try:
        run = json.loads((root / "run.json").read_bytes())
        methods = {name: step["run"] for name, step in run["steps"].items() if step["definition"]}
        is_single_job = _SINGLE_JOB.fullmatch(run["name"]) and len(methods) == 1
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return
    summary_owner = owners.ANYONE if is_single_job else owners.of_study(run["name"])
    for path in _summaries(root):
        yield path.name, file_id(path), summary_owner
    for result in root.glob("*/result.json"):
        step = result.parent.name
        owner = summary_owner if step in methods else owners.ANYONE
        if is_single_job and step in methods:
            owner = owners.of_single_job(methods[step])
        for path in _step_files(result, is_listed=step in methods):
            yield path.relative_to(root).as_posix(), file_id(path), owner


def _summaries(root: Path) -> list[Path]:
    """run.json and the files that sum it up. No ids of those are kept, but they are as old."""
    run_file = root / "run.json"
    latest = run_file.stat().st_mtime + _REPORT_FOLLOWS_WITHIN_S
    found = [run_file]
    for name, mark in (("report.html", _REPORT_MARK), ("scenarios.csv", b"scenario,measure,")):
        path = root / name
        if path.is_file() and path.stat().st_mtime <= latest and mark in path.read_bytes()[:500]:
            found.append(path)
    return found


def _step_files(result: Path, *, is_listed: bool) -> list[Path]:
    output_ids = ids_in(result.read_bytes())
    found: list[Path] = []
    for path in result.parent.iterdir():
        if path.is_dir():
            members = folder_files(path)
            if folder_id({name: file_id(member) for name, member in members.items()}) in output_ids:
                found.extend(members.values())
        elif path.is_file() and file_id(path) in output_ids:
            found.append(path)
    return [*found, result] if found or is_listed else []
