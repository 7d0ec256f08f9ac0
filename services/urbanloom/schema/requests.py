"""Make a request from TOML values, and check it against the rules in the protos."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from numbers import Real
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from urbanloom.errors import InputError, suggest
from urbanloom.schema.changes import find_kind, taken_kinds
from urbanloom.schema.messages import M, enum_words, fields_of, given, is_map, items, may_hold
from urbanloom.schema.services import comment, option
from urbanloom.v1 import common_pb2
from urbanloom.v1.changes_pb2 import Change

_CHANGE_KEYS = ("place", "streets", "start_hour", "duration_h", "price_eur")
_FLOATS = (FieldDescriptor.CPPTYPE_DOUBLE, FieldDescriptor.CPPTYPE_FLOAT)


def make_request(kind: type[M], values: Mapping[str, Any], where: str = "") -> M:
    """A checked request. `where` is put before each key in errors, such as "steps.plans."."""
    request = kind()
    _fill(request, values, where)
    check(request, where)
    return request


@cache
def rule_of(field: FieldDescriptor) -> common_pb2.Rule:
    rule: common_pb2.Rule = option(field, common_pb2.rule)
    return rule


@cache
def unit_of(field: FieldDescriptor) -> str:
    """The unit that an input declares, or ""."""
    return str(option(field, common_pb2.unit))


def inputs_of(message: Message) -> Iterator[tuple[FieldDescriptor, common_pb2.Source]]:
    """Every input in a request, at any depth, with the field that holds it."""
    for field, value in message.ListFields():
        if may_hold(field.message_type, common_pb2.Source.DESCRIPTOR):
            for item in items(field, value):
                if isinstance(item, common_pb2.Source):
                    yield field, item
                else:
                    yield from inputs_of(item)


def check(request: Message, where: str = "") -> None:
    """Raise InputError for the first field that breaks its rule."""
    present = dict(request.ListFields())
    for field in _required(request.DESCRIPTOR):
        if field not in present:
            raise InputError(f"{where}{field.name} is required. {comment(field.full_name)}".strip())
    for field, value in present.items():
        for item in items(field, value):
            _check_value(field, item, where + field.name)


def make_change(kind_name: str, values: Any, where: str) -> Change:
    """A change from one flat table, which mixes the keys of its place, its time and its kind."""
    if not isinstance(values, Mapping):
        values = {"file": values}
    setting_fields = fields_of(find_kind(kind_name, where).settings())
    place_fields = fields_of(common_pb2.Source())
    change = Change(kind=kind_name)
    for key, value in values.items():
        if key in setting_fields:
            _set_setting(change, key, value, where)
        elif key in _CHANGE_KEYS:
            _set(change, fields_of(change)[key], value, where + key)
        elif key in place_fields:
            _set(change.place, place_fields[key], value, where + key)
        else:
            known = [*setting_fields, *_CHANGE_KEYS, *place_fields]
            raise InputError(f"{where}{key} is not a known key. {suggest(key, known)}")
    return change


def settings_of(change: Change, where: str = "") -> Message:
    """A change's settings, as the checked message of its kind."""
    kind = find_kind(change.kind, where)
    try:
        values = json_format.MessageToDict(change.settings)
    except ValueError as error:
        raise InputError(f"{where[:-1]} has a setting that is not a finite number.") from error
    return make_request(kind.settings, values, where)


def check_change(change: Change, where: str) -> None:
    """Raise InputError if a change lacks a place, or has a key that its kind cannot use."""
    check(change, where)
    settings_of(change, where)
    declared = find_kind(change.kind, where).declared
    if change.streets and not declared.by_street:
        raise InputError(
            f"{where}streets has no use here: give the place of {change.kind} as a file."
        )
    if not all(name.strip() for name in change.streets):
        raise InputError(f"{where}streets has an empty name.")
    if not (change.streets or change.HasField("place")):
        by_name = ', or streets, such as streets = ["High Street"]' if declared.by_street else ""
        raise InputError(f"{where[:-1]} needs a place: a file{by_name}.")
    for key in ("start_hour", "duration_h"):
        if change.HasField(key) and not declared.timed:
            raise InputError(f"{where}{key} has no use here: {change.kind} holds all day.")


def _set_setting(change: Change, key: str, value: Any, where: str) -> None:
    """The value goes through the kind's own message, so that equal settings are spelt alike."""
    settings = find_kind(change.kind).settings()
    _set(settings, fields_of(settings)[key], value, where + key)
    for name, plain in given(settings).items():
        change.settings[name] = list(plain) if isinstance(plain, tuple) else plain


@cache
def _required(message: Descriptor) -> list[FieldDescriptor]:
    return [field for field in message.fields if rule_of(field).required]


@cache
def _bounds(field: FieldDescriptor) -> tuple[float, float]:
    rule = rule_of(field)
    least = rule.min if rule.HasField("min") else -math.inf
    most = rule.max if rule.HasField("max") else math.inf
    return least, most


def _check_value(field: FieldDescriptor, value: Any, key: str) -> None:
    if isinstance(value, Change):
        check_change(value, f"{key}.")
        taken = taken_kinds(field)
        if taken and value.kind not in taken:
            raise InputError(f"{key} cannot be of the kind {value.kind}. {suggest('', taken)}")
    elif isinstance(value, Struct):
        return  # Only the kind of change knows what its settings must be.
    elif isinstance(value, Message):
        check(value, f"{key}.")
    elif field.enum_type is not None:
        if value not in field.enum_type.values_by_number:
            raise InputError(f"{key} cannot be {value}. {suggest('', enum_words(field.enum_type))}")
    elif isinstance(value, (int, float)):
        least, most = _bounds(field)
        if not math.isfinite(value):
            raise InputError(f"{key} must be a finite number, not {value}.")
        if value < least:
            raise InputError(f"{key} must be at least {least:,.12g}, not {value:,.12g}.")
        if value > most:
            raise InputError(f"{key} must be at most {most:,.12g}, not {value:,.12g}.")


def _fill(message: Message, values: Any, where: str) -> None:
    message.SetInParent()
    fields = fields_of(message)
    if isinstance(message, Timestamp):
        if not isinstance(values, datetime) or values.tzinfo is None:
            raise InputError(
                f"{where[:-1]} must be a time with a zone, such as 2024-07-01T12:00:00Z."
            )
        message.FromDatetime(values)
    elif isinstance(message, Change):
        if not isinstance(values, Mapping) or not isinstance(values.get("kind"), str):
            raise InputError(f'{where[:-1]} must be a table with a kind, such as kind = "close".')
        other_keys = {key: value for key, value in values.items() if key != "kind"}
        message.CopyFrom(make_change(values["kind"], other_keys, where))
    elif not isinstance(values, Mapping):
        # A bare value stands for the first field: "roads.zip" is { file = "roads.zip" }.
        _set(message, next(iter(fields.values())), values, where[:-1])
    else:
        for key, value in values.items():
            if key not in fields:
                raise InputError(f"{where}{key} is not a known key. {suggest(key, fields)}")
            _set(message, fields[key], value, where + key)


def _set(message: Message, field: FieldDescriptor, value: Any, key: str) -> None:
    target = getattr(message, field.name)
    try:
        if is_map(field):
            _set_map(target, field, value, key)
        elif field.is_repeated:
            for index, item in enumerate(value if isinstance(value, list | tuple) else [value]):
                if field.message_type is None:
                    target.append(_scalar(field, item, key))
                else:
                    _fill(target.add(), item, f"{key}[{index}].")
        elif field.message_type is not None:
            _fill(target, value, f"{key}.")
        else:
            setattr(message, field.name, _scalar(field, value, key))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{key} is out of range: {value}.") from error


def _set_map(target: Any, field: FieldDescriptor, values: Any, key: str) -> None:
    if not isinstance(values, Mapping):
        raise InputError(f"{key} must be a table, such as {{ name = value }}.")
    assert field.message_type is not None
    value_field = field.message_type.fields_by_name["value"]
    for name, value in values.items():
        if value_field.message_type is None:
            target[name] = _scalar(value_field, value, f"{key}.{name}")
        else:
            _fill(target[name], value, f"{key}.{name}.")


def _scalar(field: FieldDescriptor, value: Any, key: str) -> Any:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if field.enum_type is not None:
        words = enum_words(field.enum_type)
        word = str(value).lower().replace("-", "_")
        if word not in words:
            raise InputError(f"{key} cannot be '{value}'. {suggest(word, words)}")
        return words[word]
    if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        if is_number or isinstance(value, str) or hasattr(value, "__fspath__"):
            return str(value)
        expected = "text"
    elif field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        if isinstance(value, bool):
            return value
        expected = "true or false"
    elif field.cpp_type in _FLOATS:
        if is_number:
            return value
        expected = "a number"
    else:
        if is_number and value == int(value):
            return int(value)
        expected = "a whole number"
    raise InputError(f"{key} must be {expected}, not {value!r}.")
