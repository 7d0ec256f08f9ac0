"""What changes to the streets do to a baseline: today's figures, plus the effect in paired days."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from warnings import catch_warnings

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio

from urbanloom.arrays import Bools, Floats
from urbanloom.city.indicators import Measure
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.writers import LARGE_ROWS
from urbanloom.mobility.closures import ACCESS_ONLY, DIVERT, Closure, Zone, closed_links
from urbanloom.mobility.day import Day
from urbanloom.mobility.engine.adaptation import PairedDays
from urbanloom.mobility.engines import Engine
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.results import kpis, tables, verification
from urbanloom.mobility.results.emissions import EmissionFactors
from urbanloom.mobility.results.indicators import (
    by_person,
    indicator_values,
    sampling_margins,
    traffic_indicators,
)
from urbanloom.mobility.results.link_effects import ChangedLinks, flows_after
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.verification import ChangeCheck, ClosureCheck
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.speed_changes import SpeedLimit, top_speeds, with_speed_limits
from urbanloom.mobility.street_changes import StreetChanges, doors_behind


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the run without the changes gave.

    Attributes:
        scenario: The scenario that it left.
        flows: FLOW_COLUMNS, with a row for each link.
        kpis: Its KPIs.
        mode_shares: Each mode's share of its trips.
        factors: Its emission factors.
        closures: Any closures that it had.
    """

    scenario: Scenario
    flows: pd.DataFrame
    kpis: Mapping[str, float]
    mode_shares: Mapping[str, float]
    factors: EmissionFactors
    closures: Sequence[Closure] = ()


@dataclass(frozen=True, eq=False)
class StreetEffects:
    """The city after the changes. Amounts are for a day of the whole population.

    Attributes:
        links: A line for each link, with its traffic, the change and that change's margin.
        kpis: The KPIs with the changes.
        baseline_kpis: Those without them.
        noise: The standard deviation of each KPI's change between seeds.
        mode_shares: Each mode's share of the trips.
        indicators: What a scenario compares.
        score_change: The change of the mean score, if the engine tells it.
        traffic: The first seed's changed day, which the next two are of.
        closure_check: Whether the closed and one-way streets held, if there are any.
        change_checks: Whether each change took effect.
        warnings: What to bear in mind.
    """

    links: gpd.GeoDataFrame
    kpis: dict[str, float]
    baseline_kpis: dict[str, float]
    noise: dict[str, float]
    mode_shares: dict[str, float]
    indicators: list[Measure]
    score_change: float | None
    traffic: LinkTraffic
    closure_check: ClosureCheck | None
    change_checks: list[ChangeCheck]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _DaySummary:
    """All that is kept of a day once the next seed's is made."""

    flows: pd.DataFrame
    kpis: dict[str, float]
    mode_shares: dict[str, float]
    by_person: Floats

    @classmethod
    def of(cls, traffic: LinkTraffic, levels: Mapping[str, Bools], share: float) -> "_DaySummary":
        measured = kpis.measure(traffic, levels, share)
        flows = tables.flow_table(traffic, share)
        return cls(flows, measured, traffic.day.mode_shares, by_person(traffic.day, share))

    @property
    def indicators(self) -> Floats:
        return np.array(indicator_values(self.kpis, self.mode_shares))


def read_flows(links: Source, link_count: int) -> pd.DataFrame:
    """FLOW_COLUMNS from the links that a run wrote: a GeoPackage, or Parquet if they are many."""
    columns = list(tables.FLOW_COLUMNS)
    if link_count > LARGE_ROWS:
        return pd.read_parquet(links.path, columns=columns)
    # GDAL warns of a GeoPackage whose name lacks the extension, as a stored file's does.
    with catch_warnings(action="ignore", category=RuntimeWarning):
        return pyogrio.read_dataframe(links.path, columns=columns, read_geometry=False)


def continued_days(
    baseline: Baseline,
    changes: StreetChanges,
    engine: Engine,
    iterations: int,
    controls: Iterable[tuple[int, Day]],
) -> Iterator[PairedDays]:
    """Go on from the baseline with the changes, once for each seed and its control day."""
    scenario = with_speed_limits(baseline.scenario, changes.speed_limits)
    closures = [*baseline.closures, *changes.closures]
    for seed, control in controls:
        output = engine(scenario, closures, iterations, seed, lambda share: None)
        yield PairedDays(control, output.run.day)


def estimate_effects(
    baseline: Baseline,
    changes: StreetChanges,
    pairs: Iterable[PairedDays],
    *,
    zone: Zone | None = None,
    is_noisy: bool = False,
) -> StreetEffects:
    """Add the mean difference between some paired days to a baseline's figures.

    Args:
        baseline: The run without the changes.
        changes: The changes.
        pairs: A control day and a changed day for each seed.
        zone: Where the local KPIs are taken, if not on the changed links.
        is_noisy: Whether the two days of a pair differ by chance on every link.

    Returns:
        The figures after the changes, which differ from the baseline's by the effect alone.
    """
    scenario = baseline.scenario
    roads = scenario.roads
    share = scenario.sample_share
    changed_roads = top_speeds(roads, changes.speed_limits)
    zone = zone or changes.zone
    levels = kpis.levels(roads, zone)

    controls = []
    changed = []
    score_changes = []
    first_pair = None
    for pair in pairs:
        before = LinkTraffic(pair.control, roads, baseline.factors, baseline.closures)
        after = LinkTraffic(pair.changed, changed_roads, baseline.factors, baseline.closures)
        first_pair = first_pair or (before, after)
        controls.append(_DaySummary.of(before, levels, share))
        changed.append(_DaySummary.of(after, levels, share))
        if pair.score_change is not None:
            score_changes.append(pair.score_change)
    assert first_pair
    before, after = first_pair
    summaries = list(zip(controls, changed, strict=True))

    flows = flows_after(
        baseline.flows,
        [day.flows for day in controls],
        [day.flows for day in changed],
        _changed_links(changes, changed_roads),
        share,
        is_noisy=is_noisy,
    )
    links = tables.with_streets(flows.assign(local=levels["local"]), roads)

    # The KPIs of a part of the city are sums over its links, so that the two agree.
    near = {level: covered for level, covered in levels.items() if level != "city"}
    todays_links = baseline.flows.assign(length_m=roads.length_m)
    todays = {**baseline.kpis, **kpis.measure_links(todays_links, near)}
    baseline_kpis = {name: todays[name] for name in controls[0].kpis}
    after_kpis = _shifted(baseline_kpis, [(old.kpis, new.kpis) for old, new in summaries])
    after_kpis |= kpis.measure_links(links, near)

    todays_indicators = indicator_values(baseline.kpis, baseline.mode_shares)
    differences = [(new.indicators - old.indicators).tolist() for old, new in summaries]
    person_changes = np.mean([new.by_person - old.by_person for old, new in summaries], axis=0)
    of_the_sample = sampling_margins(todays_indicators, person_changes, share)
    persons = len(scenario.population)
    shares = [(old.mode_shares, new.mode_shares) for old, new in summaries]
    change_checks = _check_changes(changes, before, after)
    return StreetEffects(
        links=links,
        kpis=after_kpis,
        baseline_kpis=baseline_kpis,
        noise=kpis.noise([kpis.changes(new.kpis, old.kpis) for old, new in summaries]),
        mode_shares=_shifted(baseline.mode_shares, shares),
        indicators=traffic_indicators(todays_indicators, persons, differences, of_the_sample),
        score_change=float(np.mean(score_changes)) if score_changes else None,
        traffic=after,
        closure_check=_check_closures(changes, before, after, scenario),
        change_checks=change_checks,
        warnings=_warnings(changes, change_checks, before, after, scenario, len(summaries)),
    )


def _shifted(
    today: Mapping[str, float], pairs: Sequence[tuple[Mapping[str, float], Mapping[str, float]]]
) -> dict[str, float]:
    """Today's values plus the mean of the seeds' differences, and never below zero."""
    shifted = {}
    for name, value in today.items():
        differences = [after.get(name, 0) - before.get(name, 0) for before, after in pairs]
        shifted[name] = max(value + float(np.mean(differences)), 0.0)
    return shifted


def _changed_links(changes: StreetChanges, changed_roads: Network) -> ChangedLinks:
    barring_cars = [closure for closure in changes.closures if CAR in closure.modes]
    shutting = [one for one in barring_cars if one.rule == DIVERT and one.lasts_all_day]
    has_new_limit = np.zeros(len(changed_roads), bool)
    for limit in changes.speed_limits:
        has_new_limit[limit.zone.links] = True
    return ChangedLinks(
        is_barred=closed_links(barring_cars, changed_roads),
        is_shut=closed_links(shutting, changed_roads),
        has_new_limit=has_new_limit,
        top_speed_kmh=3.6 * changed_roads.speed_ms,
    )


def _check_closures(
    changes: StreetChanges, before: LinkTraffic, after: LinkTraffic, scenario: Scenario
) -> ClosureCheck | None:
    closures = [closure for closure in changes.closures if closure.rule == DIVERT]
    if not closures:
        return None
    return verification.verify(before, replace(after, closures=closures), scenario.schedule)


def _check_changes(
    changes: StreetChanges, before: LinkTraffic, after: LinkTraffic
) -> list[ChangeCheck]:
    checks = []
    for change in changes.applied:
        rule = change.rule
        if isinstance(rule, SpeedLimit):
            checks.append(verification.check_speed_limit(change.label, rule, before, after))
            continue

        doors = doors_behind(changes.closures, before.roads) if rule.rule == ACCESS_ONLY else None
        checks.append(verification.check_closure(change.label, rule, doors, before, after))
    return checks


def _warnings(
    changes: StreetChanges,
    checks: Sequence[ChangeCheck],
    before: LinkTraffic,
    after: LinkTraffic,
    scenario: Scenario,
    seeds: int,
) -> list[str]:
    warnings = list(changes.warnings)
    for check in checks:
        warnings += check.warnings()
    warnings += verification.stuck_warnings(before.day.stuck, after.day.stuck)

    services = scenario.schedule.services if scenario.schedule else ()
    for change in changes.applied:
        if isinstance(change.rule, Closure) and not change.lets_transit_pass:
            is_barred = change.rule.zone.holds(scenario.roads)
            lines = sorted({service.line for service in services if is_barred[service.links].any()})
            if lines:
                warnings.append(
                    f"{change.label}: the transit lines {some(lines)} use its links. They are not "
                    "diverted."
                )
    if seeds == 1:
        warnings.append("With one seed, the indicators' changes have no interval. Give seeds = 3.")
    return warnings
