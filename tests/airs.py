"""Real data sets as requests, and a generated town whose air is known."""

import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from tests.heat import CRS, NORTH, WEST, write_tif
from urbanloom.runtime.context import Job, handle
from urbanloom.schema.requests import make_request
from urbanloom.schema.services import method_taking
from urbanloom.v1 import air_pb2
from urbanloom.v1.common_pb2 import Artifact

GERMAN = [
    "Alt",
    "*Dens",
    "Ind",
    "Transp",
    "Seap",
    "Airp",
    "Constr",
    "UrbGreen",
    "Agri",
    "Forest",
    "*Road",
    "FedAuto",
    "LocRoute",
]
_to_degrees = Transformer.from_crs(CRS, 4326, always_xy=True).transform


def bradford(shared):
    folder = shared / "data/air/bradford"
    columns = {"highway": "TYPE", "vehicles_per_day": "ALLMV", "heavy_per_day": "HEAVY"}
    return {
        "measurements": {"file": folder / "NO2_sites.zip", "column": "NO2conc"},
        "roads": {"file": folder / "RoadsOSM_routed.zip", "columns": columns},
        "land_cover": {"file": folder / "Corine.zip", "column": "CODE_00n"},
        "classes": {
            "building": [111, 112],
            "industry": [121, 122, 124, 131],
            "grass": [141, 142, 231, 321],
            "tree": [311, 312, 313],
        },
        "population": {"file": folder / "postcode.zip", "column": "POPULATION"},
    }


def manchester(shared):
    table = shared / "data/air/manchester/lur_var_data_20May2020_140745.csv"
    return {
        "measurements": {
            "file": table,
            "column": "depNO2",
            "x": "p_XCOORD",
            "y": "p_YCOORD",
            "crs": "EPSG:27700",
        }
    }


def four_data_sets(shared, folder):
    """The second is Bradford's tubes with nine months of 2023, a kilometre inside the layers."""
    tubes = pd.read_csv(shared / "data/air/bradford_2022_25/dt_brd.csv.gz")
    tubes = tubes.query("year_of_measurement == 2023")
    x, y = Transformer.from_crs(4326, 27700, always_xy=True).transform(
        tubes["longitude"], tubes["latitude"]
    )
    inside = (x > 403_361) & (x < 422_800) & (y > 426_194) & (y < 443_837)
    months = tubes.groupby(["latitude", "longitude"])["month"].transform("nunique")
    tubes[inside & (months >= 9)].to_csv(folder / "2023.csv", index=False)
    german = {
        "file": shared / "data/air/germany/DATA_MonitoringSites_DE.csv",
        "column": "Y",
        "keep": {"AQeType": "background"},
    }
    return {
        "Bradford": bradford(shared),
        "Bradford 2023": bradford(shared) | {"measurements": folder / "2023.csv"},
        "Manchester": manchester(shared),
        "Germany": {"measurements": german, "predictors": GERMAN},
    }


class Here(Job):
    """Runs a handler in this process, on files where they lie."""

    def __init__(self, folder):
        self.folder = Path(tempfile.mkdtemp(dir=folder))

    def call(self, method, /, **values):
        kind = getattr(air_pb2, f"AirService{method}Request")
        return handle(method_taking(kind.DESCRIPTOR.full_name), make_request(kind, values), self)

    def keep(self, path):
        return Artifact(id=str(path))

    def progress(self, share, activity=""):
        pass

    def _fetch(self, artifact_id):
        return Path(artifact_id)


def degrees(east_m, south_m):
    lon, lat = _to_degrees(WEST + east_m, NORTH - south_m)
    return {"lon": lon, "lat": lat}


def write_shapes(path, shapes, **columns):
    """Shapes in metres east and south of the town's corner."""
    placed = shapely.transform(shapes, lambda xy: xy * (1, -1) + (WEST, NORTH))
    gpd.GeoDataFrame(columns, geometry=placed, crs=CRS).to_file(path)
    return path


class SmokyTown:
    """Streets every 200 m over 4 km. Exhaust fades within some 50 m, and trees take some out."""

    def __init__(self, folder):
        random, self.folder = np.random.default_rng(0), folder
        ends = [((a, b), (a + 200, b)) for a in range(0, 4000, 200) for b in range(0, 4001, 200)]
        self.streets = shapely.linestrings(ends + [(one[::-1], other[::-1]) for one, other in ends])
        self.traffic = random.choice(
            [500, 3000, 9000, 20_000], len(self.streets), p=[0.5, 0.25, 0.15, 0.1]
        )
        self.traffic[self.high_street] = 20_000
        self.cover = np.kron(random.choice([1, 2, 3], (20, 20)), np.ones((20, 20))).astype(np.uint8)
        self.cover[:4, :4] = 4
        sites = shapely.line_interpolate_point(
            random.choice(self.streets, 150), random.uniform(0, 200, 150)
        )
        xy = (shapely.get_coordinates(sites) + random.normal(0, 20, (150, 2))).clip(5, 3995)
        tubes = write_shapes(
            folder / "tubes.gpkg", shapely.points(xy), no2=self.truth(xy) + random.normal(0, 1, 150)
        )
        homes = shapely.points(random.uniform(0, 4000, (2000, 2)))
        self.inputs = {
            "measurements": tubes,
            "roads": write_shapes(
                folder / "roads.gpkg", self.streets, vehicles_per_day=self.traffic
            ),
            "land_cover": write_tif(folder / "cover.tif", self.cover, 10),
            "classes": {"building": [1], "tree": [2], "grass": [3], "water": [4]},
            "population": write_shapes(folder / "homes.gpkg", homes, population=np.full(2000, 10)),
        }

    @property
    def high_street(self):
        return shapely.within(self.streets, shapely.box(1590, 1990, 2410, 2010))

    def truth(self, xy, traffic=None):
        steps = shapely.line_interpolate_point(self.streets[:, None], np.arange(5, 200, 10))
        near = (
            np.exp(-np.linalg.norm(shapely.get_coordinates(steps) - xy[:, None], axis=2) / 50)
            .reshape(len(xy), -1, 20)
            .sum(axis=2)
        )
        rows, columns = 10 * np.indices(self.cover.shape) + 5
        trees = [(self.cover == 2)[np.hypot(columns - x, rows - y) < 100].mean() for x, y in xy]
        return (
            20 + near @ (self.traffic if traffic is None else traffic) / 8000 - 6 * np.array(trees)
        )
