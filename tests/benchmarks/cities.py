"""The problems of the studies on real data, each with its budget."""

from urbanloom.formats.source import Source
from urbanloom.graph.annotate import annotate
from urbanloom.graph.build import build_graph
from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.delgado_enales.model import published_problem
from urbanloom.optimiser.problem import Scope, Setting, default_problem
from urbanloom.routing.walking.places import read_places


def barcelona_published(shared):
    folder = shared / "data/streets/barcelona"
    streets = build_graph(Source(folder / "arcs.parquet")).streets
    return published_problem(Setting(streets, *_ends(folder))), 1_340_000


def barcelona(shared):
    folder = shared / "data/streets/barcelona"
    no2 = Source(folder / "2023_tramer_no2_crop.csv", crs="EPSG:25831", column="Rang")
    streets, _ = annotate(build_graph(Source(folder / "streets.gpkg")).streets, "air", no2)
    weights = {"effort": 0.5, "noise": 0.25, "air": 0.25}
    return _default(Setting(streets, *_ends(folder), weights=weights)), 2_000_000


def porto_alegre(shared):
    folder = shared / "data/streets/porto-alegre"
    streets = build_graph(
        Source(folder / "poa_osm.pbf"), Source(folder / "poa_elevation.tif")
    ).streets
    ends = [
        read_places(Source(folder / "poa_hexgrid.csv", column=column))
        for column in ("population", "healthcare")
    ]
    setting = Setting(streets, *ends, nearest=True)
    setting, _ = setting.within_reach(max_snap_m=400, skip_unsnapped=True)
    return _default(setting), 10_000_000


def _ends(folder):
    return (read_places(Source(folder / f"{name}.csv")) for name in ("origins", "destinations"))


def _default(setting):
    return default_problem(setting, find_candidates(setting, Scope()))
