"""The kinds of change, as the protos of every service and plugin declare them."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from urbanloom.errors import InputError, suggest
from urbanloom.schema.services import option, proto_files
from urbanloom.v1 import changes_pb2


@dataclass(frozen=True)
class Kind:
    """A kind of change: how its place and time may be given, and the message of its settings."""

    declared: changes_pb2.ChangeKind
    settings: type[Message]


@cache
def kinds() -> dict[str, Kind]:
    """Every kind by its name, in the order of their declarations."""
    found: dict[str, Kind] = {}
    for file in proto_files():
        stubs: Any = import_module(file.name.removesuffix(".proto").replace("/", ".") + "_pb2")
        for message in stubs.DESCRIPTOR.message_types_by_name.values():
            declared = option(message, changes_pb2.change_kind)
            if declared.name in found:
                raise InputError(f"Two messages declare the kind of change '{declared.name}'.")
            if declared.name:
                found[declared.name] = Kind(declared, message_factory.GetMessageClass(message))
    return found


def find_kind(name: str, where: str = "") -> Kind:
    if name not in kinds():
        raise InputError(f"{where}kind cannot be '{name}'. {suggest(name, kinds())}")
    return kinds()[name]


def taken_kinds(field: FieldDescriptor) -> list[str]:
    """The kinds of change that a request's field takes."""
    return list(option(field, changes_pb2.takes))
