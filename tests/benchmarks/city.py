"""The demo, a rerun of it, and a first study of each real extract."""

import subprocess
import sys
from functools import partial

from tests.benchmarks.measure import seconds, within
from tests.chain.test_starting import CITIES, init_and_run
from tests.servers import urbanloom

SCIENCE = "import geopandas, numba, pandas, rasterio, scipy.stats, shapely, sklearn.ensemble"


def run(shared, folder):
    def demo():
        kernels = str(folder / "kernels")
        done = urbanloom("demo", home=folder, cwd=folder, timeout_s=900, URBANLOOM_KERNELS=kernels)
        done.check_returncode()

    yield f"The demo, with nothing compiled: {seconds(demo):.0f} s (target: about 180)"
    import_s = seconds(lambda: subprocess.run([sys.executable, "-c", SCIENCE], check=True), 3)
    floor = "importing the science libraries"
    yield within("Again, with nothing changed", seconds(demo, 3), floor, import_s, 1)
    for city, names in CITIES.items():
        (folder / city).mkdir()
        files = [shared / "data/streets" / name for name in names]
        spent_s = seconds(partial(init_and_run, files, folder / city))
        yield f"init, check and run on {city}: {spent_s:.0f} s"
