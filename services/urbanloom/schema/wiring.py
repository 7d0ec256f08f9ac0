"""What each step of a study reads."""

from collections.abc import Callable

from google.protobuf.message import Message

from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, fingerprint, items, may_hold, unpack
from urbanloom.schema.services import option
from urbanloom.v1 import changes_pb2
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.common_pb2 import Source


def files(step: Step) -> list[str]:
    """Each path, id and "@step.output" that a step reads."""
    return [source.file for source in find(unpack(step.request), Source)]


def wire(file: str) -> tuple[str, str] | None:
    """The step and the output in "@step.output", or None for a path or an id."""
    if not file.startswith("@"):
        return None
    step, _, output = file.removeprefix("@").partition(".")
    return step, output


def upstream(step: Step) -> list[str]:
    """The names of the steps that a step reads from."""
    return steps_read_by(unpack(step.request))


def steps_read_by(request: Message) -> list[str]:
    links = [wire(source.file) for source in find(request, Source)]
    return sorted({link[0] for link in links if link})


def leave_out_lacking(request: Message, is_lacking: Callable[[str, str], bool]) -> None:
    """Clear each input marked `may_lack` for which `is_lacking(step, output)` holds."""
    for field, value in request.ListFields():
        if option(field, changes_pb2.may_lack):
            link = wire(value.file)
            if link and is_lacking(*link):
                request.ClearField(field.name)
        elif may_hold(field.message_type, Source.DESCRIPTOR):
            for item in items(field, value):
                leave_out_lacking(item, is_lacking)


def requests_of(study: Study) -> dict[str, str]:
    """Equal for two studies that ask the same, if their inputs are equal too."""
    return {step.name: fingerprint(step.request) for step in study.steps}


def input_ids(study: Study) -> dict[str, str]:
    return {path: artifact.id for path, artifact in study.inputs.items()}


def input_paths(study: Study) -> list[str]:
    """The user's own files that a study reads, each once."""
    paths = []
    for step in study.steps:
        paths += [file for file in files(step) if not wire(file) and not is_id(file)]
    return list(dict.fromkeys(paths))
