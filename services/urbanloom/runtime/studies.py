"""How a study changes. These functions edit one record and touch nothing else."""

from collections.abc import Callable, Mapping
from functools import partial

from google.protobuf import any_pb2
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from urbanloom.errors import ConflictError, InputError, suggest
from urbanloom.runtime import operations
from urbanloom.runtime.events import new_event
from urbanloom.schema.artifacts import INPUTS, is_id
from urbanloom.schema.messages import (
    clone,
    digest,
    find,
    fingerprint,
    outputs,
    pack,
    point_to,
    unpack,
)
from urbanloom.schema.services import CATALOG
from urbanloom.schema.status import to_status
from urbanloom.schema.wiring import (
    input_ids,
    input_paths,
    leave_out_lacking,
    requests_of,
    steps_read_by,
    wire,
)
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.common_pb2 import Artifact, OperationMetadata, Source
from urbanloom.v1.events_pb2 import EventData
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord

_STEP_STATES = {
    operations.QUEUED: Step.STATE_RUNNING,
    operations.SUCCEEDED: Step.STATE_SUCCEEDED,
    operations.FAILED: Step.STATE_FAILED,
    operations.CANCELLED: Step.STATE_CANCELLED,
}
_BROKEN = (Step.STATE_FAILED, Step.STATE_CANCELLED, Step.STATE_BLOCKED)


def change(
    record: StudyRecord,
    edit: Callable[[StudyRecord], None],
    *,
    now: Timestamp,
    nonce: str,
    trace: str = "",
) -> None:
    """Make one edit, start what can now start, and note what the append must cause."""
    before = clone(record)
    edit(record)
    if record == before:
        return
    record.nonce = record.nonce or nonce
    if record.study.revision != before.study.revision:
        record.traceparent = trace
    if record.HasField("study"):
        _advance(record)

    del record.events[:]
    del record.superseded[:]
    still_wanted = {memo.job.name for memo in record.memos.values()}
    record.superseded.extend(
        job.name for job in running_jobs(before) if job.name not in still_wanted
    )
    _announce(record, before.study, now)


def apply(
    record: StudyRecord,
    definition: Study,
    inputs: Mapping[str, Artifact],
    expected_revision: int | None = None,
) -> None:
    """Replace the steps. Each keeps its last outputs, and is asked again."""
    known = {**record.study.inputs, **inputs}
    study = Study(
        name=definition.name, description=definition.description, revision=record.study.revision + 1
    )
    for path in input_paths(definition):
        if path not in known:
            raise InputError(
                f"The study reads '{path}', which has not been uploaded. "
                f"Give it in inputs, or upload it under the name {study.name}/{INPUTS}/{path}."
            )
        study.inputs[path].CopyFrom(known[path])

    has_same_steps = requests_of(definition) == requests_of(record.study)
    if has_same_steps and input_ids(study) == input_ids(record.study):
        study.origin = record.study.origin or definition.origin
    else:
        _require_right_to_replace(record.study, definition, expected_revision)
        study.origin = definition.origin

    earlier_steps = {(step.name, step.run): step for step in record.study.steps}
    for wanted in definition.steps:
        step = study.steps.add()
        step.CopyFrom(earlier_steps.pop((wanted.name, wanted.run), wanted))
        step.request.CopyFrom(wanted.request)
        step.scenario = wanted.scenario
        step.baseline = wanted.baseline
    for name, _ in earlier_steps:  # The steps that are left over have been removed.
        del record.memos[name]
    for memo in record.memos.values():
        memo.ask_again = operations.is_done(memo.job)
    record.study.CopyFrom(study)


def exists(record: StudyRecord) -> bool:
    """Whether a study has been applied. Inputs uploaded under its name do not make one."""
    return bool(record.study.steps)


def move_input(record: StudyRecord, study: str, path: str, artifact: Artifact) -> None:
    """Point an input at an artifact. Inputs may be uploaded before their study is applied."""
    inputs = record.study.inputs
    if record.study.steps and path not in inputs:
        raise InputError(f"The study {study} reads no input '{path}'. {suggest(path, inputs)}")
    if path not in inputs or inputs[path].id != artifact.id:
        record.study.name = study
        record.study.revision += 1
        inputs[path].CopyFrom(artifact)


def accept(record: StudyRecord, ended: OperationRecord) -> None:
    """Take an operation's outcome, if the operation is still its step's."""
    if all(job.name != ended.name for job in running_jobs(record)):
        return
    step = next(step for step in record.study.steps if step.name == ended.metadata.step)
    memo = record.memos[step.name]
    metadata = ended.metadata
    memo.job.metadata.state = metadata.state
    step.cached = metadata.cached
    if metadata.HasField("start_time"):
        nanoseconds = metadata.end_time.ToNanoseconds() - metadata.start_time.ToNanoseconds()
        step.seconds = nanoseconds / 1e9
    if metadata.state == operations.SUCCEEDED:
        memo.answered = fingerprint(ended.request)
        step.outputs.clear()
        for name, artifact in outputs(unpack(ended.response)).items():
            step.outputs[name].CopyFrom(artifact)
    else:
        step.error.CopyFrom(ended.error)


def delete(record: StudyRecord) -> None:
    record.ClearField("study")
    record.ClearField("archive")
    record.memos.clear()


def running_jobs(record: StudyRecord) -> list[OperationRecord]:
    """The operations that the study's steps are waiting for."""
    jobs = (record.memos[name].job for name in sorted(record.memos))
    return [job for job in jobs if job.metadata.state == operations.QUEUED]


def names(study: Study) -> dict[str, Artifact]:
    """What each of a study's names points to."""
    groups = {INPUTS: study.inputs, **{step.name: step.outputs for step in study.steps}}
    found = {}
    for group, artifacts in groups.items():
        for key in sorted(artifacts):
            found[f"{study.name}/{group}/{key}"] = artifacts[key]
    return found


def _require_right_to_replace(current: Study, wanted: Study, expected_revision: int | None) -> None:
    """Only the file that a study came from may replace it, or a caller who knows its revision."""
    revision = current.revision if current.steps else 0
    if expected_revision is not None:
        if expected_revision != revision:
            raise ConflictError(
                f"The study '{wanted.name}' is at revision {revision}, not {expected_revision}."
            )
    elif current.steps and not (wanted.origin and wanted.origin == current.origin):
        raise ConflictError(
            f"The platform has a different study called '{wanted.name}', which was not applied "
            'from your file. Give yours a name of its own (name = "..."). To replace that one, '
            f"give --expected-revision {revision}, or expected_revision in the request."
        )


def _advance(record: StudyRecord) -> None:
    """Bring each step's state up to date. A step comes after all those that it reads from."""
    steps = {step.name: step for step in record.study.steps}
    doubtful: set[str] = set()  # Steps whose outputs are missing, or about to change.
    unsettled: set[str] = set()  # Steps that have yet to end.
    for step in steps.values():
        memo = record.memos[step.name]
        asked = unpack(step.request)
        leave_out_lacking(asked, partial(_will_lack, steps))
        producers = [steps[name] for name in steps_read_by(asked)]
        is_ready = not any(producer.name in doubtful for producer in producers)
        request = _resolve(asked, record.study, steps) if is_ready else None
        wanted = fingerprint(request) if request else ""

        # An earlier success stands while its inputs are in doubt: they may come back the same.
        is_shelved = request is None and memo.job.metadata.state == operations.SUCCEEDED
        if memo.HasField("job") and fingerprint(memo.job.request) != wanted and not is_shelved:
            memo.ClearField("job")

        needs_job = memo.ask_again or not memo.HasField("job")
        if any(producer.state in _BROKEN for producer in producers):
            step.state = Step.STATE_BLOCKED
        elif any(producer.state != Step.STATE_SUCCEEDED for producer in producers):
            step.state = Step.STATE_WAITING
        elif request is None:
            step.state = Step.STATE_FAILED
            error = InputError("A step that it reads from did not make that output.")
            step.error.CopyFrom(to_status(error))
        elif needs_job and step.baseline in unsettled:
            # A scenario may start from its baseline's result, which would then be computed twice.
            step.state = Step.STATE_WAITING
        else:
            if needs_job:
                _start(record, step, request)
            step.state = _STEP_STATES[memo.job.metadata.state]

        if not wanted or wanted != memo.answered or step.state in _BROKEN:
            doubtful.add(step.name)
        step.stale = bool(memo.answered) and step.name in doubtful
        if step.state in (Step.STATE_RUNNING, Step.STATE_WAITING):
            unsettled.add(step.name)

    record.study.settled = not unsettled


def _will_lack(steps: Mapping[str, Step], name: str, output: str) -> bool:
    """Whether a step has ended without making an output."""
    step = steps[name]
    if step.state == Step.STATE_SUCCEEDED:
        return output not in step.outputs
    return step.state in _BROKEN


def _resolve(request: Message, study: Study, steps: Mapping[str, Step]) -> any_pb2.Any | None:
    """A step's request with an id for each file, or None if an output is missing."""
    for source in find(request, Source):
        if is_id(source.file):
            continue
        link = wire(source.file)
        if link:
            producer, output = link
            artifact = steps[producer].outputs.get(output)
        else:
            artifact = study.inputs[source.file]
        if artifact is None:
            return None
        point_to(source, artifact)
    return pack(request)


def _start(record: StudyRecord, step: Step, request: any_pb2.Any) -> None:
    """Note the operation that a step needs. The reactor creates it."""
    study = record.study
    memo = record.memos[step.name]
    belongs_to = OperationMetadata(
        study=study.name, step=step.name, revision=study.revision, traceparent=record.traceparent
    )
    operation_id = digest(record.nonce, record.version, step.name)
    memo.job.CopyFrom(operations.new_operation(operation_id, request, belongs_to))
    memo.ask_again = False

    step.operation = memo.job.name
    step.seconds = 0
    step.cached = False
    step.ClearField("error")


def _announce(record: StudyRecord, before: Study, now: Timestamp) -> None:
    """Note an event for each name that has moved, and each step that has gone stale."""
    study = record.study

    def add(service: str, what: str, about: str, data: EventData) -> None:
        data.study = study.name
        data.revision = study.revision
        event_id = digest(record.nonce, record.version, what, about)
        event = new_event(event_id, service, what, about, now, data, record.traceparent)
        record.events.append(event)

    service_of = {INPUTS: CATALOG}
    for step in study.steps:
        service_of[step.name] = step.run.partition(".")[0]

    earlier_ids = {name: artifact.id for name, artifact in names(before).items()}
    for name, artifact in names(study).items():
        if earlier_ids.get(name) != artifact.id:
            _, group, _ = name.split("/", 2)
            data = EventData(step="" if group == INPUTS else group, name=name, artifact=artifact)
            add(service_of[group], "moved", name, data)

    were_stale = {step.name for step in before.steps if step.stale}
    for step in study.steps:
        if step.stale and step.name not in were_stale:
            data = EventData(step=step.name, method=step.run)
            add(service_of[step.name], "stale", f"{study.name}/{step.name}", data)
