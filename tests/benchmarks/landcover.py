"""Classification beside GRASS's segmentation, textures and statistics; and a hundred megapixels."""

import os
import shutil
import subprocess

import numpy as np

from tests.benchmarks.measure import Meter, faster, seconds, within
from tests.heat import read_tif, write_tif
from tests.imagery import BANDS, FLAIR_CLASSES, TRAIN, flair, patchwork
from tests.servers import Cluster
from urbanloom.client import Client

# The thesis's steps. Making the ratios and the principal component is left out of the time, and so
# is classifying.
PREPARE = """
r.in.gdal -k input=rgb.tif output=b; g.region raster=b.1
for a in 1 2 3; do for b in 1 2 3; do
  [ $a = $b ] || r.mapcalc "r$a$b = (b.$a + 1.0) / (b.$b + 1)"
done; done
i.pca input=b.1,b.2,b.3 output=pc rescale=0,255
i.group group=g input=b.1,b.2,b.3,r12,r13,r21,r23,r31,r32
"""
TIMED = """
i.segment group=g output=segments threshold=0.03 minsize=64 memory=2000
r.texture input=pc.1 output=t size=3 method=asm,contrast,corr,var,idm,entr
for map in b.1 b.2 b.3 r12 r13 r21 r23 r31 r32 $(g.list raster pattern='t_*')
do r.univar -et map=$map zones=segments; done
"""


def run(shared, folder):
    if not shutil.which("grass"):
        raise SystemExit("This benchmark needs GRASS, such as Debian's grass-core.")
    rgb = write_tif(folder / "rgb.tif", patchwork(shared, 1536)[:3], 0.2)
    truth = np.zeros(20, int)
    for number, codes in enumerate(FLAIR_CLASSES.values()):
        truth[codes] = number
    truth = truth[patchwork(shared, 1536, "labels")[0]]
    grass_s, theirs = grass(folder)
    with Cluster(folder) as cluster, Client(cluster.address) as client:
        server = cluster.serve("catalog", "landcover")

        def train(count, **options):
            examples = [flair(shared, name) for name in TRAIN]
            return client.call(
                "landcover.Train",
                examples=examples,
                bands=BANDS[:count],
                classes=FLAIR_CLASSES,
                **options,
            )

        for features in ("context", "thesis"):
            model = train(3, features=features).model.id
            client.call("landcover.Classify", model=model, image=flair(shared, TRAIN[0])["image"])
            with Meter(server.pid) as meter:
                client.call("landcover.Classify", model=model, image=rgb)
            what = f"Classify with the {features} features, CPU per megapixel"
            yield faster(what, meter.cpu_s / 1.536**2, "GRASS", grass_s / 1.536**2, 10)

        low, high = 0.001, 10
        for _ in range(12):  # The least scale that gives no more segments than GRASS has.
            scale = np.sqrt(low * high)
            done = client.call("landcover.Segment", image=rgb, scale=scale)
            if done.counts[0] > len(np.unique(theirs)):
                low = scale
            else:
                high, ours = (
                    scale,
                    read_tif(client.download(done.segments.id, folder / "ours.tif"))[0],
                )
        yield f"Purity: {purity(ours, truth)}; GRASS: {purity(theirs, truth)}"
        model = train(5).model.id

    costs = []
    for side in (5000, 10_000):
        image = write_tif(folder / "large.tif", patchwork(shared, side), 0.2)
        with Cluster(folder) as cluster, Client(cluster.address) as client:
            server = cluster.serve("catalog", "landcover")
            stored = client.upload(image).id
            with Meter(server.pid) as meter:
                wall_s = seconds(
                    lambda: client.call("landcover.Classify", model=model, image=stored)  # noqa: B023
                )
        costs.append(meter.cpu_s)
        yield (
            f"{side**2 / 1e6:.0f} megapixels, five bands: {wall_s:.0f} s, "
            f"{meter.peak_mb:,.0f} MB (limit 2,000)"
        )
    yield within("CPU for 100 megapixels", costs[1], "for 25", costs[0], 4.6)


def grass(folder):
    def call(*arguments):
        subprocess.run(
            ["grass", *arguments],
            cwd=folder,
            check=True,
            capture_output=True,
            env=os.environ | {"HOME": str(folder)},
        )

    call("-c", "rgb.tif", "-e", "location")
    call("location/PERMANENT", "--exec", "sh", "-ec", PREPARE)
    before = os.times()
    call("location/PERMANENT", "--exec", "sh", "-ec", TIMED)
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    call("location/PERMANENT", "--exec", "r.out.gdal", "-c", "input=segments", "output=theirs.tif")
    return cpu_s, read_tif(folder / "theirs.tif")[0]


def purity(segments, truth):
    ids, segment = np.unique(segments, return_inverse=True)
    counts = np.bincount((segment * 5 + truth).ravel(), minlength=5 * len(ids)).reshape(-1, 5)
    return f"{counts.max(axis=1).sum() / truth.size:.2%} with {len(ids):,} segments"
