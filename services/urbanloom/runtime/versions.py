"""What a method's results depend on besides their inputs: code, messages, libraries and files."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor

from urbanloom.runtime.call_graph import Definition, Name, code_digest, reachable
from urbanloom.runtime.declarations import declared_server_files, server_file
from urbanloom.runtime.extras import installed_version, science_libraries
from urbanloom.runtime.settings import Settings
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.changes import kinds, taken_kinds
from urbanloom.schema.messages import digest
from urbanloom.schema.services import Method, method_taking, services
from urbanloom.v1.changes_pb2 import Change


class _Code(NamedTuple):
    """What a method's handler can reach."""

    version: str
    requests: list[str]  # The method's own, and those of its child jobs.
    server_files: list[str]  # The variables of those that it may read.


@cache
def code_version(method: Method) -> str:
    """The key of a method's results and checkpoints. It changes only if they could."""
    code = _remembered_code(method)
    messages = []
    libraries: set[str] = set()
    for reached in map(method_taking, code.requests):
        messages += [reached.request.DESCRIPTOR, reached.response.DESCRIPTOR]
        libraries |= science_libraries(reached.service)
    return digest(
        code.version,
        _message_definitions(messages),
        sys.version_info[:2],
        [(name, installed_version(name)) for name in sorted(libraries)],
        [_server_file_id(variable) for variable in code.server_files],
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
    """A hash of every Python file of Urbanloom and its plugins."""
    packages = {service.package.partition(".")[0] for service in services().values()}
    paths: list[Path] = []
    for package in sorted(packages):
        folder = Path(import_module(package).__path__[0])
        paths += sorted(folder.rglob("*.py"))
    return digest(*map(file_id, paths))


def _find_code(method: Method) -> _Code:
    """A job's result holds those of its children, which are the methods whose requests it names."""
    by_request = _methods_by_request()
    methods = [method]
    definitions: dict[Name, Definition] = {}
    for parent in methods:  # The list grows as children are found.
        definitions |= reachable(Name(f"{parent.service.package}.service", parent.handler))
        words = set[str]().union(*(found.attributes for found in definitions.values()))
        children = (by_request[word] for word in sorted(words & by_request.keys()))
        methods.extend(child for child in children if child not in methods)

    # Settings say where and how fast a job runs, and not what it gives.
    science = {
        name: found for name, found in definitions.items() if name.module != Settings.__module__
    }
    texts = set[str]().union(*(found.texts for found in science.values()))
    return _Code(
        version=code_digest(science),
        requests=[reached.descriptor.input_type.full_name for reached in methods],
        server_files=sorted(texts & declared_server_files()),
    )


def _methods_by_request() -> dict[str, Method]:
    """Every method that can be a child job, by the short name of its request."""
    found = {}
    for service in services().values():
        for method in service.methods:
            if not method.is_live:
                found[method.descriptor.input_type.name] = method
    return found


def _message_definitions(messages: Iterable[Any]) -> list[tuple[str, bytes]]:
    """These messages, and every message and enum that they can hold, without comments."""
    found: dict[str, bytes] = {}
    waiting = list(messages)
    while waiting:
        descriptor = waiting.pop()
        if descriptor.full_name in found:
            continue

        proto: Any
        if isinstance(descriptor, EnumDescriptor):
            proto = descriptor_pb2.EnumDescriptorProto()
        else:
            proto = descriptor_pb2.DescriptorProto()
            for field in descriptor.fields:
                waiting += _types_in(field)
        descriptor.CopyToProto(proto)
        found[descriptor.full_name] = proto.SerializeToString(deterministic=True)
    return sorted(found.items())


def _types_in(field: FieldDescriptor) -> list[Any]:
    """A change's settings are untyped on the wire, so the messages of its kinds count too."""
    if field.message_type == Change.DESCRIPTOR:
        taken = taken_kinds(field) or kinds()
        settings = [kind.settings.DESCRIPTOR for name, kind in kinds().items() if name in taken]
        return [Change.DESCRIPTOR, *settings]
    inner = field.message_type or field.enum_type
    return [inner] if inner else []


@cache
def _server_file_id(variable: str) -> str:
    path = server_file(variable)
    return file_id(path) if path and path.is_file() else ""
