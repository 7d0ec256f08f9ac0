"""Small invented places, drawn in metres from a corner."""

from itertools import count
from xml.sax.saxutils import quoteattr

import geopandas as gpd
import networkx as nx
import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import Transformer

from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph
from urbanloom.graph.export import nodes_and_arcs
from urbanloom.routing.walking.costs import WALKERS
from urbanloom.routing.walking.places import Places

CRS = "EPSG:32629"
CORNER = np.array([500_000.0, 4_550_000.0])
_to_degrees = Transformer.from_crs(CRS, 4326, always_xy=True).transform


def way(*points, highway="residential", **tags):
    """A point is (x, y), or (x, y, anything) for a node of its own at the same place."""
    other_tags = {key.replace("__", ":"): value for key, value in tags.items()}
    return points, {"highway": highway, **other_tags}


def lonlat(x, y):
    return _to_degrees(CORNER[0] + x, CORNER[1] + y)


def point(x, y):
    return dict(zip(("lon", "lat"), lonlat(x, y), strict=True))


def places(*points, weights=None):
    names = np.array([f"p{index}" for index in range(len(points))], object)
    degrees = np.array([lonlat(*xy) for xy in points])
    return Places("places", names, degrees, np.array(weights or [1.0] * len(points)))


def to_networkx(streets, walker):
    nodes, arcs = nodes_and_arcs(streets, walker)
    graph = nx.from_pandas_edgelist(arcs, edge_attr=True, create_using=nx.MultiDiGraph)
    graph.add_nodes_from(nodes.set_index("id").to_dict("index").items())
    return graph


def walk(built, start, end, measure="walk_s", walker="older"):
    """The least of a measure between the nodes nearest to two points, or None without a way."""
    streets = built.streets
    source, target = (np.hypot(*(streets.node_xy - CORNER - xy).T).argmin() for xy in (start, end))
    network = to_networkx(streets, WALKERS[walker])
    return nx.single_source_dijkstra_path_length(network, int(source), weight=measure).get(target)


def _tags(tags):
    stated = {key: value for key, value in tags.items() if value is not None}
    return "".join(f'<tag k="{key}" v={quoteattr(str(value))}/>' for key, value in stated.items())


class Town:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = count()

    def _path(self, suffix):
        return self.folder / f"file{next(self._numbers)}.{suffix}"

    def osm(self, ways, *, lifts=(), missing=(), sign=1, nodes=None, relations=()):
        """Ways are numbered from 1 in their order, and nodes in the order of their first use.

        `nodes` gives tags by point. A relation is the numbers of its ways, and its tags.
        """
        node_tags = {xy: {"highway": "elevator"} for xy in lifts} | (nodes or {})
        used = [xy for points, _ in ways for xy in points]
        distinct = dict.fromkeys([*used, *node_tags])
        ids = {xy: sign * number for number, xy in enumerate(distinct, 1)}

        # Ways come first, as Overpass writes them.
        lines = ['<osm version="0.6">']
        for number, (points, tags) in enumerate(ways, 1):
            references = "".join(f'<nd ref="{ids[xy]}"/>' for xy in points)
            lines.append(f'<way id="{sign * number}">{references}{_tags(tags)}</way>')
        for xy in (xy for xy in ids if xy not in missing):
            lon, lat = lonlat(*xy[:2])
            tags = _tags(node_tags.get(xy, {}))
            lines.append(f'<node id="{ids[xy]}" lat="{lat:.7f}" lon="{lon:.7f}">{tags}</node>')
        for number, (members, tags) in enumerate(relations, 1):
            listed = "".join(f'<member type="way" ref="{ref}" role=""/>' for ref in members)
            lines.append(f'<relation id="{number}">{listed}{_tags(tags)}</relation>')

        path = self._path("osm")
        path.write_text("\n".join([*lines, "</osm>"]))
        return Source(path)

    def raster(self, value_at, *, cell_m=5, dtype="float32", nodata=None, **keys):
        """A raster from -100 to 700 m each way."""
        eastward = np.arange(-100, 700, cell_m) + cell_m / 2
        southward = np.arange(700, -100, -cell_m) - cell_m / 2
        x, y = np.meshgrid(eastward, southward)
        transform = Affine(cell_m, 0, CORNER[0] - 100, 0, -cell_m, CORNER[1] + 700)
        path = self._path("tif")
        with rasterio.open(path, "w", "GTiff", *x.shape, 1, CRS, transform, dtype, nodata) as file:
            file.write((value_at(x, y) + 0 * x).astype(dtype), 1)
        return Source(path, **keys)

    def layer(self, shapes, *, source=None, **columns):
        """Shapes are shapely objects or lists of points, in metres from the corner."""
        shapes = [
            shape if isinstance(shape, shapely.Geometry) else shapely.LineString(shape)
            for shape in shapes
        ]
        placed = gpd.GeoSeries(shapes).translate(*CORNER)
        path = self._path("parquet")
        gpd.GeoDataFrame(columns, geometry=placed, crs=CRS).to_parquet(path)
        return Source(path, **(source or {}))

    def build(self, ways, height_at=lambda x, y: 0, *, cell_m=5, **options):
        return build_graph(self.osm(ways, **options), self.raster(height_at, cell_m=cell_m))


def grid(seed, size=6, spacing_m=60):
    """A crooked grid on a hill, with some stairs: ways and heights."""
    rng = np.random.default_rng(seed)
    regular = np.indices((size, size)).transpose(1, 2, 0) * spacing_m
    corners = (regular + rng.uniform(-15, 15, (size, size, 2))).round()
    ways = []
    for i, j in np.ndindex(size, size):
        for k, m in ((i + 1, j), (i, j + 1)):
            if max(k, m) < size:
                kind = "steps" if m > j and rng.random() < 0.45 else "residential"
                ends = (tuple(corners[i, j]), tuple(corners[k, m]))
                ways.append(way(*ends, highway=kind, name=f"Way {len(ways)}"))
    return ways, lambda x, y: 0.15 * y + 4 * np.sin(x / 45) * np.cos(y / 60)
