"""A study's scenarios, as ordinary steps.

Each step that a change reaches is repeated with it, and a last step compares the two sides. The
protos say how a method takes part (see changes.proto), so this module names no service. No step
that learns is repeated, so the same model serves both sides.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from urbanloom.errors import InputError
from urbanloom.schema.changes import taken_kinds
from urbanloom.schema.comparing import comparing_step
from urbanloom.schema.messages import clone, fields_of, find, pack, unpack
from urbanloom.schema.services import find_method, option, runnable_methods
from urbanloom.schema.wiring import wire
from urbanloom.v1 import changes_pb2
from urbanloom.v1.catalog_pb2 import Scenario, Step
from urbanloom.v1.common_pb2 import Source


def with_scenarios(
    steps: Sequence[Step], scenarios: Mapping[str, Scenario], comparison: Message
) -> list[Step]:
    """The steps, and after them those of each scenario.

    Args:
        steps: A study's own steps, in the order in which they run.
        scenarios: By name.
        comparison: What the study gives of the request that compares each scenario with today.
    """
    baseline = _with_scoring_steps(steps)
    all_steps = list(baseline)
    for name, scenario in scenarios.items():
        repeated = _repeated_steps(baseline, name, scenario)
        all_steps += repeated
        all_steps.append(comparing_step(name, scenario, baseline, repeated, comparison))
    return all_steps


def scoring_step(search: Step) -> Step | None:
    """For a search, the step NAME-today, which scores the same city with nothing built."""
    method = find_method(search.run)
    scorer_name = option(method.descriptor, changes_pb2.scored_by)
    if not scorer_name:
        return None
    scorer = find_method(f"{method.service.name}.{scorer_name}")
    shared_fields = {
        field.name: value
        for field, value in unpack(search.request).ListFields()
        if field.name in scorer.request.DESCRIPTOR.fields_by_name
    }
    request = pack(scorer.request(**shared_fields))
    return Step(name=f"{search.name}-today", run=scorer.name, request=request)


def _with_scoring_steps(steps: Sequence[Step]) -> list[Step]:
    """A search is not repeated, so it is given a scoring step unless the study has one."""
    methods_run = {step.run for step in steps}
    scoring_steps = [scoring_step(step) for step in steps]
    return [*steps, *(step for step in scoring_steps if step and step.run not in methods_run)]


def _repeated_steps(steps: Sequence[Step], name: str, scenario: Scenario) -> list[Step]:
    takers = _takers_in_study(steps, name, scenario)
    originals = {step.name: step for step in steps}
    copies: dict[str, Step] = {}
    for step in steps:
        request = unpack(step.request)
        if option(find_method(step.run).descriptor, changes_pb2.follows):
            for source in find(request, Source):
                source.file = _repeated_output(source, copies) or source.file
        for field in fields_of(request).values():
            if option(field, changes_pb2.stands_in).made_by in takers:
                _add_stand_in(request, field, f"scenarios.{name}", step, originals, copies)
        for field in fields_of(request).values():
            for change in scenario.changes:
                if change.kind in taken_kinds(field):
                    getattr(request, field.name).append(change)

        if request != unpack(step.request):
            copies[step.name] = Step(
                name=f"{name}-{step.name}",
                run=step.run,
                request=pack(request),
                scenario=name,
                baseline=step.name,
            )
    return list(copies.values())


def _takers_in_study(steps: Sequence[Step], name: str, scenario: Scenario) -> set[str]:
    """The study's methods that take the changes. A change that none takes is refused."""
    methods_run = {step.run for step in steps}
    found: set[str] = set()
    for change in scenario.changes:
        takers = _methods_taking(change.kind)
        if methods_run.isdisjoint(takers):
            raise InputError(
                f"scenarios.{name} has {change.kind}, so the study needs a step that runs "
                f"{' or '.join(takers)}."
            )
        found |= methods_run.intersection(takers)
    return found


def _methods_taking(kind: str) -> list[str]:
    takers = []
    for method in runnable_methods():
        if any(kind in taken_kinds(field) for field in fields_of(method.request()).values()):
            takers.append(method.name)
    return takers


def _repeated_output(source: Source, copies: Mapping[str, Step]) -> str:
    """The scenario's own version of the output that a source reads, or "" if there is none."""
    link = wire(source.file)
    if link is None or link[0] not in copies:
        return ""
    step, output = link
    return f"@{copies[step].name}.{output}"


def _add_stand_in(
    request: Any,
    field: FieldDescriptor,
    where: str,
    step: Step,
    originals: Mapping[str, Step],
    copies: Mapping[str, Step],
) -> None:
    """Give a model the scenario's version of an input that it learnt from."""
    stand_in = option(field, changes_pb2.stands_in)
    todays_input = getattr(request, field.name)
    model_link = wire(getattr(request, stand_in.model).file)
    if not todays_input.file and model_link:
        training = unpack(originals[model_link[0]].request)
        todays_input = getattr(training, stand_in.input, todays_input)

    replacement = _repeated_output(todays_input, copies)
    if not replacement:
        raise InputError(
            f"{where} changes what {stand_in.made_by} gives, but the model of steps.{step.name} "
            f"did not learn from that, so it cannot follow. Train it with {stand_in.input} = "
            f'"@STEP.OUTPUT" from a step that runs {stand_in.made_by}, or move steps.{step.name} '
            "to a study without this scenario."
        )
    # The keys that say how to read today's input hold for the scenario's too.
    getattr(request, field.name).CopyFrom(clone(todays_input))
    getattr(request, field.name).file = replacement
