"""The mobility service's RPCs."""

import math
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.city.data_check import write_data_check
from urbanloom.city.policies import CHECKS, split_areas
from urbanloom.errors import InputError
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.mobility import sweeps
from urbanloom.mobility.areas import Areas, make_closure
from urbanloom.mobility.day import load_day, save_day
from urbanloom.mobility.demand import fitting, synthesis
from urbanloom.mobility.engines import Engine, Matsim, builtin
from urbanloom.mobility.experiment import Experiment, Findings
from urbanloom.mobility.formats.counts import read_counts
from urbanloom.mobility.formats.exports import write_trips
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.outputs import read_baseline_network, read_output_network, read_run
from urbanloom.mobility.network import Network
from urbanloom.mobility.osm_network import build_network as build_roads
from urbanloom.mobility.results import tables
from urbanloom.mobility.results.counts import compare_counts
from urbanloom.mobility.results.emissions import POLLUTANTS, EmissionFactors, fleet_factors
from urbanloom.mobility.results.hbefa import read_hbefa
from urbanloom.mobility.results.kpis import kpi_table
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.scenario import Scenario, read_scenario, write_scenario
from urbanloom.mobility.settings import (
    PLACE_WEIGHT,
    configured_iterations,
    configured_seed,
    default_config,
)
from urbanloom.runtime.context import Job
from urbanloom.runtime.declarations import server_file
from urbanloom.runtime.settings import Settings
from urbanloom.schema.messages import clone, given
from urbanloom.v1 import common_pb2
from urbanloom.v1 import mobility_pb2 as pb

_FILES = ("network", "plans", "facilities", "schedule", "transit_vehicles", "vehicles", "changes")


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

    fitted = synthetic.fit
    return pb.MobilityServiceSynthesiseResponse(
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
    engine, on_matsim = _engine(request.engine, job), request.engine == pb.ENGINE_MATSIM
    if on_matsim and (request.place_weight or request.rules):
        raise InputError(
            "place_weight and rules are for the built-in engine. MATSim follows its config alone."
        )
    job.progress(0, "Reading the scenario")
    scenario = read_scenario(
        job.optional_input(request.scenario),
        job.optional_input(request.config),
        rules_of_2019=request.rules == pb.RULES_MATSIM_2019 if request.rules else None,
        **given(request, "sample_share", "place_weight"),
        **job.inputs(request, *_FILES),
    )
    roads, out = scenario.roads, job.folder
    areas, counts = _areas(request.areas, roads, job), _counts(request.counts, roads, job)
    closures = [make_closure(roads, areas, **given(closure)) for closure in request.closures]
    if areas and closures and all(own.links and not own.areas for own in request.closures):
        raise InputError(
            "areas is given, but every closure lists only links. Name some, or remove it.",
        )
    iterations = (
        request.iterations
        if request.HasField("iterations")
        else configured_iterations(scenario.config)
    )
    zone = areas.zone() if areas and not closures else None
    job.finish()  # A key without a use need not wait for the simulation.
    outcome, findings = Experiment(
        scenario, engine, _factors(request.emissions, roads, job), iterations, closures, zone
    ).conduct(
        request.seed if request.HasField("seed") else configured_seed(scenario.config),
        request.seeds or (1 if on_matsim else 3),
        lambda share: job.progress(0.95 * share, "Simulating"),
    )
    job.progress(0.95, "Writing the results")
    converged = findings.convergence.converged
    learnt = replace(
        scenario, iterations_done=scenario.iterations_done + iterations, converged=converged
    )
    return pb.MobilityServiceSimulateResponse(
        **_results(findings, counts, job, trips=request.write_trips),
        persons=len(scenario.population),
        scenario=job.keep(write_scenario(learnt, out / "scenario", outcome.write_plans)),
        events=job.keep(outcome.write_events(out / "events.xml.gz"))
        if request.write_events
        else None,
        engine=request.engine or pb.ENGINE_BUILTIN,
        closure=asdict(findings.check) if findings.check else None,
        noise=findings.noise,
    )


def analyse(
    request: pb.MobilityServiceAnalyseRequest, job: Job
) -> pb.MobilityServiceAnalyseResponse:
    roads = read_output_network(output := job.input(request.output))
    areas, counts = _areas(request.areas, roads, job), _counts(request.counts, roads, job)
    factors, baseline = (
        _factors(request.emissions, roads, job),
        job.optional_input(request.baseline),
    )
    run = read_run(output, roads)
    before = None
    if baseline:
        earlier_roads = read_baseline_network(baseline, roads)
        before = LinkTraffic(read_run(baseline, earlier_roads).day, earlier_roads, factors)
    findings = Findings(
        run,
        LinkTraffic(run.day, roads, factors),
        request.sample_share,
        areas.zone() if areas else None,
        before,
    )
    return pb.MobilityServiceAnalyseResponse(
        **_results(findings, counts, job, trips=request.write_trips), persons=len(run.day.persons)
    )


def sweep(request: pb.MobilityServiceSweepRequest, job: Job) -> pb.MobilityServiceSweepResponse:
    _engine(request.engine, job)
    repeated_count = request.repeated_policies if request.HasField("repeated_policies") else 12
    if request.seeds > 1 and not repeated_count:
        raise InputError(
            "seeds is given, but repeated_policies is 0, so nothing is repeated. Change one.",
        )
    has_hours = request.start_hours or request.durations_h
    if has_hours and request.HasField("policies") and not request.combinations:
        raise InputError(
            "With policies, start_hours and durations_h only describe the space around them, which "
            "needs combinations too. Give combinations, or remove them.",
        )
    scenario = _warm_scenario(request.baseline, request.engine, job)
    roads, factors = scenario.roads, _factors(request.emissions, scenario.roads, job)
    areas = Areas.read(job.input(request.areas), roads)
    options = given(request, "combinations", "start_hours", "durations_h", "samples", "seed")
    space, policies = sweeps.design(areas, job.optional_input(request.policies), **options)
    iterations = request.iterations if request.HasField("iterations") else 15
    seeds = [
        (request.seed + offset) % 2**32
        for offset in range((request.seeds or 3) if repeated_count else 1)
    ]
    common = {"scenario": request.baseline, "iterations": iterations, "engine": request.engine}
    baselines = [pb.MobilityServiceTrialRequest(seed=seed, **common) for seed in seeds]  # type: ignore[arg-type]
    days = [common_pb2.Source(file=done.day.id) for done in job.map(baselines)]
    before = LinkTraffic(load_day(job.input(days[0]), len(roads)), roads, factors)

    def trial_of(row: int, number: int) -> pb.MobilityServiceTrialRequest:
        combination, start_hour, duration_h = policies.iloc[row]
        closure = pb.Closure(
            areas=split_areas(combination),
            start_hour=start_hour,
            duration_h=duration_h,
            modes=request.modes,
        )
        (child := clone(baselines[number])).MergeFrom(
            pb.MobilityServiceTrialRequest(
                areas=request.areas,
                closure=closure,
                baseline_day=days[number],
                emissions=request.emissions,
            )
        )
        return child

    repeated: Ints = sweeps.to_repeat(
        policies, areas, before, repeated_count if len(seeds) > 1 else 0
    )
    runs = [(row, 0) for row in range(len(policies))] + [
        (row, n) for row in repeated for n in range(1, len(seeds))
    ]
    done = dict(zip(runs, job.map([trial_of(*run) for run in runs]), strict=True))
    checks = [done[row, 0].closure for row in range(len(policies))]
    table, noise = sweeps.run_table(
        policies,
        {run: dict(result.changes) for run, result in done.items()},
        [{name: getattr(check, name) for name in CHECKS} for check in checks],
    )
    shapes, streets = sweeps.map_layers(areas, before, scenario.sample_share)
    return pb.MobilityServiceSweepResponse(
        runs=job.keep(write_table(table, job.folder / "runs")),
        space=job.keep(
            write_table(
                sweeps.describe(space, areas, before, scenario.sample_share), job.folder / "space"
            )
        ),
        noise=job.keep(write_table(noise, job.folder / "noise")),
        areas=job.keep(write_vectors(shapes, job.folder / "areas")),
        streets=job.keep(write_vectors(streets, job.folder / "streets")),
        run_count=len(table),
        repeated_count=len(repeated),
        policy_count=len(space),
        unverified=int((~table["verified"]).sum()),
        engine=request.engine or pb.ENGINE_BUILTIN,
        warnings=[*factors.warnings, *sweeps.warnings(table, scenario)],
    )


def trial(request: pb.MobilityServiceTrialRequest, job: Job) -> pb.MobilityServiceTrialResponse:
    if request.HasField("closure") != request.HasField("baseline_day"):
        raise InputError("Give both closure and baseline_day, or neither.")
    if not request.HasField("closure") and (unused := given(request, "areas", "emissions")):
        raise InputError(f"A trial without a closure takes no {' or '.join(unused)}.")
    engine, scenario = (
        _engine(request.engine, job),
        _warm_scenario(request.scenario, request.engine, job),
    )
    roads = scenario.roads
    closures = (
        [make_closure(roads, _areas(request.areas, roads, job), **given(request.closure))]
        if request.HasField("closure")
        else []
    )
    experiment = Experiment(
        scenario, engine, _factors(request.emissions, roads, job), request.iterations, closures
    )
    if not closures:
        day = experiment.baseline(request.seed, job.progress)
        return pb.MobilityServiceTrialResponse(day=job.keep(save_day(day, job.folder / "day")))
    findings = experiment.trial(
        request.seed, load_day(job.input(request.baseline_day), len(roads)), job.progress
    )[1]
    assert findings.check
    return pb.MobilityServiceTrialResponse(changes=findings.changes, closure=asdict(findings.check))


def _engine(engine: int, job: Job) -> Engine:
    if engine != pb.ENGINE_MATSIM:
        return builtin
    jar = server_file("URBANLOOM_MATSIM_JAR")
    if jar is None:
        raise InputError(
            'engine = "matsim" needs a MATSim jar: set URBANLOOM_MATSIM_JAR where the service runs.'
        )
    return Matsim(Jar(jar, Settings.from_environment().job_memory_mb), job.folder)


_last_scenario: dict[bytes, Scenario] = {}


def _warm_scenario(source: common_pb2.Source, engine: int, job: Job) -> Scenario:
    """A sweep's trials all start from one scenario, which takes longer to read than to run."""
    if (key := source.SerializeToString(deterministic=True)) not in _last_scenario:
        _last_scenario.clear()
        _last_scenario[key] = read_scenario(job.input(source))
    # The files that it was read from have gone with that job, and only MATSim needs them.
    return (
        _last_scenario[key].moved_to(job.input(source))
        if engine == pb.ENGINE_MATSIM
        else _last_scenario[key]
    )


def _areas(source: common_pb2.Source, roads: Network, job: Job) -> Areas | None:
    return job.load(source, Areas.read, roads) if source.file else None


def _counts(source: common_pb2.Source, roads: Network, job: Job) -> pd.DataFrame | None:
    return job.load(source, read_counts, roads) if source.file else None


def _factors(emissions: pb.Emissions, roads: Network, job: Job) -> EmissionFactors:
    hot, cold = job.optional_input(emissions.hbefa), job.optional_input(emissions.hbefa_cold_start)
    if (hot and emissions.fleet) or (cold and not hot):
        raise InputError(
            "emissions: give hbefa, with or without hbefa_cold_start, or else give fleet."
        )
    return read_hbefa(hot, cold, roads) if hot else fleet_factors(len(roads), emissions.fleet)


def _results(
    findings: Findings, counts: pd.DataFrame | None, job: Job, *, trips: bool
) -> dict[str, Any]:
    """The fields that Simulate and Analyse share."""
    run, tally, share, out = findings.run, findings.tally, findings.sample_share, job.folder
    links = tables.link_table(tally, share, findings.baseline, findings.zone)
    compared, match = (None, None) if counts is None else compare_counts(counts, tally, share)
    return {
        "legs": job.keep(write_table(tables.leg_table(run.day, tally.roads), out / "legs")),
        "iterations": job.keep(write_table(run.iterations, out / "iterations")),
        "links": job.keep(write_vectors(links, out / "links", "LineString")),
        "link_hours": job.keep(
            write_table(tables.link_hour_table(tally, share), out / "link_hours")
        ),
        "kpis": job.keep(
            write_table(
                kpi_table(findings.kpis, findings.baseline_kpis, findings.noise), out / "kpis"
            )
        ),
        "counts": job.keep(write_table(compared, out / "counts")) if match else None,
        "trips": job.keep(write_trips(run.day, tally.roads, out / "trips.csv.gz"))
        if trips
        else None,
        "stuck": run.day.stuck,
        "sample_share": share,
        "mean_score": run.iterations["mean_score"].iloc[-1] if len(run.iterations) else None,
        **{f"{name}_kg": findings.kpis[f"{name}_city_kg"] for name in POLLUTANTS},
        "mode_shares": run.day.mode_shares,
        "values": findings.kpis,
        "changes": {
            name: change for name, change in findings.changes.items() if not math.isnan(change)
        },
        "convergence": asdict(findings.convergence),
        "counts_match": match,
        "warnings": findings.warnings,
    }
