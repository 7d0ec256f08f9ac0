"""The mobility service's RPCs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from urbanloom.city.coverage import Area, write_gaps
from urbanloom.city.data_check import write_data_check
from urbanloom.city.indicators import write_indicators
from urbanloom.city.policies import CHECKS, split_areas
from urbanloom.errors import InputError
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.mobility import street_effects, sweeps
from urbanloom.mobility.areas import Areas, make_closure
from urbanloom.mobility.closures import Closure
from urbanloom.mobility.day import load_day, save_day
from urbanloom.mobility.demand import fitting, synthesis
from urbanloom.mobility.engine.adaptation import Adaptation, PairedDays
from urbanloom.mobility.engines import Engine, Matsim, builtin
from urbanloom.mobility.experiment import Experiment, RunResults
from urbanloom.mobility.formats.counts import read_counts
from urbanloom.mobility.formats.exports import write_events, write_trips
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.outputs import read_baseline_network, read_output_network, read_run
from urbanloom.mobility.network import Network
from urbanloom.mobility.osm_network import build_network as build_roads
from urbanloom.mobility.policy_traffic import describe_policies
from urbanloom.mobility.results import kpis, tables
from urbanloom.mobility.results.counts import compare_counts
from urbanloom.mobility.results.emissions import POLLUTANTS, EmissionFactors, fleet_factors
from urbanloom.mobility.results.hbefa import read_hbefa
from urbanloom.mobility.results.indicators import indicator_values, traffic_indicators
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.scenario import Scenario, read_scenario, write_scenario
from urbanloom.mobility.selected_plans import load_population, only_selected, save_population
from urbanloom.mobility.settings import (
    PLACE_WEIGHT,
    configured_iterations,
    configured_seed,
    default_config,
)
from urbanloom.mobility.street_changes import StreetChanges, apply_changes
from urbanloom.runtime.context import Job
from urbanloom.runtime.declarations import server_file
from urbanloom.runtime.settings import Settings
from urbanloom.schema.messages import clone, given
from urbanloom.v1 import common_pb2
from urbanloom.v1 import mobility_pb2 as pb

_FILES = ("network", "plans", "facilities", "schedule", "transit_vehicles", "vehicles", "changes")
_USUAL_SEEDS = 3
_ADAPTING_ITERATIONS = 15  # How many days persons get to adapt to a policy.
_USUAL_REPEATED_POLICIES = 12

# A sweep's trials all start from one scenario, which takes longer to read than to run.
_last_scenario: dict[bytes, Scenario] = {}


def build_network(
    request: pb.MobilityServiceBuildNetworkRequest, job: Job
) -> pb.MobilityServiceBuildNetworkResponse:
    area = job.optional_input(request.area)
    built = build_roads(job.input(request.osm), area, **given(request, "speed_factor"))
    roads = built.roads
    data_check = None
    if built.doubts:
        data_check = job.keep(write_data_check(built.doubts, roads.crs, job.folder))
    return pb.MobilityServiceBuildNetworkResponse(
        network=job.keep(write_network(roads, job.folder / "network.xml.gz")),
        links=job.keep(write_vectors(tables.road_table(roads), job.folder / "links")),
        node_count=len(roads.xy),
        link_count=len(roads),
        length_km=roads.length_m.sum() / 1000,
        dropped_km=built.dropped_km,
        tagged_speed_share=built.tagged_speed_share,
        crs=str(roads.crs),
        data_check=data_check,
    )


def fit(request: pb.MobilityServiceFitRequest, job: Job) -> pb.MobilityServiceFitResponse:
    sample = read_table(job.input(request.sample))
    totals = [read_table(job.input(source)) for source in request.totals]
    fitted = fitting.fit(sample, totals, request.categories)

    return pb.MobilityServiceFitResponse(
        weights=job.keep(write_table(fitted.weights(), job.folder / "weights")),
        zones=job.keep(write_table(fitted.zones, job.folder / "zones")),
        inconsistent_zones=fitted.inconsistent,
        greatest_error=fitted.zones["greatest_error"].max(),
        warnings=fitted.warnings(),
    )


def synthesise(
    request: pb.MobilityServiceSynthesiseRequest, job: Job
) -> pb.MobilityServiceSynthesiseResponse:
    network_file = job.input(request.network)
    network = read_network(network_file)
    sample_share = request.sample_share or synthesis.DEFAULT_SAMPLE_SHARE
    synthetic = synthesis.synthesise(
        network,
        totals=[job.input(source) for source in request.totals],
        sample_share=sample_share,
        **job.inputs(request, "sample", "zones", "od", "buildings"),
        **given(request, "categories", "residents", "seed"),
    )

    scenario = Scenario(
        default_config(sample_share),
        network,
        synthetic.population,
        sample_share,
        files={"network": network_file},
        place_weight=PLACE_WEIGHT,
    )
    plans_writer = partial(write_plans, synthetic.population, network)
    folder = write_scenario(scenario, job.folder / "scenario", plans_writer)

    gaps = None
    layers = job.inputs(request, "zones", "buildings")
    if layers and network.crs:
        gaps = write_gaps(layers, [Area.of_streets(network.shapes, network.crs)], job.folder)

    fitted = synthetic.fit
    return pb.MobilityServiceSynthesiseResponse(
        data_check=job.keep(gaps) if gaps else None,
        plans=job.keep(folder / "plans.xml.gz"),
        scenario=job.keep(folder),
        persons=job.keep(write_table(synthetic.persons, job.folder / "persons")),
        homes=job.keep(write_vectors(synthetic.homes, job.folder / "homes", "Point")),
        zones=job.keep(write_table(fitted.zones, job.folder / "zones")) if fitted else None,
        person_count=len(synthetic.persons),
        sample_share=sample_share,
        groups=synthetic.persons["group"].value_counts().to_dict(),
        inconsistent_zones=fitted.inconsistent if fitted else (),
        assumptions=synthetic.assumptions,
        warnings=synthetic.warnings,
    )


def simulate(
    request: pb.MobilityServiceSimulateRequest, job: Job
) -> pb.MobilityServiceSimulateResponse:
    engine = _engine(request.engine, job)
    on_matsim = request.engine == pb.ENGINE_MATSIM
    if on_matsim and (request.place_weight or request.rules):
        raise InputError(
            "place_weight and rules are for the built-in engine. MATSim follows its config alone."
        )
    if request.street_changes:
        return _simulate_street_changes(request, job)

    job.progress(0, "Reading the scenario")
    scenario = read_scenario(
        job.optional_input(request.scenario),
        job.optional_input(request.config),
        rules_of_2019=request.rules == pb.RULES_MATSIM_2019 if request.rules else None,
        **given(request, "sample_share", "place_weight"),
        **job.inputs(request, *_FILES),
    )
    roads = scenario.roads
    areas = _areas(request.areas, roads, job)
    counts = _counts(request.counts, roads, job)
    closures = _closures(request.closures, roads, areas)
    zone = areas.zone() if areas and not closures else None
    iterations = _iterations(request, scenario)
    job.finish()  # A key without a use need not wait for the simulation.

    factors = _factors(request.emissions, roads, job)
    output, results = Experiment(scenario, engine, factors, iterations, closures, zone).conduct(
        _seed(request, scenario),
        request.seeds or (1 if on_matsim else _USUAL_SEEDS),
        lambda share: job.progress(0.95 * share, "Simulating"),
    )

    job.progress(0.95, "Writing the results")
    persons = len(scenario.population)
    values = indicator_values(results.kpis, results.run.day.mode_shares)
    learnt = replace(
        scenario,
        iterations_done=scenario.iterations_done + iterations,
        converged=results.convergence.converged,
    )
    events = None
    if request.write_events:
        events = job.keep(output.write_events(job.folder / "events.xml.gz"))
    return pb.MobilityServiceSimulateResponse(
        **_run_fields(results, counts, job, with_trips=request.write_trips),
        persons=persons,
        scenario=job.keep(write_scenario(learnt, job.folder / "scenario", output.write_plans)),
        events=events,
        engine=request.engine or pb.ENGINE_BUILTIN,
        closure=asdict(results.check) if results.check else None,
        noise=results.noise,
        indicators=job.keep(write_indicators(traffic_indicators(values, persons), job.folder)),
    )


def _simulate_street_changes(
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
    areas = _areas(request.areas, roads, job)
    counts = _counts(request.counts, roads, job)
    baseline = street_effects.Baseline(
        scenario,
        street_effects.read_flows(job.input(_source(today.links)), len(roads)),
        dict(today.values),
        dict(sorted(today.mode_shares.items())),
        _factors(request.emissions, roads, job),
        _closures(request.closures, roads, areas),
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
        **_day_fields(effects.traffic, share, counts, job, with_trips=request.write_trips),
        **_kpi_fields(effects.kpis, effects.baseline_kpis, effects.noise, job),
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
    folder = _source(today.scenario)
    if today.engine == pb.ENGINE_MATSIM:
        return _cached_scenario(folder, today.engine, job)
    (prepared,) = job.map([pb.MobilityServiceTrialRequest(scenario=folder, selected_plans=True)])
    population = load_population(job.input(_source(prepared.plans)))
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
    first_seed = _seed(request, scenario)
    seeds = _seeds_from(first_seed, request.seeds or _USUAL_SEEDS)
    iterations = _iterations(request, scenario)

    if request.engine == pb.ENGINE_MATSIM:
        iterations = min(iterations, _ADAPTING_ITERATIONS)
        trials = _baseline_trials(_source(today.scenario), request.engine, iterations, seeds)
        files = [job.input(_source(control.day)) for control in job.map(trials)]
        controls = (load_day(file, len(scenario.roads)) for file in files)
        engine = _engine(request.engine, job)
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


def analyse(
    request: pb.MobilityServiceAnalyseRequest, job: Job
) -> pb.MobilityServiceAnalyseResponse:
    output = job.input(request.output)
    roads = read_output_network(output)
    areas = _areas(request.areas, roads, job)
    counts = _counts(request.counts, roads, job)
    factors = _factors(request.emissions, roads, job)
    run = read_run(output, roads)

    before = None
    baseline = job.optional_input(request.baseline)
    if baseline:
        earlier_roads = read_baseline_network(baseline, roads)
        before = LinkTraffic(read_run(baseline, earlier_roads).day, earlier_roads, factors)

    traffic = LinkTraffic(run.day, roads, factors)
    zone = areas.zone() if areas else None
    results = RunResults(run, traffic, request.sample_share, zone, before)
    return pb.MobilityServiceAnalyseResponse(
        **_run_fields(results, counts, job, with_trips=request.write_trips),
        persons=len(run.day.persons),
    )


def sweep(request: pb.MobilityServiceSweepRequest, job: Job) -> pb.MobilityServiceSweepResponse:
    _engine(request.engine, job)
    repeats = _repeated_policies(request)
    _check_hours(request)
    scenario = _cached_scenario(request.baseline, request.engine, job)
    roads = scenario.roads
    factors = _factors(request.emissions, roads, job)
    areas = Areas.read(job.input(request.areas), roads)
    options = given(request, "combinations", "start_hours", "durations_h", "samples", "seed")
    space, policies = sweeps.design(areas, job.optional_input(request.policies), **options)

    iterations = request.iterations if request.HasField("iterations") else _ADAPTING_ITERATIONS
    seeds = _seeds_from(request.seed, (request.seeds or _USUAL_SEEDS) if repeats else 1)
    baselines = _baseline_trials(request.baseline, request.engine, iterations, seeds)
    days = [_source(response.day) for response in job.map(baselines)]
    before = LinkTraffic(load_day(job.input(days[0]), len(roads)), roads, factors)

    # A run is a policy's row and a seed's number.
    repeated = sweeps.to_repeat(policies, areas, before, repeats if len(seeds) > 1 else 0)
    runs = [(row, 0) for row in range(len(policies))]
    runs += product(repeated, range(1, len(seeds)))
    trials = [
        _policy_trial(request, policies.iloc[row], baselines[number], days[number])
        for row, number in runs
    ]
    responses = dict(zip(runs, job.map(trials), strict=True))

    changes = {run: dict(response.changes) for run, response in responses.items()}
    checks = [_check_columns(responses[row, 0].closure) for row in range(len(policies))]
    table, noise = sweeps.run_table(policies, changes, checks)
    described = describe_policies(space, areas, before, scenario.sample_share)
    polygons, streets = sweeps.map_layers(areas, before, scenario.sample_share)
    return pb.MobilityServiceSweepResponse(
        runs=job.keep(write_table(table, job.folder / "runs")),
        space=job.keep(write_table(described, job.folder / "space")),
        noise=job.keep(write_table(noise, job.folder / "noise")),
        areas=job.keep(write_vectors(polygons, job.folder / "areas")),
        streets=job.keep(write_vectors(streets, job.folder / "streets")),
        run_count=len(table),
        repeated_count=len(repeated),
        policy_count=len(space),
        unverified=int((~table["verified"]).sum()),
        engine=request.engine or pb.ENGINE_BUILTIN,
        warnings=[*factors.warnings, *sweeps.warnings(table, scenario)],
    )


def _repeated_policies(request: pb.MobilityServiceSweepRequest) -> int:
    if not request.HasField("repeated_policies"):
        return _USUAL_REPEATED_POLICIES
    if request.seeds > 1 and not request.repeated_policies:
        raise InputError(
            "seeds is given, but repeated_policies is 0, so nothing is repeated. Change one."
        )
    return request.repeated_policies


def _check_hours(request: pb.MobilityServiceSweepRequest) -> None:
    has_hours = request.start_hours or request.durations_h
    if has_hours and request.HasField("policies") and not request.combinations:
        raise InputError(
            "With policies, start_hours and durations_h only describe the space around them, which "
            "needs combinations too. Give combinations, or remove them."
        )


def _baseline_trials(
    scenario: common_pb2.Source, engine: pb.Engine, iterations: int, seeds: Sequence[int]
) -> list[pb.MobilityServiceTrialRequest]:
    return [
        pb.MobilityServiceTrialRequest(
            scenario=scenario, engine=engine, iterations=iterations, seed=seed
        )
        for seed in seeds
    ]


def _policy_trial(
    request: pb.MobilityServiceSweepRequest,
    policy: pd.Series,
    baseline: pb.MobilityServiceTrialRequest,
    baseline_day: common_pb2.Source,
) -> pb.MobilityServiceTrialRequest:
    """The baseline's trial again, with a policy's closure."""
    closure = pb.Closure(
        areas=split_areas(policy["areas"]),
        start_hour=policy["start_hour"],
        duration_h=policy["duration_h"],
        modes=request.modes,
    )
    child = pb.MobilityServiceTrialRequest(
        areas=request.areas, closure=closure, baseline_day=baseline_day, emissions=request.emissions
    )
    child.MergeFrom(baseline)
    return child


def _check_columns(check: pb.ClosureCheck) -> dict[str, float]:
    return {name: getattr(check, name) for name in CHECKS}


def trial(request: pb.MobilityServiceTrialRequest, job: Job) -> pb.MobilityServiceTrialResponse:
    if request.selected_plans:
        return _selected_plans(request, job)
    has_closure = request.HasField("closure")
    if has_closure != request.HasField("baseline_day"):
        raise InputError("Give both closure and baseline_day, or neither.")
    unused = given(request, "areas", "emissions")
    if unused and not has_closure:
        raise InputError(f"A trial without a closure takes no {' or '.join(unused)}.")

    engine = _engine(request.engine, job)
    scenario = _cached_scenario(request.scenario, request.engine, job)
    roads = scenario.roads
    closures = []
    if has_closure:
        areas = _areas(request.areas, roads, job)
        closures.append(make_closure(roads, areas, **given(request.closure)))
    factors = _factors(request.emissions, roads, job)
    experiment = Experiment(scenario, engine, factors, request.iterations, closures)

    if not has_closure:
        day = experiment.baseline(request.seed, job.progress)
        return pb.MobilityServiceTrialResponse(day=job.keep(save_day(day, job.folder / "day")))
    baseline_day = load_day(job.input(request.baseline_day), len(roads))
    _, results = experiment.trial(request.seed, baseline_day, job.progress)
    assert results.check
    return pb.MobilityServiceTrialResponse(changes=results.changes, closure=asdict(results.check))


def _selected_plans(
    request: pb.MobilityServiceTrialRequest, job: Job
) -> pb.MobilityServiceTrialResponse:
    unused = sorted(given(request).keys() - {"scenario", "selected_plans"})
    if unused:
        raise InputError(f"With selected_plans nothing is run, so remove {' and '.join(unused)}.")
    population = only_selected(read_scenario(job.input(request.scenario)).population)
    return pb.MobilityServiceTrialResponse(
        plans=job.keep(save_population(population, job.folder / "plans"))
    )


def _engine(engine: int, job: Job) -> Engine:
    if engine != pb.ENGINE_MATSIM:
        return builtin
    jar = server_file("URBANLOOM_MATSIM_JAR")
    if jar is None:
        raise InputError(
            'engine = "matsim" needs a MATSim jar: set URBANLOOM_MATSIM_JAR where the service runs.'
        )
    return Matsim(Jar(jar, Settings.from_environment().job_memory_mb), job.folder)


def _cached_scenario(source: common_pb2.Source, engine: int, job: Job) -> Scenario:
    key = source.SerializeToString(deterministic=True)
    if key not in _last_scenario:
        _last_scenario.clear()
        _last_scenario[key] = read_scenario(job.input(source))

    # The files that it was read from have gone with that job, and only MATSim needs them.
    scenario = _last_scenario[key]
    return scenario.moved_to(job.input(source)) if engine == pb.ENGINE_MATSIM else scenario


def _source(artifact: common_pb2.Artifact) -> common_pb2.Source:
    return common_pb2.Source(file=artifact.id)


def _iterations(request: pb.MobilityServiceSimulateRequest, scenario: Scenario) -> int:
    if request.HasField("iterations"):
        return request.iterations
    return configured_iterations(scenario.config)


def _seed(request: pb.MobilityServiceSimulateRequest, scenario: Scenario) -> int:
    return request.seed if request.HasField("seed") else configured_seed(scenario.config)


def _seeds_from(first: int, count: int) -> list[int]:
    return [(first + offset) % 2**32 for offset in range(count)]


def _closures(stated: Sequence[pb.Closure], roads: Network, areas: Areas | None) -> list[Closure]:
    closures = [make_closure(roads, areas, **given(closure)) for closure in stated]
    if areas and stated and all(closure.links and not closure.areas for closure in stated):
        raise InputError(
            "areas is given, but every closure lists only links. Name some, or remove it."
        )
    return closures


def _areas(source: common_pb2.Source, roads: Network, job: Job) -> Areas | None:
    return job.load(source, Areas.read, roads) if source.file else None


def _counts(source: common_pb2.Source, roads: Network, job: Job) -> pd.DataFrame | None:
    return job.load(source, read_counts, roads) if source.file else None


def _factors(emissions: pb.Emissions, roads: Network, job: Job) -> EmissionFactors:
    hot = job.optional_input(emissions.hbefa)
    cold = job.optional_input(emissions.hbefa_cold_start)
    if (hot and emissions.fleet) or (cold and not hot):
        raise InputError(
            "emissions: give hbefa, with or without hbefa_cold_start, or else give fleet."
        )
    return read_hbefa(hot, cold, roads) if hot else fleet_factors(len(roads), emissions.fleet)


def _run_fields(
    results: RunResults, counts: pd.DataFrame | None, job: Job, *, with_trips: bool
) -> dict[str, Any]:
    """The fields that Simulate and Analyse share."""
    run = results.run
    share = results.sample_share
    links = tables.link_table(results.traffic, share, results.baseline, results.zone)
    return {
        **_day_fields(results.traffic, share, counts, job, with_trips=with_trips),
        **_kpi_fields(results.kpis, results.baseline_kpis, results.noise, job),
        "iterations": job.keep(write_table(run.iterations, job.folder / "iterations")),
        "links": job.keep(write_vectors(links, job.folder / "links", "LineString")),
        "mean_score": run.iterations["mean_score"].iloc[-1] if len(run.iterations) else None,
        "mode_shares": run.day.mode_shares,
        "convergence": asdict(results.convergence),
        "warnings": results.warnings,
    }


def _day_fields(
    traffic: LinkTraffic,
    sample_share: float,
    counts: pd.DataFrame | None,
    job: Job,
    *,
    with_trips: bool,
) -> dict[str, Any]:
    """The fields that describe one simulated day."""
    day = traffic.day
    link_hours = tables.link_hour_table(traffic, sample_share)
    fields = {
        "legs": job.keep(write_table(tables.leg_table(day, traffic.roads), job.folder / "legs")),
        "link_hours": job.keep(write_table(link_hours, job.folder / "link_hours")),
        "stuck": day.stuck,
        "sample_share": sample_share,
    }
    if counts is not None:
        compared, fields["counts_match"] = compare_counts(counts, traffic, sample_share)
        fields["counts"] = job.keep(write_table(compared, job.folder / "counts"))
    if with_trips:
        fields["trips"] = job.keep(write_trips(day, traffic.roads, job.folder / "trips.csv.gz"))
    return fields


def _kpi_fields(
    values: Mapping[str, float], baseline: Mapping[str, float], noise: Mapping[str, float], job: Job
) -> dict[str, Any]:
    """The fields that hold the KPIs, and their changes if there is a baseline."""
    changes = kpis.changes(values, baseline)
    return {
        "kpis": job.keep(write_table(kpis.kpi_table(values, baseline, noise), job.folder / "kpis")),
        **{f"{name}_kg": values[f"{name}_city_kg"] for name in POLLUTANTS},
        "values": values,
        "changes": {name: change for name, change in changes.items() if not math.isnan(change)},
    }
