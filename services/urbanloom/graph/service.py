"""The graph service's RPCs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import shapely
from pyproj import CRS

from urbanloom.city.data_check import Doubt, write_data_check
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_geopackage, write_table, write_vectors
from urbanloom.graph.annotate import annotate as annotate_streets
from urbanloom.graph.annotate import doubts_about_layer
from urbanloom.graph.build import build_graph
from urbanloom.graph.export import nodes_and_arcs, with_times
from urbanloom.graph.graphml import write_graphml
from urbanloom.graph.homes import find_cut_off_places, homes_and_services
from urbanloom.graph.reach import find_reach
from urbanloom.graph.routing import find_routes, legs_of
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
from urbanloom.v1.common_pb2 import Artifact

# The key that limits the distance for each method of Annotate that has one.
_DISTANCE_KEYS = {"lines": "max_line_distance_m", "stations": "max_station_distance_m"}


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
    with ThreadPoolExecutor(1) as background:
        graph_file = background.submit(write_streets, streets, job.folder / "graph")
        barriers = with_coordinates(streets, find_barriers(streets, make_walker()))
        barriers_file = write_vectors(barriers, job.folder / "barriers", "LineString")
        data_check = _keep_data_check(built.doubts, streets.crs, job)

    flights = barriers[barriers["barrier"] == "steps"]
    return pb.GraphServiceBuildResponse(
        graph=job.keep(graph_file.result()),
        barriers=job.keep(barriers_file),
        segments=len(streets),
        length_km=streets.street_m[~streets.is_second_twin].sum() / 1000,
        dropped_km=built.dropped_km,
        missing_nodes=built.missing_nodes,
        terrain_share=built.terrain_share,
        terrain_cell_m=streets["terrain_cell_m"][0],
        flights=len(flights),
        flights_estimated=int((flights["rise_from"] == "estimated").sum()),
        barriers_on_terrain_alone=len(barriers) - len(flights),
        warnings=built.warnings,
        data_check=data_check,
    )


def find_places(
    request: pb.GraphServiceFindPlacesRequest, job: Job
) -> pb.GraphServiceFindPlacesResponse:
    extract = job.input(request.osm)
    origins, destinations, warnings = homes_and_services(extract, **given(request, "most_origins"))
    doubts, crs = find_cut_off_places(extract, {"origins": origins, "destinations": destinations})

    destinations_file = None
    if len(destinations):
        destinations_file = job.keep(write_table(destinations, job.folder / "destinations"))
    return pb.GraphServiceFindPlacesResponse(
        origins=job.keep(write_table(origins, job.folder / "origins")),
        destinations=destinations_file,
        origin_count=len(origins),
        destination_count=len(destinations),
        warnings=warnings,
        data_check=_keep_data_check(doubts, crs, job),
    )


def annotate(request: pb.GraphServiceAnnotateRequest, job: Job) -> pb.GraphServiceAnnotateResponse:
    exposures = [exposure for exposure in LEVELS if request.HasField(exposure)]
    if not exposures:
        raise InputError("Give at least one of noise, air and heat.")
    streets = read_streets(job.input(request.graph))
    distances = given(request, *_DISTANCE_KEYS.values())

    coverages = {}
    doubts = []
    for done, exposure in enumerate(exposures):
        job.progress(done / len(exposures), f"matching {exposure}")
        layer = job.input(getattr(request, exposure))
        streets, coverage = annotate_streets(streets, exposure, layer, **distances)
        coverages[exposure] = pb.GraphServiceAnnotateResponse.Coverage(**asdict(coverage))
        doubts += doubts_about_layer(streets, exposure, coverage)

    methods = {covered.method for covered in coverages.values()}
    for method, key in _DISTANCE_KEYS.items():
        if key in distances and method not in methods:
            raise InputError(f"{key} is given, but no layer holds {method}. Remove it.")

    return pb.GraphServiceAnnotateResponse(
        graph=job.keep(write_streets(streets, job.folder / "graph")),
        coverage=coverages,
        data_check=_keep_data_check(doubts, streets.crs, job),
    )


def export(request: pb.GraphServiceExportRequest, job: Job) -> pb.GraphServiceExportResponse:
    streets = read_streets(job.input(request.graph))
    walker = make_walker(**given(request.walker))
    nodes, arcs = nodes_and_arcs(streets, walker)
    network = write_graphml(nodes, arcs, streets.crs.to_string(), job.folder / "network.graphml")
    rows = write_geopackage(with_times(streets, walker), job.folder / "streets")
    return pb.GraphServiceExportResponse(network=job.keep(network), streets=job.keep(rows))


def route(request: pb.GraphServiceRouteRequest, query: Context) -> pb.GraphServiceRouteResponse:
    ways = _walkways(request, query)
    starts = [(trip.origin.lon, trip.origin.lat) for trip in request.trips]
    ends = [(trip.destination.lon, trip.destination.lat) for trip in request.trips]
    routes = find_routes(
        ways,
        numbered_places("origins", starts),
        numbered_places("destinations", ends),
        weights=dict(request.weights),
        **given(request, "max_snap_m"),
    )

    response = pb.GraphServiceRouteResponse(graph_id=request.graph.file)
    for found in routes:
        if found is None:
            response.routes.add(reachable=False)
            continue
        legs = legs_of(ways, found) if request.legs else []
        response.routes.add(
            reachable=True,
            walk=walk_fields(ways.layout.names, found.measures),
            length_m=found.length_m,
            wkt=_wkt(found.line),
            legs=[leg._asdict() for leg in legs],
        )
    return response


def reach(request: pb.GraphServiceReachRequest, query: Context) -> pb.GraphServiceReachResponse:
    ways = _walkways(request, query)
    origins = numbered_places("origins", [(point.lon, point.lat) for point in request.origins])
    places = None
    if request.HasField("destinations"):
        places = query.load(request.destinations, read_places)
    limit = given(request, "max_snap_m")
    reaches = find_reach(ways, origins, request.minutes, destinations=places, **limit)

    response = pb.GraphServiceReachResponse(graph_id=request.graph.file)
    for found in reaches:
        answer = response.reaches.add(street_km=found.street_km, wkt=_wkt(found.outline))
        if places:
            answer.weight = places.weight[found.destinations].sum()
            for name, walk_s in zip(places.name[found.destinations], found.walk_s, strict=True):
                answer.destinations.add(name=name, walk_s=walk_s)
    return response


def _keep_data_check(doubts: list[Doubt], crs: CRS, job: Job) -> Artifact | None:
    return job.keep(write_data_check(doubts, crs, job.folder)) if doubts else None


def _walkways(
    request: pb.GraphServiceRouteRequest | pb.GraphServiceReachRequest, query: Context
) -> Walkways:
    """The request's graph, ready for its walker. The worker keeps it for the next query."""
    walker = make_walker(**given(request.walker))
    catalogue = make_catalogue(**given(request, "catalogue"))
    if request.HasField("plan"):
        streets = query.load(request.graph, read_streets)
        return query.load(request.plan, _read_with_plan, streets, walker, catalogue)
    if request.catalogue:
        raise InputError("catalogue changes what a plan's assets do. Give a plan, or remove it.")
    return query.load(request.graph, _read_without_plan, walker)


def _read_without_plan(graph: Source, walker: Walker) -> Walkways:
    return Walkways.of(read_streets(graph), walker)


def _read_with_plan(
    plan: Source, streets: Streets, walker: Walker, catalogue: Catalogue
) -> Walkways:
    return Walkways.of(streets, walker, read_assets(plan, streets, catalogue, walker), catalogue)


def _wkt(shape: shapely.Geometry) -> str:
    return str(shapely.to_wkt(shape, rounding_precision=7))
