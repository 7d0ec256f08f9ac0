"""The jobs that simulate a day, or read one that MATSim simulated."""

from dataclasses import asdict, replace

from urbanloom.city.indicators import write_indicators
from urbanloom.errors import InputError
from urbanloom.mobility.experiment import Experiment, RunResults
from urbanloom.mobility.matsim.outputs import read_baseline_network, read_output_network, read_run
from urbanloom.mobility.results.indicators import indicator_values, traffic_indicators
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.scenario import read_scenario, write_scenario
from urbanloom.mobility.service.inputs import (
    USUAL_SEEDS,
    areas_of,
    chosen_engine,
    closures_of,
    counts_of,
    factors_of,
    iterations_of,
    seed_of,
)
from urbanloom.mobility.service.responses import run_fields
from urbanloom.mobility.service.street_changes import simulate_street_changes
from urbanloom.runtime.context import Job
from urbanloom.schema.messages import given
from urbanloom.v1 import mobility_pb2 as pb

_FILES = ("network", "plans", "facilities", "schedule", "transit_vehicles", "vehicles", "changes")


def simulate(
    request: pb.MobilityServiceSimulateRequest, job: Job
) -> pb.MobilityServiceSimulateResponse:
    engine = chosen_engine(request.engine, job)
    on_matsim = request.engine == pb.ENGINE_MATSIM
    if on_matsim and (request.place_weight or request.rules):
        raise InputError(
            "place_weight and rules are for the built-in engine. MATSim follows its config alone."
        )
    if request.street_changes:
        return simulate_street_changes(request, job)

    job.progress(0, "Reading the scenario")
    scenario = read_scenario(
        job.optional_input(request.scenario),
        job.optional_input(request.config),
        rules_of_2019=request.rules == pb.RULES_MATSIM_2019 if request.rules else None,
        **given(request, "sample_share", "place_weight"),
        **job.inputs(request, *_FILES),
    )
    roads = scenario.roads
    areas = areas_of(request.areas, roads, job)
    counts = counts_of(request.counts, roads, job)
    closures = closures_of(request.closures, roads, areas)
    zone = areas.zone() if areas and not closures else None
    iterations = iterations_of(request, scenario)
    job.finish()  # A key without a use need not wait for the simulation.

    factors = factors_of(request.emissions, roads, job)
    output, results = Experiment(scenario, engine, factors, iterations, closures, zone).conduct(
        seed_of(request, scenario),
        request.seeds or (1 if on_matsim else USUAL_SEEDS),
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
        **run_fields(results, counts, job, with_trips=request.write_trips),
        persons=persons,
        scenario=job.keep(write_scenario(learnt, job.folder / "scenario", output.write_plans)),
        events=events,
        engine=request.engine or pb.ENGINE_BUILTIN,
        closure=asdict(results.check) if results.check else None,
        noise=results.noise,
        indicators=job.keep(write_indicators(traffic_indicators(values, persons), job.folder)),
    )


def analyse(
    request: pb.MobilityServiceAnalyseRequest, job: Job
) -> pb.MobilityServiceAnalyseResponse:
    output = job.input(request.output)
    roads = read_output_network(output)
    areas = areas_of(request.areas, roads, job)
    counts = counts_of(request.counts, roads, job)
    factors = factors_of(request.emissions, roads, job)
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
        **run_fields(results, counts, job, with_trips=request.write_trips),
        persons=len(run.day.persons),
    )
