"""The impact service's jobs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.city.coverage import write_gaps
from urbanloom.city.districts import is_osm, read_districts
from urbanloom.errors import InputError
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.impact.assessment import Impact, assess
from urbanloom.impact.comparison import TRAFFIC, Comparison
from urbanloom.impact.indicators import Indicator, indicator_table
from urbanloom.impact.winners import Effect
from urbanloom.runtime.context import Job
from urbanloom.schema.messages import given
from urbanloom.schema.requests import settings_of
from urbanloom.v1 import impact_pb2 as pb
from urbanloom.v1 import indicators_pb2
from urbanloom.v1.changes_pb2 import Change
from urbanloom.v1.common_pb2 import Source

# A model that prices a plan's assets gives that as a measure of this name.
_COST = "cost_eur"


def compare(request: pb.ImpactServiceCompareRequest, job: Job) -> pb.ImpactServiceCompareResponse:
    if not (request.indicators or request.levels or request.traffic):
        raise InputError("There is nothing to compare. Give indicators, levels or traffic.")
    city = job.inputs(request, "people", "districts", "osm")
    if city.keys() == {"people", "osm"} and is_osm(city["osm"]):
        # As a child job, this is worked out once for all the scenarios of a study.
        (found,) = job.map([pb.ImpactServiceFindDistrictsRequest(osm=request.osm)])
        if found.names:
            city["districts"] = job.input(Source(file=found.districts.id))

    maps = job.folder / "maps"
    impact = assess(
        _comparisons(request.indicators, job),
        _comparisons(request.levels, job),
        _comparisons(request.traffic, job, default_name=TRAFFIC),
        maps,
        least_changes=dict(request.least_changes),
        **city,
    )

    indicators = [indicator for indicator in impact.indicators if indicator.measure.name != _COST]
    verdicts = [indicator.verdict for indicator in indicators]
    table = indicator_table(request.scenario, indicators)
    areas = [impact.street_area] if impact.street_area else []
    gaps = write_gaps(job.inputs(request, "people", "districts"), areas, job.folder)
    return pb.ImpactServiceCompareResponse(
        data_check=job.keep(gaps) if gaps else None,
        table=job.keep(write_table(table, job.folder / "table")),
        maps=job.keep(maps) if maps.exists() else None,
        scenario=request.scenario,
        description=request.description,
        changes=map(_in_words, request.changes),
        price_eur=_price_eur(request.changes, impact.indicators),
        indicators=map(_indicator_message, indicators),
        winners=[_winners(effect, impact.people) for effect in impact.effects],
        people=None if impact.people is None else impact.people.sum().round(),
        better_count=verdicts.count("better"),
        worse_count=verdicts.count("worse"),
        unknown_count=verdicts.count("unknown"),
        warnings=impact.warnings,
        **_keep_tables(impact, job),
    )


def find_districts(
    request: pb.ImpactServiceFindDistrictsRequest, job: Job
) -> pb.ImpactServiceFindDistrictsResponse:
    districts = read_districts(job.input(request.osm))
    if districts.empty:
        return pb.ImpactServiceFindDistrictsResponse()
    return pb.ImpactServiceFindDistrictsResponse(
        districts=job.keep(write_vectors(districts, job.folder / "districts")),
        names=districts["name"],
    )


def _comparisons(
    comparisons: Iterable[pb.Comparison], job: Job, default_name: str = ""
) -> list[Comparison]:
    return [
        Comparison(
            comparison.step,
            comparison.name or default_name,
            **job.inputs(comparison, "today", "after", "margin"),
        )
        for comparison in comparisons
    ]


def _keep_tables(impact: Impact, job: Job) -> dict[str, Any]:
    kept = {}
    for name, layer in (("streets", impact.streets), ("districts", impact.districts)):
        if layer is not None:
            kept[name] = job.keep(write_vectors(layer, job.folder / name))
    if impact.ages is not None:
        kept["ages"] = job.keep(write_table(impact.ages, job.folder / "ages"))
    return kept


def _in_words(change: Change) -> str:
    """Such as "speed limit: Mill Lane (kmh = 30)". A file's name must stay out of a result."""
    place = ", ".join(change.streets)
    if change.HasField("place"):
        place = f"{place}, within the given area" if place else "as drawn in its file"
    words = change.kind.replace("_", " ")
    if place:
        words += f": {place}"

    details = []
    for key, value in given(settings_of(change)).items():
        if isinstance(value, tuple):
            value = ", ".join(map(str, value))
        details.append(f"{key} = {value:g}" if isinstance(value, float) else f"{key} = {value}")
    if details:
        words += f" ({'; '.join(details)})"

    if change.start_hour or change.HasField("duration_h"):
        words += f", from {_clock(change.start_hour)}"
    if change.HasField("duration_h"):
        words += f" to {_clock(change.start_hour + change.duration_h)}"
    return words


def _clock(hour: float) -> str:
    hours, minutes = divmod(round(hour * 60), 60)
    return f"{hours:02}:{minutes:02}"


def _price_eur(changes: Sequence[Change], indicators: Iterable[Indicator]) -> float | None:
    """None unless every change has a price, since part of one would pass for the whole."""
    costs = [indicator.change for indicator in indicators if indicator.measure.name == _COST]
    known_costs = [cost for cost in costs if cost is not None]
    prices = []
    if known_costs:
        prices.append(max(known_costs))
        changes = [change for change in changes if change.kind != "build"]
    for change in changes:
        if not change.HasField("price_eur"):
            return None
        prices.append(change.price_eur)
    return sum(prices) if prices else None


def _indicator_message(indicator: Indicator) -> indicators_pb2.Indicator:
    measure = indicator.measure
    low, high = indicator.interval
    return indicators_pb2.Indicator(
        name=measure.name,
        title=measure.title,
        step=indicator.step,
        unit=measure.unit,
        better=f"BETTER_{measure.better.upper()}",
        today=indicator.today,
        after=indicator.after,
        change=indicator.change,
        change_low=low,
        change_high=high,
        verdict=f"VERDICT_{indicator.verdict.upper().replace(' ', '_')}",
        basis=indicator.basis,
    )


def _winners(effect: Effect, people: Floats | None) -> pb.Winners:
    subject = effect.subject
    winners = pb.Winners(
        name=subject.label,
        title=subject.title,
        step=subject.step,
        unit=subject.unit,
        least_change=subject.least_change,
        column=subject.change_column,
    )
    if people is not None:
        change = effect.at_homes
        winners.unknown = people[np.isnan(change)].sum().round()
        if not np.isnan(change).all():
            winners.gain = people[change < 0].sum().round()
            winners.lose = people[change > 0].sum().round()
    return winners
