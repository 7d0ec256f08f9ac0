"""The parts of a request that several jobs take, as the science needs them."""

from collections.abc import Sequence

import pandas as pd

from urbanloom.errors import InputError
from urbanloom.mobility.areas import Areas, make_closure
from urbanloom.mobility.closures import Closure
from urbanloom.mobility.engines import Engine, Matsim, builtin
from urbanloom.mobility.formats.counts import read_counts
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.network import Network
from urbanloom.mobility.results.emissions import EmissionFactors, fleet_factors
from urbanloom.mobility.results.hbefa import read_hbefa
from urbanloom.mobility.scenario import Scenario, read_scenario
from urbanloom.mobility.settings import (
    configured_iterations,
    configured_seed,
)
from urbanloom.runtime.context import Job
from urbanloom.runtime.declarations import server_file
from urbanloom.runtime.settings import Settings
from urbanloom.schema.messages import given
from urbanloom.v1 import common_pb2
from urbanloom.v1 import mobility_pb2 as pb

USUAL_SEEDS = 3
ADAPTING_ITERATIONS = 15  # How many days persons get to adapt to a policy.

# A sweep's trials all start from one scenario, which takes longer to read than to run.
_last_scenario: dict[bytes, Scenario] = {}


def chosen_engine(engine: int, job: Job) -> Engine:
    if engine != pb.ENGINE_MATSIM:
        return builtin
    jar = server_file("URBANLOOM_MATSIM_JAR")
    if jar is None:
        raise InputError(
            'engine = "matsim" needs a MATSim jar: set URBANLOOM_MATSIM_JAR where the service runs.'
        )
    return Matsim(Jar(jar, Settings.from_environment().job_memory_mb), job.folder)


def cached_scenario(source: common_pb2.Source, engine: int, job: Job) -> Scenario:
    key = source.SerializeToString(deterministic=True)
    if key not in _last_scenario:
        _last_scenario.clear()
        _last_scenario[key] = read_scenario(job.input(source))

    # The files that it was read from have gone with that job, and only MATSim needs them.
    scenario = _last_scenario[key]
    return scenario.moved_to(job.input(source)) if engine == pb.ENGINE_MATSIM else scenario


def as_source(artifact: common_pb2.Artifact) -> common_pb2.Source:
    return common_pb2.Source(file=artifact.id)


def iterations_of(request: pb.MobilityServiceSimulateRequest, scenario: Scenario) -> int:
    if request.HasField("iterations"):
        return request.iterations
    return configured_iterations(scenario.config)


def seed_of(request: pb.MobilityServiceSimulateRequest, scenario: Scenario) -> int:
    return request.seed if request.HasField("seed") else configured_seed(scenario.config)


def seeds_from(first: int, count: int) -> list[int]:
    return [(first + offset) % 2**32 for offset in range(count)]


def closures_of(stated: Sequence[pb.Closure], roads: Network, areas: Areas | None) -> list[Closure]:
    closures = [make_closure(roads, areas, **given(closure)) for closure in stated]
    if areas and stated and all(closure.links and not closure.areas for closure in stated):
        raise InputError(
            "areas is given, but every closure lists only links. Name some, or remove it."
        )
    return closures


def areas_of(source: common_pb2.Source, roads: Network, job: Job) -> Areas | None:
    return job.load(source, Areas.read, roads) if source.file else None


def counts_of(source: common_pb2.Source, roads: Network, job: Job) -> pd.DataFrame | None:
    return job.load(source, read_counts, roads) if source.file else None


def factors_of(emissions: pb.Emissions, roads: Network, job: Job) -> EmissionFactors:
    hot = job.optional_input(emissions.hbefa)
    cold = job.optional_input(emissions.hbefa_cold_start)
    if (hot and emissions.fleet) or (cold and not hot):
        raise InputError(
            "emissions: give hbefa, with or without hbefa_cold_start, or else give fleet."
        )
    return read_hbefa(hot, cold, roads) if hot else fleet_factors(len(roads), emissions.fleet)
