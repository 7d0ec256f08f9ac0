"""A study's scenarios, as ordinary steps: each step that a change reaches is repeated with it.

No step that learns is repeated, so the same model serves both sides.
"""

from collections.abc import Mapping

from urbanloom.errors import InputError
from urbanloom.schema.messages import find, pack, unpack
from urbanloom.schema.services import find_method
from urbanloom.schema.wiring import wire
from urbanloom.v1.catalog_pb2 import Scenario, Step
from urbanloom.v1.common_pb2 import Source

# These only pass on what reaches them.
_FOLLOWERS = ("air.ModelNoise", "graph.Annotate", "optimiser.Evaluate", "thermal.FindHotspots")


def with_scenarios(steps: list[Step], scenarios: Mapping[str, Scenario]) -> list[Step]:
    """`steps` must be in the order in which they run."""
    if not any(step.run == "optimiser.Evaluate" for step in steps):
        steps = steps + [_walks_today(step) for step in steps if step.run == "optimiser.Optimise"]
    return steps + [
        step for name, scenario in scenarios.items() for step in _repeated(steps, name, scenario)
    ]


def _walks_today(search: Step) -> Step:
    """The same trips, with nothing built."""
    asked, request = unpack(search.request), find_method("optimiser.Evaluate").request()
    shared = {
        field.name: value
        for field, value in asked.ListFields()
        if field.name in request.DESCRIPTOR.fields_by_name
    }
    return Step(
        name=f"{search.name}-today", run="optimiser.Evaluate", request=pack(type(request)(**shared))
    )


def _repeated(steps: list[Step], name: str, scenario: Scenario) -> list[Step]:
    is_closure, by_name, copies = (
        scenario.HasField("close"),
        {step.name: step for step in steps},
        dict[str, Step](),
    )
    if not (is_closure or scenario.cover):
        raise InputError(f"scenarios.{name} needs close or cover.")

    def repeated(source: Source) -> str:
        link = wire(source.file)
        return f"@{copies[link[0]].name}.{link[1]}" if link and link[0] in copies else ""

    for step in steps:
        request = unpack(step.request)
        if step.run == "mobility.Simulate" and is_closure and not request.closures:
            request.areas.CopyFrom(scenario.close)
            request.closures.add(
                **{
                    key: getattr(scenario, key)
                    for key in ("start_hour", "duration_h")
                    if scenario.HasField(key)
                }
            )
        elif step.run in ("air.Map", "thermal.Map"):
            if step.run == "air.Map" and is_closure:
                link = wire(request.model.file)
                if not (link and (roads := repeated(unpack(by_name[link[0]].request).roads))):
                    raise InputError(
                        f"scenarios.{name} closes streets, but the model of steps.{step.name} did not learn from "
                        'simulated traffic, so it cannot follow. Train it with roads = "@STEP.links", or use '
                        "air.CompareScenarios."
                    )
                request.edits.add(roads=Source(file=roads))
            for cover in sorted(scenario.cover):
                request.edits.add(area=scenario.cover[cover], cover=cover)
            if step.run == "air.Map" and request.edits:
                request.leave_out_unknown = True
        elif step.run in _FOLLOWERS:
            for source in find(request, Source):
                source.file = repeated(source) or source.file
        if request != unpack(step.request):
            copies[step.name] = Step(
                name=f"{name}-{step.name}",
                run=step.run,
                request=pack(request),
                scenario=name,
                baseline=step.name,
            )
    reached = {step.run for step in copies.values()}
    if is_closure and "mobility.Simulate" not in reached:
        raise InputError(
            f"scenarios.{name} closes streets, so the study needs a step that runs mobility.Simulate."
        )
    if scenario.cover and not reached & {"air.Map", "thermal.Map"}:
        raise InputError(
            f"scenarios.{name} changes land cover, so the study needs a step that runs air.Map or thermal.Map."
        )
    return list(copies.values())
