"""Print the reference of every method, kind of change and message, from the protos."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from urbanloom.cli.change_help import HOW_TO_WRITE, kinds_of, place_and_time
from urbanloom.schema.changes import kinds
from urbanloom.schema.messages import enum_words, is_map
from urbanloom.schema.requests import rule_of, unit_of
from urbanloom.schema.services import BUILT_IN, Method, comment, services

_TYPES = {
    FieldDescriptor.TYPE_DOUBLE: "number",
    FieldDescriptor.TYPE_FLOAT: "number",
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_STRING: "text",
    FieldDescriptor.TYPE_BYTES: "bytes",
}
# The messages that the page has linked to so far, by name. Each gets a section at its end.
linked: dict[str, Any] = {}


def type_of(field: Any) -> str:
    if is_map(field):
        return f"table of {type_of(field.message_type.fields_by_name['value'])}"
    if field.enum_type:
        item = ", ".join(f"`{word}`" for word in enum_words(field.enum_type))
    elif field.message_type:
        item = link_to(field.message_type)
    else:
        item = _TYPES.get(field.type, "whole number")
    return f"list of {item}" if field.is_repeated else item


def link_to(message: Any) -> str:
    name = message.full_name.removeprefix(f"{BUILT_IN}.")
    if name == message.full_name:  # It is one of Google's.
        return name
    linked.setdefault(name, message)
    return f"[{message.name}](#{name.lower().replace('.', '')})"


def type_and_rules(field: Any) -> str:
    parts = [type_of(field)]
    if kinds_of(field):
        links = [f"[`{name}`](#kind-{name})" for name in kinds_of(field)]
        parts.append(f"of the kinds {', '.join(links)}")
    if unit_of(field):
        parts.append(f"in {unit_of(field)}")

    rule = rule_of(field)
    if rule.HasField("min"):
        parts.append(f"from {rule.min:,.12g}")
    if rule.HasField("max"):
        parts.append(f"up to {rule.max:,.12g}")
    if rule.required:
        parts.append("required")
    return ", ".join(parts)


def table(heading: str, message: Any) -> Iterator[str]:
    if message.fields:
        yield f"\n| {heading} | type | meaning |\n|---|---|---|"
    for field in message.fields:
        meaning = comment(field.full_name).replace("|", "\\|").replace("<", "\\<")
        yield f"| `{field.name}` | {type_and_rules(field)} | {meaning} |"


def method_section(method: Method) -> Iterator[str]:
    if method.is_job:
        kind = "job"
    elif method.is_live:
        kind = "call on a running platform"
    else:
        kind = "query"
    if not method.is_unary:
        kind = f"streamed {kind}"

    yield f"\n### {method.name}\n"
    yield f"A {kind}. {comment(method.descriptor.full_name)}"
    yield from table("request", method.request.DESCRIPTOR)
    yield from table("response", method.response.DESCRIPTOR)


def kinds_of_change() -> Iterator[str]:
    yield f"\n## Kinds of change\n\n{HOW_TO_WRITE}"
    yield "That is its form in a step, on the command line and in `Client.call`."
    yield "Over plain gRPC, it is a [Change](#change)."
    for name, kind in kinds().items():
        settings = kind.settings.DESCRIPTOR
        if settings.file.package == BUILT_IN:
            yield f"\n### Kind {name}\n\n{comment(settings.full_name)} {place_and_time(kind)}"
            yield from table("setting", settings)


def messages() -> Iterator[str]:
    yield "\n## Messages"
    written: set[str] = set()
    while linked.keys() - written:  # A message's table may link to further ones.
        name = min(linked.keys() - written)
        written.add(name)
        yield f"\n### {name}\n\n{comment(linked[name].full_name)}"
        yield from table("field", linked[name])


def page() -> Iterator[str]:
    yield "# Reference\n"
    yield "`make proto` writes this page from the protos. [API](api.md) says how to call these."
    for service in services().values():
        if service.package.startswith("urbanloom."):
            yield f"\n## {service.name}\n\n{comment(service.full_name)}"
            for method in service.methods:
                yield from method_section(method)
    yield from kinds_of_change()
    yield from messages()


print(*page(), sep="\n")
