"""A command for each RPC, with its options and help from the protos."""

import json
import tomllib
import uuid
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from urbanloom.cli.change_help import HOW_TO_WRITE, kinds_of, place_and_time
from urbanloom.errors import InputError
from urbanloom.schema.changes import find_kind
from urbanloom.schema.messages import enum_words, fields_of, is_map, to_dict
from urbanloom.schema.requests import make_request, rule_of
from urbanloom.schema.services import Method, comment, services, snake_case
from urbanloom.schema.studies import make_step, make_study

_OTHER_QUERY_S = 5  # Queries may share a folder, and each holds it only while it writes.
_EPILOG = 'A table or a list is written as in a study: \'{ file = "a.csv", crs = "EPSG:27700" }\'.'


class _MethodCommand(click.Command):
    """A command whose help also describes the kinds of change that its method takes."""

    def __init__(self, method: Method, options: list[click.Parameter]) -> None:
        super().__init__(
            command_name(method.descriptor.name),
            params=options,
            callback=partial(_call, method),
            help=comment(method.descriptor.full_name),
            epilog=_EPILOG,
        )
        self._method = method

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, str] = {}
        for field in self._method.descriptor.input_type.fields:
            for name in kinds_of(field):
                rows[name] = " ".join(_describe_kind(name)).replace("`", "")
        if rows:
            with formatter.section("Kinds of change"):
                formatter.write_text(HOW_TO_WRITE.replace("`", ""))
                formatter.write_paragraph()
                formatter.write_dl(list(rows.items()))
        super().format_epilog(ctx, formatter)


def command_name(method: str) -> str:
    """The command for a method: CompareScenarios is compare-scenarios."""
    return snake_case(method).replace("_", "-")


@cache
def commands(service: str) -> dict[str, click.Command]:
    """The commands of a service's unary methods, by name."""
    methods = [method for method in services()[service].methods if method.is_unary]
    return {command_name(method.descriptor.name): _command(method) for method in methods}


def _command(method: Method) -> click.Command:
    fields = method.descriptor.input_type.fields
    options: list[click.Parameter] = [_option(field) for field in fields]
    if not method.is_live:
        folder = click.Path(file_okay=False, path_type=Path)
        out = click.Option(
            ["--out"], type=folder, default="out", show_default=True, help="Where to write."
        )
        options.append(out)
    return _MethodCommand(method, options)


def _option(field: FieldDescriptor) -> click.Option:
    meaning = comment(field.full_name)
    if kinds_of(field):
        meaning += f" Kinds: {', '.join(kinds_of(field))}."
    settings: dict[str, Any] = {}
    if field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:  # A bare switch means true.
        settings = {"is_flag": False, "flag_value": "true"}
    return click.Option(
        [_flag(field), field.name],
        help=meaning,
        required=rule_of(field).required,
        metavar=_placeholder(field),
        **settings,
    )


def _flag(field: FieldDescriptor) -> str:
    return f"--{field.name.replace('_', '-')}"


def _placeholder(field: FieldDescriptor) -> str:
    if field.is_repeated:
        return "TABLE" if is_map(field) else "LIST"
    if field.enum_type is not None:
        return "|".join(enum_words(field.enum_type))
    if field.message_type is not None:
        return "FILE" if field.message_type.name == "Source" else "TABLE"
    if field.cpp_type == field.CPPTYPE_BOOL:
        return "true|false"
    return "TEXT" if field.cpp_type == field.CPPTYPE_STRING else "NUMBER"


def _describe_kind(name: str) -> Iterator[str]:
    """Sentences on a kind of change, and on each of its settings."""
    kind = find_kind(name)
    yield comment(kind.settings.DESCRIPTOR.full_name)
    yield place_and_time(kind)
    for field in fields_of(kind.settings()).values():
        required = " (required)" if rule_of(field).required else ""
        yield f"{field.name} = {_placeholder(field)}{required}: {comment(field.full_name)}"


def _call(method: Method, /, out: Path = Path(), **options: str | None) -> None:
    """Run a method, and print its response. A job runs as a study of one step."""
    from urbanloom.cli.running import run_study

    fields = method.descriptor.input_type.fields_by_name
    values = {
        name: _value(fields[name], text) for name, text in options.items() if text is not None
    }
    request = make_request(method.request, values)
    if not method.is_job:
        answer = _ask(request, "") if method.is_live else _query(method, request, out)
        click.echo(json.dumps(answer, indent=2, sort_keys=True, ensure_ascii=False))
        return
    step = make_step(method.handler, {"run": method.name, **values})
    study = make_study(f"{method.service.name}-{uuid.uuid4().hex[:8]}", [step])
    run_study(study, Path(), out, is_single_job=True)
    click.echo((out / step.name / "result.json").read_text(encoding="utf-8"), nl=False)


def _query(method: Method, request: Message, out: Path) -> dict[str, Any]:
    """Ask a query directly. As a study's step it would cost a report, and be limited in size."""
    from urbanloom.cli.running import platform_for
    from urbanloom.client.output_folder import OutputFolder
    from urbanloom.client.owners import ANYONE

    name = f"{method.handler}/result.json"
    with OutputFolder.locked(out, _OTHER_QUERY_S) as folder:
        folder.require_replaceable([name], ANYONE)
    with platform_for({method.service.name}) as address:
        answer = _ask(request, address)
    with OutputFolder.locked(out, _OTHER_QUERY_S) as folder:
        folder.replace(folder.stage_json(name, answer, sort=True), ANYONE)
    return answer


def _ask(request: Message, address: str) -> dict[str, Any]:
    from urbanloom.client import Client

    with Client(address) as client:
        return to_dict(client.send(client.with_inputs(request)))


def _value(field: FieldDescriptor, text: str) -> Any:
    """An option's text as the TOML value that a study would have. Bare words need no quotes."""
    is_structure = text.lstrip().startswith(("{", "["))
    if field.cpp_type == field.CPPTYPE_STRING and not (field.is_repeated and is_structure):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if is_structure:
            raise InputError(f"{_flag(field)} is not valid TOML: {error}. {_EPILOG}") from error
        return text
