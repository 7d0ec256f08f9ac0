"""Looking into a study: where its steps stand, and where an output came from."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from urbanloom.cli.change_help import kinds_of
from urbanloom.client import Client, read_study
from urbanloom.client.files import Upload
from urbanloom.client.status import RUNNING_AT, Standing, live_status, local_status
from urbanloom.errors import InputError, NotFoundError, UnavailableError
from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import fields_of, find, items, to_json_line, unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceGetStudyRequest
from urbanloom.v1.common_pb2 import Source


def status_lines(study: str, out: Path | None) -> list[str]:
    """A line for each step of a study file, or of a study on the platform."""
    if study.endswith(".toml") or Path(study).is_file():
        standings = _of_file(Path(study), out)
    else:
        standings = _on_platform(study, "")
    width = max(map(len, standings), default=0)
    return [
        f"{name:<{width}}  {word:<7}  {why}".rstrip() for name, (word, why) in standings.items()
    ]


def provenance_lines(output: str) -> list[str]:
    """The tree of jobs and inputs behind a file, an id or a name."""
    is_file = Path(output).exists()
    wanted = Upload.of(Path(output)).artifact_id() if is_file else output
    try:
        if os.environ.get("URBANLOOM_ADDRESS") or not is_id(wanted):
            with Client() as client:
                return list(_tree(client.describe, wanted, output, "", set()))

        from urbanloom.runtime.settings import Settings
        from urbanloom.runtime.store import Store

        store = Store(Settings.from_environment().store)
        return list(_tree(store.describe, wanted, output, "", set()))
    except NotFoundError:
        if is_file:
            raise InputError(
                f"{output} is not in the store. "
                "It has been changed, or was made on another platform."
            ) from None
        raise


def _of_file(path: Path, out: Path | None) -> dict[str, Standing]:
    study = read_study(path)
    out = out or Path("out", study.name)
    with suppress(OSError, UnavailableError, NotFoundError):
        return _on_platform(study.name, (out / RUNNING_AT).read_text())
    return local_status(study, path.parent, out)


def _on_platform(name: str, address: str) -> dict[str, Standing]:
    with Client(address) as client:
        return live_status(client.send(CatalogServiceGetStudyRequest(name=name)).study)


def _tree(
    describe: Callable[[str], Any], artifact: str, label: str, indent: str, seen: set[str]
) -> Iterator[str]:
    """An artifact's job, its settings and its inputs. `seen` has the jobs shown so far."""
    found = describe(artifact)
    provenance = found.provenance
    head = f"{indent}{label} ({found.artifact.id[:17]})"
    if not provenance.method:
        yield f"{head}: an input"
        return
    if provenance.operation in seen:
        yield f"{head}: made by {provenance.method}, as above"
        return
    seen.add(provenance.operation)

    yield f"{head}: made by {provenance.method}, code {provenance.code_version[:8]}"
    request = unpack(provenance.request)
    indent += "    "
    for name, value in _settings_of(request).items():
        yield f"{indent}{name} = {json.dumps(value, ensure_ascii=False)}"
    for name, source in _inputs_of(request):
        yield from _tree(describe, source.file, f"{name}: {source.filename}", indent, seen)


def _settings_of(request: Message) -> dict[str, Any]:
    """A request's fields as JSON values, without its files, which the tree shows as branches."""
    fields = fields_of(request)
    settings = {}
    for name, value in json.loads(to_json_line(request)).items():
        if kinds_of(fields[name]):
            for change in value if fields[name].is_repeated else [value]:
                if "place" in change:
                    change["place"] = change["place"].get("filename", "")
            settings[name] = value
        elif '"file":' not in json.dumps(value):
            settings[name] = value
    return settings


def _inputs_of(request: Message) -> Iterator[tuple[str, Source]]:
    """Each input at any depth, with the name of the request's own field that holds it."""
    for field, value in request.ListFields():
        for item in items(field, value):
            if isinstance(item, Message):
                for source in find(item, Source):
                    yield field.name, source
