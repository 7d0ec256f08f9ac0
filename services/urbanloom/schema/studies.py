"""Study files: TOML to steps, and the wiring between steps."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from google.protobuf.message import DecodeError, Message

from urbanloom.errors import InputError, suggest
from urbanloom.schema.artifacts import INPUTS, split_name
from urbanloom.schema.comparing import comparing_method
from urbanloom.schema.messages import pack
from urbanloom.schema.requests import check, make_request
from urbanloom.schema.scenario_tables import make_scenario
from urbanloom.schema.scenarios import with_scenarios
from urbanloom.schema.services import find_method
from urbanloom.schema.wiring import files, upstream, wire
from urbanloom.v1.catalog_pb2 import Scenario, Step, Study
from urbanloom.v1.common_pb2 import Artifact


def parse_study(text: str, *, default_name: str = "") -> Study:
    """A checked study from its TOML, with each scenario turned into steps."""
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        hint = " In a path, write / for each backslash." if "\\" in text else ""
        raise InputError(f"The study is not valid TOML: {error}.{hint}") from error
    known_keys = ["name", "description", "steps", "scenarios", comparing_method().service.name]
    for key in document:
        if key not in known_keys:
            raise InputError(f"{key} is not a known key. {suggest(key, known_keys)}")

    step_tables = document.get("steps", {})
    if not isinstance(step_tables, dict):
        raise InputError("Write each step as a table of its own: [steps.NAME].")
    steps = [make_step(name, values) for name, values in step_tables.items()]
    name = str(document.get("name", default_name))
    description = str(document.get("description", ""))
    study = make_study(name, steps, description)

    scenarios = _parse_scenarios(document.get("scenarios", {}))
    comparison = _parse_comparison(document, has_scenarios=bool(scenarios))
    if not scenarios:
        return study
    return make_study(name, with_scenarios(study.steps, scenarios, comparison), description)


def _parse_scenarios(tables: Any) -> dict[str, Scenario]:
    if not isinstance(tables, dict):
        raise InputError("Write each scenario as a table of its own: [scenarios.NAME].")
    for name in tables:
        check_name(name, "scenario")
    return {name: make_scenario(values, f"scenarios.{name}") for name, values in tables.items()}


def _parse_comparison(document: Mapping[str, Any], *, has_scenarios: bool) -> Message:
    """The table [impact], which every scenario's comparison starts from."""
    method = comparing_method()
    key = method.service.name
    values = document.get(key, {})
    if not isinstance(values, Mapping):
        raise InputError(f"Write {key} as a table of its own: [{key}].")
    if values and not has_scenarios:
        raise InputError(f"[{key}] has no use here: the study has no [scenarios.NAME].")
    return make_request(method.request, values, f"{key}.")


def make_step(name: str, values: Mapping[str, Any]) -> Step:
    if not isinstance(values, Mapping) or not isinstance(values.get("run"), str):
        raise InputError(f'steps.{name} needs a method to run, such as run = "graph.Build".')
    method = find_method(values["run"])
    fields = {key: value for key, value in values.items() if key != "run"}
    request = make_request(method.request, fields, f"steps.{name}.")
    return Step(name=name, run=method.name, request=pack(request))


def make_study(name: str, steps: Iterable[Step], description: str = "") -> Study:
    """A checked study, with each step after those that it reads from."""
    check_name(name, "study")
    by_name: dict[str, Step] = {}
    for step in steps:
        if step.name in by_name:
            raise InputError(f"Two steps are called '{step.name}'.")
        by_name[step.name] = _checked(step)
    if not by_name:
        raise InputError("The study has no steps. Add a table such as [steps.streets].")
    for step in by_name.values():
        _check_wiring(step, by_name)
    dependencies = {step.name: upstream(step) for step in by_name.values()}
    for step in by_name.values():
        if step.baseline in by_name:
            dependencies[step.name].append(step.baseline)
    try:
        order = list(TopologicalSorter(dependencies).static_order())
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(f"These steps read from each other in a cycle: {cycle}.") from error
    return Study(name=name, description=description, steps=[by_name[step] for step in order])


def split_input(name: str) -> tuple[str, str]:
    """The study and the path of an input's name."""
    study, group, path = split_name(name)
    check_name(study, "study")
    if group != INPUTS:
        raise InputError(f"Only an input can be uploaded to: {study}/{INPUTS}/PATH, not '{name}'.")
    return study, path


def check_name(name: str, what: str) -> None:
    # Names become NATS subjects and folder names.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(
            f"'{name}' cannot name a {what}. Use up to 64 plain letters, digits, '-' and '_', "
            "starting with a letter or a digit."
        )


def _checked(step: Step) -> Step:
    check_name(step.name, "step")
    if step.name == INPUTS:
        raise InputError(
            f"A step cannot be called '{INPUTS}': that is where a study's files are named."
        )
    method = find_method(step.run)
    request = method.request()
    try:
        fits = step.request.Unpack(request)
    except DecodeError:
        fits = False
    if not fits:
        raise InputError(
            f"steps.{step.name}: the request must be a {request.DESCRIPTOR.full_name}."
        )
    check(request, f"steps.{step.name}.")
    return Step(
        name=step.name,
        run=method.name,
        request=pack(request),
        scenario=step.scenario,
        baseline=step.baseline,
    )


def _check_wiring(step: Step, steps: Mapping[str, Step]) -> None:
    for file in files(step):
        link = wire(file)
        if link is None:
            continue
        source, output = link
        problem = f"steps.{step.name} reads '{file}', but"
        if source not in steps:
            raise InputError(f"{problem} there is no step '{source}'. {suggest(source, steps)}")
        fields = find_method(steps[source].run).response.DESCRIPTOR.fields
        known = [
            field.name
            for field in fields
            if field.message_type == Artifact.DESCRIPTOR and not field.is_repeated
        ]
        if output not in known:
            raise InputError(
                f"{problem} {source} has no output '{output}'. {suggest(output, known)}"
            )
