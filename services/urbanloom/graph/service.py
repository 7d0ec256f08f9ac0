"""The graph service's RPCs."""

from dataclasses import asdict
from typing import Any

import shapely

from urbanloom.errors import InputError
from urbanloom.geo.source import Source
from urbanloom.geo.writers import write_geopackage, write_parquet, write_vectors
from urbanloom.graph.annotate import annotate as annotate_streets
from urbanloom.graph.build import build_graph
from urbanloom.graph.routing import Router, numbered_places
from urbanloom.network.assets import NO_ASSETS
from urbanloom.network.barriers import find_barriers, for_planners
from urbanloom.network.catalogue import make_catalogue
from urbanloom.network.drawings import read_assets
from urbanloom.network.places import read_places
from urbanloom.network.streets import LEVELS, read_streets
from urbanloom.network.walking import Walker, make_walker, walk_fields
from urbanloom.runtime.context import Context, Job
from urbanloom.schema.messages import given
from urbanloom.v1 import graph_pb2 as pb


def build(request: pb.GraphServiceBuildRequest, job: Job) -> pb.GraphServiceBuildResponse:
    built = build_graph(
        job.input(request.streets),
        job.optional_input(request.terrain),
        area=job.optional_input(request.area),
        progress=job.progress,
        **given(request, "min_terrain_share"),
    )
    job.progress(0.8, "writing the graph")
    streets = built.streets
    barriers = for_planners(streets, find_barriers(streets, make_walker()))
    flights = barriers[barriers["barrier"] == "steps"]
    return pb.GraphServiceBuildResponse(
        graph=job.keep(write_parquet(streets.frame, job.folder / "graph")),
        barriers=job.keep(write_vectors(barriers, job.folder / "barriers")),
        segments=len(streets),
        length_km=streets["length_m"][~streets.twins].sum() / 1000,
        dropped_km=built.dropped_km,
        missing_nodes=built.missing_nodes,
        terrain_share=built.terrain_share,
        terrain_cell_m=streets["terrain_cell_m"][0],
        flights=len(flights),
        flights_estimated=int((flights["rise_from"] == "estimated").sum()),
        barriers_on_terrain_alone=len(barriers) - len(flights),
        warnings=built.warnings,
    )


def annotate(request: pb.GraphServiceAnnotateRequest, job: Job) -> pb.GraphServiceAnnotateResponse:
    if not (layers := {name: layer for name in LEVELS if (layer := job.optional_input(getattr(request, name)))}):
        raise InputError("Give at least one of noise, air and heat.")
    streets, response = read_streets(job.input(request.graph)), pb.GraphServiceAnnotateResponse()
    for done, (exposure, layer) in enumerate(layers.items()):
        job.progress(done / len(layers), f"matching {exposure}")
        reach = given(request, "max_line_distance_m", "max_station_distance_m")
        streets, coverage = annotate_streets(streets, exposure, layer, **reach)
        response.coverage[exposure].CopyFrom(response.Coverage(**asdict(coverage)))
    response.graph.CopyFrom(job.keep(write_parquet(streets.frame, job.folder / "graph")))
    return response


def export(request: pb.GraphServiceExportRequest, job: Job) -> pb.GraphServiceExportResponse:
    from urbanloom.graph.export import (
        with_times,
        write_graphml,
    )  # Only this job needs networkx, which is slow to import.

    streets, walker = read_streets(job.input(request.graph)), make_walker(**given(request.walker))
    return pb.GraphServiceExportResponse(
        network=job.keep(write_graphml(streets, walker, job.folder / "network.graphml")),
        streets=job.keep(write_geopackage(with_times(streets, walker), job.folder / "streets")),
    )


def route(request: pb.GraphServiceRouteRequest, query: Context) -> pb.GraphServiceRouteResponse:
    router, options = _router_and_options(request, query)
    origins = numbered_places("origins", [(trip.origin.lon, trip.origin.lat) for trip in request.trips])
    destinations = numbered_places(
        "destinations", [(trip.destination.lon, trip.destination.lat) for trip in request.trips]
    )
    response = pb.GraphServiceRouteResponse(graph_id=request.graph.file)
    for found in router.routes(origins, destinations, weights=dict(request.weights), **options):
        if found:
            walk = walk_fields(router.costs.names, found.measures)
            response.routes.add(reachable=True, walk=walk, length_m=found.length_m, wkt=_wkt(found.line))
        else:
            response.routes.add(reachable=False)
    return response


def reach(request: pb.GraphServiceReachRequest, query: Context) -> pb.GraphServiceReachResponse:
    router, options = _router_and_options(request, query)
    origins = numbered_places("origins", [(point.lon, point.lat) for point in request.origins])
    places = query.load(request.destinations, read_places) if request.HasField("destinations") else None
    response = pb.GraphServiceReachResponse(graph_id=request.graph.file)
    for found in router.reaches(origins, request.minutes, destinations=places, **options):
        answer = response.reaches.add(street_km=found.street_km, wkt=_wkt(found.outline))
        if places:
            answer.weight = places.weight[found.destinations].sum()
            for name, walk_s in zip(places.name[found.destinations], found.walk_s, strict=True):
                answer.destinations.add(name=name, walk_s=walk_s)
    return response


def _router_and_options(
    request: pb.GraphServiceRouteRequest | pb.GraphServiceReachRequest, query: Context
) -> tuple[Router, dict[str, Any]]:
    router = query.load(request.graph, _read_router, make_walker(**given(request.walker)))
    catalogue = make_catalogue(**given(request, "catalogue"))
    plan = query.load(request.plan, read_assets, router.streets, catalogue) if request.HasField("plan") else NO_ASSETS
    return router, {"plan": plan, "catalogue": catalogue, **given(request, "max_snap_m")}


def _read_router(graph: Source, walker: Walker) -> Router:
    return Router(read_streets(graph), walker)


def _wkt(shape: Any) -> str:
    return str(shapely.to_wkt(shape, rounding_precision=7))
