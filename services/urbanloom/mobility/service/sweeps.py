"""The sweep of policies, and the trials that it fans out to."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product

import pandas as pd

from urbanloom.city.policies import CHECKS, split_areas
from urbanloom.errors import InputError
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.mobility import sweeps
from urbanloom.mobility.areas import Areas, make_closure
from urbanloom.mobility.day import load_day, save_day
from urbanloom.mobility.experiment import Experiment
from urbanloom.mobility.policy_traffic import describe_policies
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.scenario import read_scenario
from urbanloom.mobility.selected_plans import only_selected, save_population
from urbanloom.mobility.service.inputs import (
    ADAPTING_ITERATIONS,
    USUAL_SEEDS,
    areas_of,
    as_source,
    cached_scenario,
    chosen_engine,
    factors_of,
    seeds_from,
)
from urbanloom.runtime.context import Job
from urbanloom.schema.messages import given
from urbanloom.v1 import common_pb2
from urbanloom.v1 import mobility_pb2 as pb

_USUAL_REPEATED_POLICIES = 12


def sweep(request: pb.MobilityServiceSweepRequest, job: Job) -> pb.MobilityServiceSweepResponse:
    chosen_engine(request.engine, job)
    repeats = _repeated_policies(request)
    _check_hours(request)
    scenario = cached_scenario(request.baseline, request.engine, job)
    roads = scenario.roads
    factors = factors_of(request.emissions, roads, job)
    areas = Areas.read(job.input(request.areas), roads)
    options = given(request, "combinations", "start_hours", "durations_h", "samples", "seed")
    space, policies = sweeps.design(areas, job.optional_input(request.policies), **options)

    iterations = request.iterations if request.HasField("iterations") else ADAPTING_ITERATIONS
    seeds = seeds_from(request.seed, (request.seeds or USUAL_SEEDS) if repeats else 1)
    baselines = baseline_trials(request.baseline, request.engine, iterations, seeds)
    days = [as_source(response.day) for response in job.map(baselines)]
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


def baseline_trials(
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

    engine = chosen_engine(request.engine, job)
    scenario = cached_scenario(request.scenario, request.engine, job)
    roads = scenario.roads
    closures = []
    if has_closure:
        areas = areas_of(request.areas, roads, job)
        closures.append(make_closure(roads, areas, **given(request.closure)))
    factors = factors_of(request.emissions, roads, job)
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
