"""Looking into a study: where its steps stand, and where an output came from."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from urbanloom.client import Client, read_study
from urbanloom.client.files import Upload
from urbanloom.client.status import RUNNING_AT, Standing, live_status, local_status
from urbanloom.errors import InputError, NotFoundError, UnavailableError
from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, items, to_json_line, unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceGetStudyRequest
from urbanloom.v1.common_pb2 import Source


def status_lines(study: str, out: Path | None) -> list[str]:
    standings = (
        _of_file(Path(study), out)
        if study.endswith(".toml") or Path(study).is_file()
        else _on_platform(study, "")
    )
    width = max(map(len, standings), default=0)
    return [
        f"{name:<{width}}  {word:<7}  {why}".rstrip() for name, (word, why) in standings.items()
    ]


def provenance_lines(output: str) -> list[str]:
    is_file = Path(output).exists()
    wanted = Upload.of(Path(output)).artifact_id() if is_file else output
    try:
        if os.environ.get("URBANLOOM_ADDRESS") or not is_id(wanted):
            with Client() as client:
                return list(_tree(client.describe, wanted, output, "", set()))
        from urbanloom.runtime.settings import Settings
        from urbanloom.runtime.store import Store

        return list(
            _tree(Store(Settings.from_environment().store).describe, wanted, output, "", set())
        )
    except NotFoundError:
        if is_file:
            raise InputError(
                f"{output} is not in the store. It has been changed, or was made on another platform."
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
    describe: Callable[[str], Any], artifact: str, called: str, indent: str, seen: set[str]
) -> Iterator[str]:
    found = describe(artifact)
    head, made = f"{indent}{called} ({found.artifact.id[:17]})", found.provenance
    if not made.method or made.operation in seen:
        yield f"{head}: {f'made by {made.method}, as above' if made.method else 'an input'}"
        return
    seen.add(made.operation)
    request = unpack(made.request)
    settings = {
        name: value
        for name, value in json.loads(to_json_line(request)).items()
        if '"file":' not in json.dumps(value)
    }
    yield f"{head}: made by {made.method}, code {made.code_version[:8]}"
    for name, value in settings.items():
        yield f"{indent}    {name} = {json.dumps(value, ensure_ascii=False)}"
    for field, value in request.ListFields():
        for source in (
            own
            for item in items(field, value)
            if isinstance(item, Message)
            for own in find(item, Source)
        ):
            yield from _tree(
                describe, source.file, f"{field.name}: {source.filename}", f"{indent}    ", seen
            )
