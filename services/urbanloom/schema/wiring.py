"""What each step of a study reads."""

from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, fingerprint, unpack
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.common_pb2 import Source


def files(step: Step) -> list[str]:
    """Each path, id and "@step.output" that a step reads."""
    return [source.file for source in find(unpack(step.request), Source)]


def wire(file: str) -> tuple[str, str] | None:
    """The step and the output in "@step.output"."""
    step, _, output = file[1:].partition(".")
    return (step, output) if file.startswith("@") else None


def upstream(step: Step) -> list[str]:
    return sorted({link[0] for link in map(wire, files(step)) if link})


def requests_of(study: Study) -> dict[str, str]:
    """Equal for two studies that ask the same, if their inputs are equal too."""
    return {step.name: fingerprint(step.request) for step in study.steps}


def input_ids(study: Study) -> dict[str, str]:
    return {path: artifact.id for path, artifact in study.inputs.items()}


def input_paths(study: Study) -> list[str]:
    read = (file for step in study.steps for file in files(step))
    return list(dict.fromkeys(file for file in read if not wire(file) and not is_id(file)))
