"""The problems of the studies on real data, each with its budget."""

from urbanloom.formats.source import Source
from urbanloom.graph.annotate import annotate
from urbanloom.graph.build import build_graph
from urbanloom.optimiser.offers import Scope, offer
from urbanloom.optimiser.problem import Setting, default_problem
from urbanloom.optimiser.published import published_problem
from urbanloom.routing.walking.places import read_places


def barcelona_published(shared):
    folder = shared / "data/streets/barcelona"
    return published_problem(
        Setting(build_graph(Source(folder / "arcs.parquet")).streets, *_ends(folder))
    ), 1_340_000


def barcelona(shared):
    folder = shared / "data/streets/barcelona"
    no2 = Source(folder / "2023_tramer_no2_crop.csv", crs="EPSG:25831", column="Rang")
    streets, _ = annotate(build_graph(Source(folder / "streets.gpkg")).streets, "air", no2)
    return _default(
        Setting(streets, *_ends(folder), weights={"effort": 0.5, "noise": 0.25, "air": 0.25})
    ), 2_000_000


def porto_alegre(shared):
    folder = shared / "data/streets/porto-alegre"
    streets = build_graph(
        Source(folder / "poa_osm.pbf"), Source(folder / "poa_elevation.tif")
    ).streets
    ends = [
        read_places(Source(folder / "poa_hexgrid.csv", column=column))
        for column in ("population", "healthcare")
    ]
    return _default(
        Setting(streets, *ends, nearest=True).within_reach(max_snap_m=400, skip_unsnapped=True)[0]
    ), 10_000_000


def _ends(folder):
    return (read_places(Source(folder / f"{name}.csv")) for name in ("origins", "destinations"))


def _default(setting):
    return default_problem(setting, offer(setting, Scope()))
