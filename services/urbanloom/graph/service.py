"""The graph service's RPCs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import shapely

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_geopackage, write_table, write_vectors
from urbanloom.graph.annotate import annotate as annotate_streets
from urbanloom.graph.build import build_graph
from urbanloom.graph.export import nodes_and_arcs, with_times
from urbanloom.graph.graphml import write_graphml
from urbanloom.graph.homes import homes_and_services
from urbanloom.graph.reach import find_reach
from urbanloom.graph.routing import find_routes
from urbanloom.graph.walkways import Walkways
from urbanloom.routing.assets.catalogue import Catalogue, make_catalogue
from urbanloom.routing.assets.drawings import read_assets
from urbanloom.routing.walking.barriers import find_barriers, with_coordinates
from urbanloom.routing.walking.costs import Walker, make_walker, walk_fields
from urbanloom.routing.walking.places import numbered_places, read_places
from urbanloom.routing.walking.streets import LEVELS, Streets, read_streets, write_streets
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import given
from urbanloom.v1 import graph_pb2 as pb


def build(request: pb.GraphServiceBuildRequest, job: Job) -> pb.GraphServiceBuildResponse:
    if request.HasField("min_terrain_share") and not request.HasField("terrain"):
        raise InputError("min_terrain_share is given, but no terrain. Give terrain, or remove it.")
    built = build_graph(
        job.input(request.streets),
        job.optional_input(request.terrain),
        area=job.optional_input(request.area),
        progress=job.progress,
        **given(request, "min_terrain_share"),
    )
    job.progress(0.8, "writing the graph")
    streets = built.streets
    with ThreadPoolExecutor(1) as beside:
        graph = beside.submit(write_streets, streets, job.folder / "graph")
        barriers = with_coordinates(streets, find_barriers(streets, make_walker()))
        barriers_file = write_vectors(barriers, job.folder / "barriers", "LineString")
    flights = barriers[barriers["barrier"] == "steps"]
    return pb.GraphServiceBuildResponse(
        graph=job.keep(graph.result()),
        barriers=job.keep(barriers_file),
        segments=len(streets),
        length_km=streets["length_m"][~streets.is_second_twin].sum() / 1000,
        dropped_km=built.dropped_km,
        missing_nodes=built.missing_nodes,
        terrain_share=built.terrain_share,
        terrain_cell_m=streets["terrain_cell_m"][0],
        flights=len(flights),
        flights_estimated=int((flights["rise_from"] == "estimated").sum()),
        barriers_on_terrain_alone=len(barriers) - len(flights),
        warnings=built.warnings,
    )


def find_places(
    request: pb.GraphServiceFindPlacesRequest, job: Job
) -> pb.GraphServiceFindPlacesResponse:
    origins, destinations, warnings = homes_and_services(
        job.input(request.osm), **given(request, "most_origins")
    )
    return pb.GraphServiceFindPlacesResponse(
        origins=job.keep(write_table(origins, job.folder / "origins")),
        destinations=job.keep(write_table(destinations, job.folder / "destinations"))
        if len(destinations)
        else None,
        origin_count=len(origins),
        destination_count=len(destinations),
        warnings=warnings,
    )


def annotate(request: pb.GraphServiceAnnotateRequest, job: Job) -> pb.GraphServiceAnnotateResponse:
    if not (
        layers := {
            name: layer for name in LEVELS if (layer := job.optional_input(getattr(request, name)))
        }
    ):
        raise InputError("Give at least one of noise, air and heat.")
    streets, response = read_streets(job.input(request.graph)), pb.GraphServiceAnnotateResponse()
    for done, (exposure, layer) in enumerate(layers.items()):
        job.progress(done / len(layers), f"matching {exposure}")
        reach = given(request, "max_line_distance_m", "max_station_distance_m")
        streets, coverage = annotate_streets(streets, exposure, layer, **reach)
        response.coverage[exposure].CopyFrom(response.Coverage(**asdict(coverage)))
    methods = {coverage.method for coverage in response.coverage.values()}
    for key, method in (("max_line_distance_m", "lines"), ("max_station_distance_m", "stations")):
        if given(request, key) and method not in methods:
            raise InputError(f"{key} is given, but no layer holds {method}. Remove it.")
    response.graph.CopyFrom(job.keep(write_streets(streets, job.folder / "graph")))
    return response


def export(request: pb.GraphServiceExportRequest, job: Job) -> pb.GraphServiceExportResponse:
    streets, walker = read_streets(job.input(request.graph)), make_walker(**given(request.walker))
    network = write_graphml(
        *nodes_and_arcs(streets, walker), streets.crs.to_string(), job.folder / "network.graphml"
    )
    return pb.GraphServiceExportResponse(
        network=job.keep(network),
        streets=job.keep(write_geopackage(with_times(streets, walker), job.folder / "streets")),
    )


def route(request: pb.GraphServiceRouteRequest, query: Context) -> pb.GraphServiceRouteResponse:
    ways, limit = _walkways(request, query), given(request, "max_snap_m")
    origins = numbered_places(
        "origins", [(trip.origin.lon, trip.origin.lat) for trip in request.trips]
    )
    destinations = numbered_places(
        "destinations", [(trip.destination.lon, trip.destination.lat) for trip in request.trips]
    )
    response = pb.GraphServiceRouteResponse(graph_id=request.graph.file)
    for found in find_routes(ways, origins, destinations, weights=dict(request.weights), **limit):
        if found:
            walk = walk_fields(ways.layout.names, found.measures)
            response.routes.add(
                reachable=True, walk=walk, length_m=found.length_m, wkt=_wkt(found.line)
            )
        else:
            response.routes.add(reachable=False)
    return response


def reach(request: pb.GraphServiceReachRequest, query: Context) -> pb.GraphServiceReachResponse:
    ways, limit = _walkways(request, query), given(request, "max_snap_m")
    origins = numbered_places("origins", [(point.lon, point.lat) for point in request.origins])
    places = (
        query.load(request.destinations, read_places) if request.HasField("destinations") else None
    )
    response = pb.GraphServiceReachResponse(graph_id=request.graph.file)
    for found in find_reach(ways, origins, request.minutes, destinations=places, **limit):
        answer = response.reaches.add(street_km=found.street_km, wkt=_wkt(found.outline))
        if places:
            answer.weight = places.weight[found.destinations].sum()
            for name, walk_s in zip(places.name[found.destinations], found.walk_s, strict=True):
                answer.destinations.add(name=name, walk_s=walk_s)
    return response


def _walkways(
    request: pb.GraphServiceRouteRequest | pb.GraphServiceReachRequest, query: Context
) -> Walkways:
    walker, catalogue = (
        make_walker(**given(request.walker)),
        make_catalogue(**given(request, "catalogue")),
    )
    if request.HasField("plan"):
        return query.load(
            request.plan,
            _read_with_plan,
            query.load(request.graph, read_streets),
            walker,
            catalogue,
        )
    if request.catalogue:
        raise InputError("catalogue changes what a plan's assets do. Give a plan, or remove it.")
    return query.load(request.graph, _read_without_plan, walker)


def _read_without_plan(graph: Source, walker: Walker) -> Walkways:
    return Walkways.of(read_streets(graph), walker)


def _read_with_plan(
    plan: Source, streets: Streets, walker: Walker, catalogue: Catalogue
) -> Walkways:
    return Walkways.of(streets, walker, read_assets(plan, streets, catalogue, walker), catalogue)


def _wkt(shape: Any) -> str:
    return str(shapely.to_wkt(shape, rounding_precision=7))
