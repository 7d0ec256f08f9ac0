"""Input past a limit is refused by a server whose jobs may take 600 MB, within a minute."""

import asyncio
import gzip
import zipfile

import pytest
import rasterio
from affine import Affine

from tests.servers import Cluster
from tests.towns import point, way
from urbanloom.catalog.transfer import receive
from urbanloom.client import Client
from urbanloom.errors import InputError, LimitError
from urbanloom.runtime.store import Store
from urbanloom.schema import artifacts
from urbanloom.v1.catalog_pb2 import CatalogServiceUploadRequest

pytestmark = pytest.mark.timeout(60, func_only=True)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    with (
        Cluster(folder, URBANLOOM_JOB_MEMORY_MB="600") as cluster,
        Client(cluster.address) as client,
    ):
        cluster.up()
        yield client


def test_an_upload(capped, tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(51 * 2**30)
    with pytest.raises(LimitError, match="may hold 50 GiB"):
        capped.upload(path)


def test_an_upload_that_does_not_come_through_the_client(tmp_path, monkeypatch):
    async def endless():
        while True:
            yield CatalogServiceUploadRequest(data=bytes(2**20))

    monkeypatch.setattr(artifacts, "MAX_UPLOAD_BYTES", 2**23)
    with pytest.raises(LimitError, match="An upload may hold"):
        asyncio.run(receive(Store(str(tmp_path)), CatalogServiceUploadRequest(), endless()))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_packed_files(capped, tmp_path):
    (bomb := tmp_path / "bomb.gz").write_bytes(gzip.compress(gzip.compress(bytes(2**26)) * 1000))
    with zipfile.ZipFile(claim := tmp_path / "claim.zip", "w") as archive:
        archive.writestr("streets.osm", "x")
        archive.filelist[0].file_size = 60 * 2**30
    for path in (bomb, claim):
        with pytest.raises(LimitError, match="may unpack to"):
            capped.call("graph.Build", streets=path)


def test_raster_cells(capped, tmp_path):
    options = {
        "crs": 32629,
        "transform": Affine(1, 0, 5e5, 0, -1, 45e5),
        "tiled": True,
        "sparse_ok": True,
    }
    options |= {"blockxsize": 4096, "blockysize": 4096}
    rasterio.open(
        path := tmp_path / "vast.tif", "w", "GTiff", 500_000, 500_000, 1, dtype="uint8", **options
    ).close()
    for method, field in (("thermal.FindHotspots", "temperature"), ("landcover.Segment", "image")):
        with pytest.raises(LimitError, match=r"vast\.tif: .*,000,000,000"):
            capped.call(method, **{field: path})


def test_xml_depth(capped, tmp_path):
    (deep := tmp_path / "deep.xml").write_text("<network>" + "<a>" * 10_000_000)
    with pytest.raises(LimitError, match="nested 100 deep"):
        capped.call("mobility.Simulate", network=deep, plans=deep, sample_share=1)
    deep.write_text('<osm version="0.6"><node id="1" lat="0" lon="0">' + "<tag>" * 10_000_000)
    with pytest.raises(InputError, match="damaged"):
        capped.call("graph.Build", streets=deep)


def test_a_batch(capped, town):
    graph = capped.call("graph.Build", streets=town.osm([way((0, 0), (200, 0))]).path).graph.id
    with pytest.raises(LimitError, match="1,000 origins"):
        capped.call(
            "graph.Route",
            graph=graph,
            trips=[{"origin": point(0, 0), "destination": point(9, 0)}] * 20_000,
        )
