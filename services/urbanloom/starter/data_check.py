"""The check of a study's data: its quick steps, run in this process for their doubts alone."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from urbanloom.city.data_check import gather_doubts
from urbanloom.errors import UrbanloomError
from urbanloom.runtime.context import Job, handle
from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code
from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, outputs, unpack
from urbanloom.schema.scenarios import scoring_step
from urbanloom.schema.services import find_method
from urbanloom.schema.wiring import wire
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.common_pb2 import Artifact, Source
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

_OUTPUT = "data_check"
_DOUBTS_LISTED = 12  # Of each kind.


@dataclass
class DataCheck:
    """What the check found.

    Attributes:
        problems: Errors that would stop the study.
        lines: The doubts by kind, and which steps were checked.
    """

    problems: list[str]
    lines: list[str]


def check_data(study: Study, folder: Path) -> DataCheck:
    """Run each step that has an output data_check and reads only files or other such steps.

    A search is replaced by the method that scores the city as it is. `folder` is where the
    study's paths start.
    """
    cache_kernels_by_their_code()
    made: dict[str, dict[str, Artifact]] = {}
    postponed = []
    problems = []
    with tempfile.TemporaryDirectory(prefix="urbanloom-check-") as scratch:
        for step in filter(_checks_data, study.steps):
            quick_step = scoring_step(step) or step
            request = unpack(quick_step.request)
            if not _point_to_files(request, folder, made):
                postponed.append(step.name)
                continue
            try:
                job = _local_job(Path(scratch, step.name))
                made[step.name] = outputs(handle(find_method(quick_step.run), request, job))
            except UrbanloomError as error:
                problems.append(f"steps.{step.name}: {error}")
            except ModuleNotFoundError:
                postponed.append(step.name)  # Its service is installed only on a platform.

        paths = {name: Path(kept[_OUTPUT].id) for name, kept in made.items() if _OUTPUT in kept}
        lines = _in_lines(gather_doubts(paths)) if paths else []

    if made and not paths:
        lines.append(f"Nothing is doubtful in the data of these steps: {', '.join(made)}.")
    if postponed:
        lines.append(f"A run's report checks the data of these steps too: {', '.join(postponed)}.")
    return DataCheck(problems, lines)


def _checks_data(step: Step) -> bool:
    response_fields = find_method(step.run).response.DESCRIPTOR.fields_by_name
    return _OUTPUT in response_fields and not step.scenario


def _point_to_files(request: Any, folder: Path, made: dict[str, dict[str, Artifact]]) -> bool:
    """Give each input its path on this machine. False if one of them is not at hand."""
    for source in find(request, Source):
        link = wire(source.file)
        if link:
            step, output = link
            if output not in made.get(step, {}):
                return False
            source.file = made[step][output].id
        elif is_id(source.file):
            return False
        else:
            source.file = str(folder / Path(source.file).expanduser())
    return True


def _local_job(folder: Path) -> Job:
    """A job without a platform, in which an artifact's id is its path."""
    folder.mkdir()
    calls: list[WorkerCall] = []

    def answer() -> WorkerReply:
        call = calls[-1]
        if call.fetch:
            return WorkerReply(path=call.fetch)
        return WorkerReply(artifact=Artifact(id=call.keep))

    return Job(folder, calls.append, answer)


def _in_lines(doubts: Any) -> list[str]:
    lines = []
    for kind, rows in doubts.groupby("kind", sort=False):
        lines.append(f"{kind} ({len(rows):,}):")
        for doubt in rows.head(_DOUBTS_LISTED).itertuples():
            place = f"lat {doubt.lat:.5f}, lon {doubt.lon:.5f}"
            lines.append(f"  {doubt.what or 'A place'} ({place}): {doubt.problem}")
        if len(rows) > _DOUBTS_LISTED:
            lines.append(f"  And {len(rows) - _DOUBTS_LISTED:,} more, which a run's report maps.")
    return lines
