"""A command for each RPC, with its options and help from the protos."""

import json
import tomllib
import uuid
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from urbanloom.errors import InputError
from urbanloom.schema.messages import enum_words, is_map, to_dict
from urbanloom.schema.requests import make_request, rule_of
from urbanloom.schema.services import Method, comment, services, snake_case
from urbanloom.schema.studies import make_step, make_study

_OTHER_QUERY_S = 5  # Queries may share a folder, and each holds it only while it writes.
_EPILOG = 'A table or a list is written as in a study: \'{ file = "a.csv", crs = "EPSG:27700" }\'.'


def command_name(method: str) -> str:
    return snake_case(method).replace("_", "-")


@cache
def commands(service: str) -> dict[str, click.Command]:
    return {
        command_name(m.descriptor.name): _command(m)
        for m in services()[service].methods
        if m.is_unary
    }


def _command(method: Method) -> click.Command:
    options: list[click.Parameter] = [
        _option(field) for field in method.descriptor.input_type.fields
    ]
    if not method.is_live:
        folder = click.Path(file_okay=False, path_type=Path)
        options.append(
            click.Option(
                ["--out"], type=folder, default="out", show_default=True, help="Where to write."
            )
        )
    return click.Command(
        command_name(method.descriptor.name),
        params=options,
        callback=partial(_call, method),
        help=comment(method.descriptor.full_name),
        epilog=_EPILOG,
    )


def _option(field: FieldDescriptor) -> click.Option:
    flag = f"--{field.name.replace('_', '-')}"
    is_switch = field.cpp_type == FieldDescriptor.CPPTYPE_BOOL
    return click.Option(
        [flag, field.name],
        help=comment(field.full_name),
        required=rule_of(field).required,
        metavar=_placeholder(field),
        **({"is_flag": False, "flag_value": "true"} if is_switch else {}),  # type: ignore[arg-type]
    )


def _placeholder(field: FieldDescriptor) -> str:
    if field.is_repeated:
        return "TABLE" if is_map(field) else "LIST"
    if field.enum_type is not None:
        return "|".join(enum_words(field.enum_type))
    if field.message_type is not None:
        return "FILE" if field.message_type.name == "Source" else "TABLE"
    return {field.CPPTYPE_STRING: "TEXT", field.CPPTYPE_BOOL: "true|false"}.get(
        field.cpp_type, "NUMBER"
    )


def _call(method: Method, /, out: Path = Path(), **options: str | None) -> None:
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
    """Not as a study's step, which would cost a report, and limit the size of the answer."""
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
    """An option's text as the TOML value that a study would have. Bare words and paths need no quotes."""
    is_structure = text.lstrip().startswith(("{", "["))
    is_text = field.cpp_type == field.CPPTYPE_STRING and not (field.is_repeated and is_structure)
    try:
        return text if is_text else tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if is_structure:
            raise InputError(
                f"--{field.name.replace('_', '-')} is not valid TOML: {error}. {_EPILOG}"
            ) from error
        return text
