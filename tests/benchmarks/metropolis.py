"""An invented city of any size, with a request for every method. Nothing was tuned on it."""

import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import rasterio
import shapely
from affine import Affine
from scipy.ndimage import distance_transform_edt, gaussian_filter

from tests.heat import CLASSES, HotCity, write_tif
from tests.imagery import SCENE_CLASSES, scene
from tests.thermal.test_hourly import point as hot_point
from tests.towns import CORNER, CRS, Town, lonlat, point, way

BLOCK_M = 100
START = datetime(2020, 7, 5, tzinfo=UTC)
# These run a method for the second time, only to give impact.Compare a scenario.
UNTIMED_STEPS = ("calm", "calm_noise")


def steps(folder, shared, size):
    """By name: a method and its fields, as in a study. Size 1 is 9 km², with 900 junctions."""
    city = City(folder, size)
    models = city.walking() | city.traffic() | city.air() | city.land_cover() | city.heat(shared)
    return models | city.impact()


class City:
    def __init__(self, folder, size):
        self.folder = folder
        self.size = size
        self.town = Town(folder)
        self.random = np.random.default_rng(size)
        self.blocks = round(30 * size**0.5)
        self.side_m = BLOCK_M * self.blocks
        self.osm = self.town.osm(list(self._ways())).path
        cells = self.side_m // 5 + 80
        roughness = self.random.standard_normal((cells, cells))
        self.height_m = 100 + 1500 * gaussian_filter(roughness, 30)
        self.codes = scene(size, (cells, cells))[1]
        self.cover = {
            "land_cover": self._raster("cover", self.codes),
            "classes": {"building": [1], "tree": [2]},
        }
        self.areas = self._boxes(4, 350)

    def walking(self):
        trips = {
            "graph": "@exposed.graph",
            "origins": self._table("homes", 30),
            "pairing": "nearest",
        }
        trips["destinations"] = self._table("services", 4)
        search = trips | {"max_cost_eur": 3e6, "evaluations": 4000}
        ends = [
            {"origin": a, "destination": b}
            for a, b in zip(self._points(10), self._points(10), strict=True)
        ]
        terrain = self._raster("terrain", self.height_m.astype(np.float32))
        return {
            "streets": ("graph.Build", {"streets": self.osm, "terrain": terrain}),
            "places": ("graph.FindPlaces", {"osm": self.osm}),
            "exposed": (
                "graph.Annotate",
                {"graph": "@streets.graph", "noise": self._raster("db", 50 + 8 * self.codes)},
            ),
            "export": ("graph.Export", {"graph": "@exposed.graph"}),
            "route": ("graph.Route", {"graph": "@exposed.graph", "trips": ends}),
            "reach": (
                "graph.Reach",
                {"graph": "@exposed.graph", "origins": self._points(3), "minutes": 15},
            ),
            "plans": ("optimiser.Optimise", search | {"variations": 2}),
            "scores": ("optimiser.Evaluate", trips | {"plans": "@plans.assets"}),
            "race": (
                "optimiser.Compare",
                {"search": search | {"evaluations": 500}, "algorithms": "nsga2", "seeds": 2},
            ),
        }

    def traffic(self):
        ages = self.random.integers(5, 90, 1000)
        sample = self._write("sample", {"age": ages, "sex": self.random.choice(["f", "m"], 1000)})
        totals = self._write(
            "totals", {sex: self.random.integers(200, 300, 50 * self.size) for sex in "fm"}
        )
        again = {"areas": self.areas, "iterations": 4}
        sweep = {
            "start_hours": [7, 9, 15, 17],
            "durations_h": [1, 2],
            "samples": 32,
            "repeated_policies": 2,
        }
        closure = {"areas": "1", "start_hour": 7, "duration_h": 2}
        model = {"model": "@surrogate.model"}
        goal = {"minimise": {"co2_local_kg": 1}}
        people = {"network": "@roads.network", "residents": 20_000 * self.size, "sample_share": 0.1}
        return {
            "roads": ("mobility.BuildNetwork", {"osm": self.osm}),
            "fit": ("mobility.Fit", {"sample": sample, "totals": [totals]}),
            "people": ("mobility.Synthesise", people),
            "today": (
                "mobility.Simulate",
                {"scenario": "@people.scenario", "iterations": 10, "write_events": True},
            ),
            "analysis": (
                "mobility.Analyse",
                {"output": self.folder / "matsim", "sample_share": 0.1},
            ),
            "trial": ("mobility.Trial", {"scenario": "@today.scenario", "iterations": 4}),
            "sweep": ("mobility.Sweep", again | sweep | {"baseline": "@today.scenario"}),
            "surrogate": ("surrogate.Train", {"runs": "@sweep.runs", "space": "@sweep.space"}),
            "guess": ("surrogate.Predict", model | {"policies": [closure] * 10 * self.size}),
            "infer": ("surrogate.Infer", model | {"wanted": {"co2_local_kg": -5}}),
            "rank": ("surrogate.Rank", model | goal),
            "best": ("surrogate.Recommend", model | goal),
        }

    def air(self):
        sites = self.random.uniform(0, self.side_m, (50 * self.size, 2))
        columns, rows_from_south = ((sites + 200) / 5).astype(int).T
        from_green = distance_transform_edt(self.codes != 2)[::-1][rows_from_south, columns]
        lon, lat = lonlat(*sites.T)
        no2 = 20 + np.sqrt(from_green) + 15 * np.exp(-(sites % 500).min(axis=1) / 50)
        tubes = self._write(
            "tubes", {"site": range(len(sites)), "lon": lon, "lat": lat, "no2": no2}
        )
        hours = pd.date_range(START, periods=1440 * self.size, freq="h")
        truth = 30 + 10 * np.sin(np.arange(len(hours)) / 3.8) + self.random.normal(0, 4, len(hours))
        raw = 2 * truth + self.random.normal(100, 1, len(hours))
        beside = {
            "readings": self._write("beside", {"time": hours, "raw": raw, "no2": truth}),
            "channels": ["raw"],
        }
        beside |= {"reference_column": "no2", "train_until": hours[len(hours) // 2]}
        day = [
            {"point": place, "time": START + timedelta(hours=hour)}
            for hour, place in enumerate(self._points(5))
        ]
        model = {"model": "@air.model"}
        return {
            "means": ("air.Average", {"measurements": tubes}),
            "air": ("air.Train", {"measurements": tubes, "roads": "@today.links", **self.cover}),
            "no2": ("air.Map", model | {"cell_m": 10}),
            "at": ("air.Predict", model | {"points": self._points(10)}),
            "dose": ("air.Expose", model | {"visits": day}),
            "park": (
                "air.CompareScenarios",
                model | {"edits": [{"area": self.areas, "cover": "tree"}]},
            ),
            "noise": ("air.ModelNoise", {"roads": "@today.links"}),
            "sensor": ("air.Calibrate", beside),
        }

    def land_cover(self):
        values, codes = scene(0, (round(600 * self.size**0.5),) * 2)
        image = self._raster("image", values)
        labels = self._raster("labels", codes)
        examples = [{"image": image, "labels": labels}]
        return {
            "objects": ("landcover.Segment", {"image": image}),
            "classes": ("landcover.Train", {"examples": examples, "classes": SCENE_CLASSES}),
            "map": ("landcover.Classify", {"model": "@classes.model", "image": image}),
            "check": ("landcover.Assess", {"land_cover": "@map.land_cover", "labels": labels}),
            "shares": (
                "landcover.Summarise",
                {"land_cover": "@map.land_cover", "areas": self._boxes(10 * self.size)},
            ),
        }

    def heat(self, shared):
        folder = self.folder / "hot"
        folder.mkdir()
        hot = HotCity(folder, side=round(96 * self.size**0.5), days=12)
        model = {"model": "@heat.model"}
        day = model | {"start": START, "end": START + timedelta(hours=23)}
        park = folder / "park.csv"
        park.write_text(
            'wkt\n"POLYGON ((4252000 2488000, 4253000 2488000, 4253000 2487000, 4252000 2488000))"'
        )
        edit = {"area": {"file": park, "crs": "EPSG:3035"}, "cover": "tree"}
        points = [hot_point(*cell) for cell in self.random.integers(96, size=(10 * self.size, 2))]
        surface = self._raster(
            "surface", (30 + 3 * (self.codes == 1) + self.height_m / 50).astype(np.float32)
        )
        return {
            "weather": ("thermal.ClassifyWeather", {"weather": hot.inputs["weather"], "types": 2}),
            "heat": ("thermal.Train", hot.inputs | {"classes": CLASSES, "steps": 50}),
            "point": ("thermal.Predict", model | {"points": points, "times": [START]}),
            "grid": ("thermal.PredictGrid", day),
            "hours": ("thermal.Map", day),
            "spots": ("thermal.FindHotspots", {"temperature": "@hours.temperature"}),
            "shade": ("thermal.CompareScenarios", day | {"edits": [edit]}),
            "landsat": ("thermal.RetrieveSurface", {"scene": self._landsat(shared)}),
            "why": (
                "thermal.ExplainSurface",
                self.cover | {"temperature": surface, "classes": {"building": [1], "green": [2]}},
            ),
        }

    def impact(self):
        """A speed limit on a main road, with its effect on the traffic and the noise."""
        changes = [{"kind": "speed_limit", "streets": ["Street 15"], "kmh": 20}]
        calm = {"scenario": "@people.scenario", "iterations": 10, "street_changes": changes}
        traffic = {"step": "today", "today": "@today.links", "after": "@calm.links"}
        noise = {"step": "noise", "name": "noise", "today": "@noise.day"}
        noise |= {"after": "@calm_noise.day", "margin": "@calm_noise.change_margin"}
        indicators = [
            {"step": step, "today": f"@{step}.indicators", "after": f"@{after}.indicators"}
            for step, after in (("today", "calm"), ("noise", "calm_noise"))
        ]
        comparison = {
            "scenario": "calm",
            "changes": changes,
            "indicators": indicators,
            "levels": [noise],
            "traffic": [traffic],
            "people": "@people.homes",
            "districts": self._districts(),
        }
        return {
            "calm": ("mobility.Simulate", calm),
            "calm_noise": ("air.ModelNoise", {"roads": "@calm.links"}),
            "impact": ("impact.Compare", comparison),
            "districts": ("impact.FindDistricts", {"osm": self.osm}),
        }

    def _districts(self):
        """Squares of 1 km, which cover the city."""
        across = self.side_m // 1000 + 1
        x, y = 1000 * np.indices((across, across)).reshape(2, -1) - BLOCK_M / 2
        names = [f"District {number}" for number in range(len(x))]
        return self.town.layer(shapely.box(x, y, x + 1000, y + 1000), name=names).path

    def _ways(self):
        for i, j in np.ndindex(self.blocks, self.blocks):
            for along, (k, m) in ((j, (i + 1, j)), (i, (i, j + 1))):
                kind = "secondary"
                if along % 5:
                    kind = "steps" if self.random.random() < 0.1 else "residential"
                line = np.linspace((i, j), (k, m), 5) * BLOCK_M
                yield way(*map(tuple, line), highway=kind, name=f"Street {along}")

    def _landsat(self, shared):
        """A real scene, repeated."""
        real = shared / "data/thermal/landsat_l2_colombia"
        folder = self.folder / "landsat"
        shutil.copytree(real, folder, copy_function=shutil.copyfile)
        for path in folder.glob("*.TIF"):
            with rasterio.open(real / path.name) as file:
                values = np.tile(file.read(), (1, 2, 2 * self.size))
                profile = file.profile
            _, profile["height"], profile["width"] = values.shape
            profile["transform"] = profile["transform"] @ Affine.scale(0.1)
            with rasterio.open(path, "w", **profile) as file:
                file.write(values)
        return folder

    def _raster(self, name, values):
        north_west = CORNER + np.array([-200, self.side_m + 200])
        return write_tif(self.folder / f"{name}.tif", values, 5, CRS, north_west)

    def _points(self, count):
        places = self.random.uniform(100, self.side_m - 100, (count * self.size, 2))
        return [point(*xy) for xy in places]

    def _table(self, name, count):
        return self._write(name, self._points(count))

    def _write(self, name, columns):
        path = self.folder / f"{name}.csv"
        pd.DataFrame(columns).to_csv(path, index=False)
        return path

    def _boxes(self, count, side_m=100):
        corners = [(50 + 500 * (n % 5) + n // 25, 50 + 500 * (n // 5 % 5)) for n in range(count)]
        boxes = [shapely.box(x, y + 400, x + side_m, y + 400 + side_m) for x, y in corners]
        return self.town.layer(boxes, area=[str(number) for number in range(1, count + 1)]).path
