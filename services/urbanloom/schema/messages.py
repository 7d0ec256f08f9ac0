"""Work on any message: unpack it, find what it holds, fingerprint it."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from google.protobuf import any_pb2, json_format
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from urbanloom.schema.services import all_types, message_type, snake_case
from urbanloom.v1.common_pb2 import Artifact, Codes, Source

M = TypeVar("M", bound=Message)


def pack(message: Message) -> any_pb2.Any:
    packed = any_pb2.Any()
    packed.Pack(message, deterministic=True)
    return packed


def unpack(packed: any_pb2.Any) -> Any:
    return message_type(packed.TypeName()).FromString(packed.value)


def fields_of(message: Message) -> Mapping[str, FieldDescriptor]:
    fields: Any = message.DESCRIPTOR.fields_by_name
    return dict(fields)


def clone(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


@cache
def is_map(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def items(field: FieldDescriptor, value: Any) -> list[Any]:
    """A field's values, whether it is single, repeated or a map."""
    if is_map(field):
        return [value[key] for key in sorted(value)]
    return list(value) if field.is_repeated else [value]


def find(message: Message, kind: type[M]) -> Iterator[M]:
    """Every message of one kind inside another, at any depth."""
    if isinstance(message, kind):
        yield message
        return
    for field, value in message.ListFields():
        if may_hold(field.message_type, kind.DESCRIPTOR):
            for item in items(field, value):
                if isinstance(item, Message):
                    yield from find(item, kind)


@cache
def may_hold(outer: Any, inner: Any, within: frozenset[Any] = frozenset()) -> bool:
    """Whether one type of message can contain another, or is it.

    With this, a search passes over a request's thousands of points. `within` has the types that
    are being searched already, since a type may contain itself.
    """
    if outer is None or outer in within:
        return False
    if outer == inner:
        return True
    return any(may_hold(field.message_type, inner, within | {outer}) for field in outer.fields)


def point_to(source: Source, artifact: Artifact) -> None:
    """Resolve a source. Errors go on calling the file what the user calls it."""
    source.file = artifact.id
    source.filename = source.filename or artifact.filename


def outputs(response: Message) -> dict[str, Artifact]:
    """A response's top-level artifacts, by field name."""
    return {
        field.name: value for field, value in response.ListFields() if isinstance(value, Artifact)
    }


def figures(response: Message) -> dict[str, float]:
    """A response's top-level numbers, by field name."""
    numbers = {}
    for field in response.DESCRIPTOR.fields:
        is_absent = field.has_presence and not response.HasField(field.name)
        value = getattr(response, field.name)
        if field.enum_type is None and not is_absent and type(value) in (int, float):
            numbers[field.name] = value
    return numbers


def fingerprint(request: any_pb2.Any) -> str:
    """Equal for resolved requests that must give the same result, whatever their files' names."""
    message = unpack(request)
    for source in find(message, Source):
        source.ClearField("filename")
    return digest(request.TypeName(), message.SerializeToString(deterministic=True))


def digest(*parts: object) -> str:
    """A short, stable hash of strings, numbers and bytes."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def enum_words(enum: EnumDescriptor) -> dict[str, int]:
    """An enum's values as users write them: PAIRING_NEAREST is "nearest"."""
    prefix = f"{snake_case(enum.name)}_"
    return {
        value.name.lower().removeprefix(prefix): value.number
        for value in enum.values
        if value.number
    }


def enum_word(message: Message, field: str) -> str:
    """The word for an enum field's value."""
    return _word(fields_of(message)[field], getattr(message, field))


def given(message: Message, *names: str) -> dict[str, Any]:
    """The fields that the user set (all, or those named), as plain keyword arguments."""
    return {
        field.name: _plain(field, value)
        for field, value in message.ListFields()
        if not names or field.name in names
    }


def codes_of(classes: Mapping[str, Codes]) -> dict[str, list[int]]:
    return {name: list(classes[name].codes) for name in sorted(classes)}


def to_dict(message: Message) -> dict[str, Any]:
    """The message as JSON values, with proto field names and with zeros written out."""
    return json_format.MessageToDict(
        message,
        preserving_proto_field_name=True,
        always_print_fields_with_no_presence=True,
        descriptor_pool=all_types(),
    )


def to_json_line(message: Message) -> str:
    return json_format.MessageToJson(
        message,
        preserving_proto_field_name=True,
        indent=None,
        sort_keys=True,
        descriptor_pool=all_types(),
    )


def _word(field: FieldDescriptor, number: int) -> str:
    assert field.enum_type is not None
    words = {known: word for word, known in enum_words(field.enum_type).items()}
    return words.get(number, "")


def _plain(field: FieldDescriptor, value: Any) -> Any:
    def convert(item: Any) -> Any:
        if isinstance(item, Message):
            return given(item)
        return item if field.enum_type is None else _word(field, item)

    if is_map(field):
        return {key: convert(item) for key, item in value.items()}
    return tuple(map(convert, value)) if field.is_repeated else convert(value)
