"""What a method's results depend on besides their inputs: its code, its messages and its libraries."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2

from urbanloom.runtime.call_graph import Definition, Name, code_digest, reachable
from urbanloom.runtime.extras import installed_version, science_libraries
from urbanloom.runtime.settings import Settings
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.messages import digest
from urbanloom.schema.services import Method, method_taking, services


class _Code(NamedTuple):
    """What a method's handler can reach."""

    version: str
    requests: list[str]  # The method's own, and those of its child jobs.
    reads_the_jar: bool


@cache
def code_version(method: Method) -> str:
    """The key of a method's results and checkpoints. It changes only if they could."""
    code = _remembered_code(method)
    methods = [method_taking(request) for request in code.requests]
    messages = [kind.DESCRIPTOR for each in methods for kind in (each.request, each.response)]
    libraries = {name for each in methods for name in science_libraries(each.service)}
    return digest(
        code.version,
        _message_definitions(messages),
        sys.version_info[:2],
        [(name, installed_version(name)) for name in sorted(libraries)],
        _jar_id() if code.reads_the_jar else "",
    )


def _remembered_code(method: Method) -> _Code:
    """Parsing a service's source takes longer than answering its jobs from earlier results."""
    folder = Settings.from_environment().kernels.expanduser() / "methods"
    note = folder / digest(method.name, sys.version, _all_source())
    with suppress(OSError, ValueError):
        return _Code(*json.loads(note.read_bytes()))
    code = _find_code(method)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps(code))
    return code


@cache
def _all_source() -> str:
    packages = {service.package.partition(".")[0] for service in services().values()}
    folders = [Path(import_module(package).__path__[0]) for package in sorted(packages)]
    return digest(*(file_id(path) for folder in folders for path in sorted(folder.rglob("*.py"))))


def _find_code(method: Method) -> _Code:
    """A job's result holds those of its children, which are the methods whose requests it names."""
    by_request = {
        other.descriptor.input_type.name: other
        for service in services().values()
        for other in service.methods
        if not other.is_live
    }
    methods = [method]
    definitions: dict[Name, Definition] = {}
    for parent in methods:
        definitions |= reachable(Name(f"{parent.service.package}.service", parent.handler))
        named = {word for found in definitions.values() for word in found.attributes}
        children = (by_request[word] for word in sorted(named & by_request.keys()))
        methods.extend(child for child in children if child not in methods)
    # Settings say where and how fast a job runs, and not what it gives.
    science = {
        name: found for name, found in definitions.items() if name.module != Settings.__module__
    }
    return _Code(
        version=code_digest(science),
        requests=[each.descriptor.input_type.full_name for each in methods],
        reads_the_jar=any("matsim_jar" in found.attributes for found in science.values()),
    )


def _message_definitions(messages: Iterable[Any]) -> list[tuple[str, bytes]]:
    """These messages, and every message and enum in their fields, without comments."""
    found: dict[str, bytes] = {}
    waiting = list(messages)
    while waiting:
        kind = waiting.pop()
        if kind.full_name in found:
            continue
        fields = getattr(kind, "fields", None)
        is_enum = fields is None
        proto = (
            descriptor_pb2.EnumDescriptorProto() if is_enum else descriptor_pb2.DescriptorProto()
        )
        kind.CopyToProto(proto)
        found[kind.full_name] = proto.SerializeToString(deterministic=True)
        for field in fields or ():
            if inner := field.message_type or field.enum_type:
                waiting.append(inner)
    return sorted(found.items())


@cache
def _jar_id() -> str:
    jar = Path(Settings.from_environment().matsim_jar).expanduser()
    return file_id(jar) if jar.is_file() else ""
