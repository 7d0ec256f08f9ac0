"""Simulate with changes to the streets, which goes on from the run without them."""

from collections.abc import Iterator
from dataclasses import asdict

from urbanloom.city.indicators import write_indicators
from urbanloom.errors import InputError
from urbanloom.formats.writers import write_vectors
from urbanloom.mobility import street_effects
from urbanloom.mobility.day import load_day
from urbanloom.mobility.engine.adaptation import Adaptation, PairedDays
from urbanloom.mobility.formats.exports import write_events
from urbanloom.mobility.scenario import Scenario, read_scenario
from urbanloom.mobility.selected_plans import load_population
from urbanloom.mobility.service.inputs import (
    ADAPTING_ITERATIONS,
    USUAL_SEEDS,
    areas_of,
    as_source,
    cached_scenario,
    chosen_engine,
    closures_of,
    counts_of,
    factors_of,
    iterations_of,
    seed_of,
    seeds_from,
)
from urbanloom.mobility.service.responses import day_fields, kpi_fields
from urbanloom.mobility.service.sweeps import baseline_trials
from urbanloom.mobility.street_changes import StreetChanges, apply_changes
from urbanloom.runtime.context import Job
from urbanloom.schema.messages import clone
from urbanloom.v1 import mobility_pb2 as pb


def simulate_street_changes(
    request: pb.MobilityServiceSimulateRequest, job: Job
) -> pb.MobilityServiceSimulateResponse:
    """The same request without its changes is a child job, which the cache usually answers."""
    on_matsim = request.engine == pb.ENGINE_MATSIM
    if on_matsim and request.closures:
        raise InputError("On MATSim, give closures or street_changes, but not both.")
    unchanged = clone(request)
    unchanged.ClearField("street_changes")
    (today,) = job.map([unchanged])

    scenario = _scenario_left_by(today, job)
    roads = scenario.roads
    areas = areas_of(request.areas, roads, job)
    counts = counts_of(request.counts, roads, job)
    baseline = street_effects.Baseline(
        scenario,
        street_effects.read_flows(job.input(as_source(today.links)), len(roads)),
        dict(today.values),
        dict(sorted(today.mode_shares.items())),
        factors_of(request.emissions, roads, job),
        closures_of(request.closures, roads, areas),
    )
    changes = apply_changes(job.changes(request.street_changes), scenario)
    job.finish()

    effects = street_effects.estimate_effects(
        baseline,
        changes,
        _paired_days(request, today, baseline, changes, job),
        zone=areas.zone() if areas and not request.closures else None,
        is_noisy=on_matsim,
    )

    job.progress(0.95, "Writing the results")
    share = scenario.sample_share
    mean_score = None if effects.score_change is None else today.mean_score + effects.score_change
    events = None
    if request.write_events:
        events = job.keep(write_events(effects.traffic.day, roads, job.folder / "events.xml.gz"))
    return pb.MobilityServiceSimulateResponse(
        **day_fields(effects.traffic, share, counts, job, with_trips=request.write_trips),
        **kpi_fields(effects.kpis, effects.baseline_kpis, effects.noise, job),
        iterations=today.iterations,
        links=job.keep(write_vectors(effects.links, job.folder / "links", "LineString")),
        persons=today.persons,
        mean_score=mean_score,
        mode_shares=effects.mode_shares,
        convergence=today.convergence,
        warnings=[*effects.warnings, *today.warnings],
        scenario=today.scenario,
        events=events,
        engine=today.engine,
        closure=asdict(effects.closure_check) if effects.closure_check else None,
        noise=effects.noise,
        indicators=job.keep(write_indicators(effects.indicators, job.folder)),
        street_checks=[asdict(check) for check in effects.change_checks],
    )


def _scenario_left_by(today: pb.MobilityServiceSimulateResponse, job: Job) -> Scenario:
    """The built-in engine needs only the selected plans, which a child reads once for all."""
    folder = as_source(today.scenario)
    if today.engine == pb.ENGINE_MATSIM:
        return cached_scenario(folder, today.engine, job)
    (prepared,) = job.map([pb.MobilityServiceTrialRequest(scenario=folder, selected_plans=True)])
    population = load_population(job.input(as_source(prepared.plans)))
    return read_scenario(job.input(folder), population=population)


def _paired_days(
    request: pb.MobilityServiceSimulateRequest,
    today: pb.MobilityServiceSimulateResponse,
    baseline: street_effects.Baseline,
    changes: StreetChanges,
    job: Job,
) -> Iterator[PairedDays]:
    """A control day and a changed day for each seed."""
    scenario = baseline.scenario
    first_seed = seed_of(request, scenario)
    seeds = seeds_from(first_seed, request.seeds or USUAL_SEEDS)
    iterations = iterations_of(request, scenario)

    if request.engine == pb.ENGINE_MATSIM:
        iterations = min(iterations, ADAPTING_ITERATIONS)
        trials = baseline_trials(as_source(today.scenario), request.engine, iterations, seeds)
        files = [job.input(as_source(control.day)) for control in job.map(trials)]
        controls = (load_day(file, len(scenario.roads)) for file in files)
        engine = chosen_engine(request.engine, job)
        pairs = street_effects.continued_days(
            baseline, changes, engine, iterations, zip(seeds, controls, strict=True)
        )
    else:
        adaptation = Adaptation(
            scenario,
            changes.closures,
            changes.speed_limits,
            standing=baseline.closures,
            seed=first_seed,
            replans=iterations > 0,
        )
        pairs = map(adaptation.paired_days, seeds)

    for done in range(len(seeds)):
        job.progress(0.95 * done / len(seeds), "Simulating")
        yield next(pairs)
