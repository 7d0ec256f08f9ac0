"""The services and their methods, as the protos describe them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from urbanloom.errors import InputError, suggest
from urbanloom.v1 import common_pb2

CATALOG = "catalog"
BUILT_IN = "urbanloom.v1"


@dataclass(frozen=True)
class Method:
    """One RPC."""

    service: "Service"
    descriptor: MethodDescriptor

    @cached_property
    def name(self) -> str:
        """As a study spells it: "graph.Build"."""
        return f"{self.service.name}.{self.descriptor.name}"

    @cached_property
    def handler(self) -> str:
        """The function in service.py that answers it."""
        return snake_case(self.descriptor.name)

    @cached_property
    def is_job(self) -> bool:
        return bool(self.descriptor.output_type.full_name == "google.longrunning.Operation")

    @cached_property
    def is_live(self) -> bool:
        """It works on the platform's state, and not on files alone."""
        return self.service.name == CATALOG or bool(option(self.descriptor, common_pb2.live))

    @property
    def is_unary(self) -> bool:
        return not (self.descriptor.client_streaming or self.descriptor.server_streaming)

    @cached_property
    def request(self) -> type[Message]:
        return message_factory.GetMessageClass(self.descriptor.input_type)

    @cached_property
    def response(self) -> type[Message]:
        """What the handler returns. For a job, that is what its operation ends with."""
        if not self.is_job:
            return message_factory.GetMessageClass(self.descriptor.output_type)
        operations = import_module("google.longrunning.operations_proto_pb2")
        info: Any = self.descriptor.GetOptions().Extensions[operations.operation_info]
        return message_type(
            f"{self.descriptor.containing_service.file.package}.{info.response_type}"
        )


@dataclass(frozen=True)
class Service:
    """One gRPC service, and the package whose service.py answers it."""

    name: str
    full_name: str
    proto_file: str
    package: str

    @cached_property
    def descriptor(self) -> ServiceDescriptor:
        import_module(self.proto_file.removesuffix(".proto").replace("/", ".") + "_pb2")
        found: ServiceDescriptor = descriptor_pool.Default().FindServiceByName(self.full_name)
        return found

    @cached_property
    def methods(self) -> list[Method]:
        return [Method(self, method) for method in self.descriptor.methods]


@cache
def services() -> dict[str, Service]:
    """Every service by its short name: the built-in ones, and those in URBANLOOM_PLUGINS."""
    found = {}
    for home, file in _proto_files():
        for service in file.service:
            name = snake_case(service.name.removesuffix("Service"))
            package = f"urbanloom.{name}" if home == BUILT_IN else home
            found[name] = Service(name, f"{file.package}.{service.name}", file.name, package)
    return found


def find_service(name: str) -> Service:
    if name not in services():
        raise InputError(f"There is no service '{name}'. {suggest(name, services())}")
    return services()[name]


def find_method(name: str, *, streamed: bool = False, live: bool = False) -> Method:
    """The method "service.Method", in any letter case.

    By default it must be one that a step may run. A client can also ask for `streamed` methods in
    place of unary ones, and for `live` ones.
    """
    runnable = _runnable(streamed, live)
    if name.lower() not in runnable:
        known = [method.name for method in runnable.values()]
        raise InputError(f"There is no method '{name}'. {suggest(name, known)}")
    return runnable[name.lower()]


def runnable_methods() -> list[Method]:
    """Every method that a step may run."""
    return list(_runnable().values())


@cache
def method_taking(request_type: str) -> Method:
    """The method whose request has this full name."""
    by_request = {method.descriptor.input_type.full_name: method for method in _all_methods()}
    return by_request[request_type]


def message_type(full_name: str) -> type[Message]:
    return message_factory.GetMessageClass(all_types().FindMessageTypeByName(full_name))


def all_types() -> descriptor_pool.DescriptorPool:
    """A study or a provenance may hold the messages of any service."""
    _runnable()  # Imports every service's stubs.
    return descriptor_pool.Default()


def comment(full_name: str) -> str:
    """The proto comment on a service, method, message, field or enum value."""
    return _comments().get(full_name, "")


def option(descriptor: Any, extension: Any) -> Any:
    """The value of one of Urbanloom's options on a field, a message or a method."""
    return descriptor.GetOptions().Extensions[extension]


def proto_files() -> list[descriptor_pb2.FileDescriptorProto]:
    """The files of the built-in services and of the plugins."""
    return [file for _, file in _proto_files()]


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _all_methods() -> Iterator[Method]:
    for service in services().values():
        yield from service.methods


@cache
def _runnable(streamed: bool = False, live: bool = False) -> dict[str, Method]:
    """By their names in lower case. The catalog's stubs are not imported for this."""
    methods = {}
    for service in services().values():
        if service.name == CATALOG:
            continue
        for method in service.methods:
            is_streamed = not method.is_unary
            if is_streamed == streamed and (live or not method.is_live):
                methods[method.name.lower()] = method
    return methods


@cache
def _proto_files() -> list[tuple[str, descriptor_pb2.FileDescriptorProto]]:
    files = []
    for home in [BUILT_IN, *os.environ.get("URBANLOOM_PLUGINS", "").replace(",", " ").split()]:
        content = Path(import_module(home).__path__[0], "descriptors.binpb").read_bytes()
        files += [
            (home, file) for file in descriptor_pb2.FileDescriptorSet.FromString(content).file
        ]
    return files


@cache
def _comments() -> dict[str, str]:
    comments: dict[str, str] = {}
    for file in proto_files():
        comments.update(_commented(file))
    return comments


def _commented(file: descriptor_pb2.FileDescriptorProto) -> Iterator[tuple[str, str]]:
    # A location's path alternates a field number and an index, from the file down to the element.
    for location in file.source_code_info.location:
        if location.leading_comments and len(location.path) % 2 == 0:
            element: Any = file
            name = file.package
            for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                element = getattr(element, element.DESCRIPTOR.fields_by_number[number].name)[index]
                name += f".{element.name}"
            yield name, " ".join(location.leading_comments.split())
