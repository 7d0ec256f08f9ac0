"""The jobs that make a network and its population."""

from functools import partial

from urbanloom.city.coverage import Area, write_gaps
from urbanloom.city.data_check import write_data_check
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table, write_vectors
from urbanloom.mobility.demand import fitting, synthesis
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.osm_network import build_network as build_roads
from urbanloom.mobility.results import tables
from urbanloom.mobility.scenario import Scenario, write_scenario
from urbanloom.mobility.settings import (
    PLACE_WEIGHT,
    default_config,
)
from urbanloom.runtime.context import Job
from urbanloom.schema.messages import given
from urbanloom.v1 import mobility_pb2 as pb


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
