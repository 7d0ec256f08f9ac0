"""Print the reference of every method and message, from the protos."""

from collections.abc import Iterator
from typing import Any

from urbanloom.schema.messages import enum_words, is_map
from urbanloom.schema.requests import rule_of, unit_of
from urbanloom.schema.services import Method, comment, services

_TYPES = {1: "number", 2: "number", 8: "true or false", 9: "text", 12: "bytes"}
nested: dict[str, Any] = {}


def kind_of(field: Any) -> str:
    if is_map(field):
        return f"table of {kind_of(field.message_type.fields_by_name['value'])}"
    if field.enum_type:
        one = ", ".join(f"`{word}`" for word in enum_words(field.enum_type))
    elif message := field.message_type:
        one = name = message.full_name.removeprefix("urbanloom.v1.")
        if name != message.full_name:
            nested.setdefault(name, message)
            one = f"[{message.name}](#{name.lower().replace('.', '')})"
    else:
        one = _TYPES.get(field.type, "whole number")
    return f"list of {one}" if field.is_repeated else one


def table(heading: str, message: Any) -> Iterator[str]:
    if message.fields:
        yield f"\n| {heading} | type | meaning |\n|---|---|---|"
    for field in message.fields:
        rule = rule_of(field)
        bounds = [
            f"{word} {getattr(rule, end):,.12g}"
            for end, word in (("min", "from"), ("max", "up to"))
            if rule.HasField(end)
        ]
        unit = [f"in {unit_of(field)}"] if unit_of(field) else []
        kind = ", ".join([kind_of(field), *unit, *bounds, *["required"] * rule.required])
        meaning = comment(field.full_name).replace("|", "\\|").replace("<", "\\<")
        yield f"| `{field.name}` | {kind} | {meaning} |"


def section(method: Method) -> Iterator[str]:
    kind = "job" if method.is_job else "call on a running platform" if method.is_live else "query"
    yield f"\n### {method.name}\n"
    yield f"A {'' if method.is_unary else 'streamed '}{kind}. {comment(method.descriptor.full_name)}"
    yield from table("request", method.request.DESCRIPTOR)
    yield from table("response", method.response.DESCRIPTOR)


def page() -> Iterator[str]:
    yield "# Reference\n\n`make proto` writes this page from the protos. [API](api.md) says how to call these methods."
    for service in services().values():
        if service.package.startswith("urbanloom."):
            yield f"\n## {service.name}\n\n{comment(service.full_name)}"
            for method in service.methods:
                yield from section(method)
    yield "\n## Messages"
    written: set[str] = set()
    while name := min(nested.keys() - written, default=""):
        written.add(name)
        yield f"\n### {name}\n\n{comment(nested[name].full_name)}"
        yield from table("field", nested[name])


print(*page(), sep="\n")
