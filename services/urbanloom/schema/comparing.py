"""The step that compares a scenario with today, wired from the marks in the protos."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import Message

from urbanloom.schema.messages import clone, fields_of, pack, unpack
from urbanloom.schema.services import Method, find_method, option, runnable_methods
from urbanloom.schema.wiring import upstream
from urbanloom.v1 import changes_pb2
from urbanloom.v1.catalog_pb2 import Scenario, Step
from urbanloom.v1.common_pb2 import Source


def comparing_method() -> Method:
    return next(
        method for method in runnable_methods() if option(method.descriptor, changes_pb2.compares)
    )


def comparing_step(
    name: str,
    scenario: Scenario,
    baseline: Sequence[Step],
    repeated: Sequence[Step],
    given: Message,
) -> Step:
    """The step SCENARIO-impact. `given` is the part of its request that the study states."""
    request: Any = clone(given)
    request.scenario = name
    request.description = scenario.description
    request.changes.extend(scenario.changes)
    for step in repeated:
        _add_comparisons(request, step)
    _describe_city(request, _related_first(baseline, repeated))

    method = comparing_method()
    return Step(
        name=f"{name}-{method.service.name}", run=method.name, request=pack(request), scenario=name
    )


def _add_comparisons(request: Any, step: Step) -> None:
    for output in fields_of(find_method(step.run).response()).values():
        compared = option(output, changes_pb2.compared)
        if not compared.into:
            continue
        comparison = getattr(request, compared.into).add(step=step.baseline, name=compared.name)
        comparison.today.file = f"@{step.baseline}.{output.name}"
        comparison.after.file = f"@{step.name}.{output.name}"
        if compared.margin:
            comparison.margin.file = f"@{step.name}.{compared.margin}"


def _related_first(baseline: Sequence[Step], repeated: Sequence[Step]) -> list[Step]:
    """Steps that the compared ones rest on come first, since a study may hold two towns."""
    related = {step.baseline for step in repeated}
    for step in reversed(baseline):
        if step.name in related:
            related.update(upstream(step))
    return sorted(baseline, key=lambda step: step.name not in related)


def _describe_city(request: Any, steps: Sequence[Step]) -> None:
    """Take the people and the extract from the first step that has them."""
    for step in steps:
        for output in fields_of(find_method(step.run).response()).values():
            _offer(request, output, Source(file=f"@{step.name}.{output.name}"))
        for field, value in unpack(step.request).ListFields():
            _offer(request, field, value)


def _offer(request: Any, field: Any, source: Source) -> None:
    target = option(field, changes_pb2.describes)
    if target and not request.HasField(target):
        getattr(request, target).CopyFrom(source)
