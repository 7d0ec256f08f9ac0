"""The sky view beside rvt-py's, a map, a local scenario, and a point query beside MLServer."""

import sys
import warnings

import geopandas as gpd
import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from tests.airs import bradford
from tests.benchmarks.measure import Meter, faster, seconds
from tests.benchmarks.mlserver import beside_mlserver
from tests.conftest import REPOSITORY
from tests.servers import Cluster
from urbanloom.client import Client
from urbanloom.schema.requests import make_request
from urbanloom.spatial.sky_view import flat_sky_view, sky_view
from urbanloom.v1.air_pb2 import AirServicePredictRequest


def run(shared, folder):
    yield from sky(np.random.default_rng(0))

    def shape(name, geometry):
        gpd.GeoSeries([geometry], crs=27700).to_file(folder / name)
        return folder / name

    with Cluster(folder, URBANLOOM_WORKERS="1") as cluster, Client(cluster.address) as client:
        server = cluster.serve("catalog", "air")
        model = client.call("air.Train", **bradford(shared)).model.id
        street = shape(
            "street.gpkg", shapely.LineString([(416_000, 432_800), (416_400, 433_200)]).buffer(100)
        )

        def scenario(factor):
            return client.call(
                "air.CompareScenarios",
                model=model,
                edits=[{"area": street, "traffic_factor": factor}],
            )

        scenario(0)
        area = shape("area.gpkg", shapely.box(409_000, 430_000, 421_000, 436_000))
        with Meter(server.pid) as meter:
            spent_s = seconds(lambda: client.call("air.Map", model=model, area=area, cell_m=5))
        memory = f"{meter.peak_mb:,.0f} MB for server and worker (limit 1,000)"
        yield f"A 2,400 x 1,200 map: {spent_s:.1f} s, {memory}"
        whole_s = seconds(lambda: client.call("air.Map", model=model))
        yield faster(
            "A local scenario", seconds(lambda: scenario(0.5)), "Bradford's whole map", whole_s, 10
        )
        request = make_request(
            AirServicePredictRequest, {"model": model, "points": [{"lat": 53.795, "lon": -1.755}]}
        )
        yield beside_mlserver(server.pid, lambda: client.send(request), folder)


def sky(random):
    sys.path.append(str(REPOSITORY / ".venv/rvt"))
    with warnings.catch_warnings(action="ignore"):
        from rvt.vis import sky_view_factor

    built = gaussian_filter(random.standard_normal((1200, 2400)), 3) > 0.05
    heights = (built * random.uniform(5, 40, built.shape)).astype(np.float32)
    theirs_s = seconds(lambda: sky_view_factor(heights, 5, svf_n_dir=72, svf_r_max=45))
    yield faster(
        "Sky view over real heights",
        seconds(lambda: sky_view(heights, 5), 3),
        "rvt-py",
        theirs_s,
        10,
    )
    yield faster(
        "Sky view over a flat class",
        seconds(lambda: flat_sky_view(built, 5), 3),
        "rvt-py",
        theirs_s,
        100,
    )
