"""make bench [ONLY="platform streets"]: each figure beside its peer, from one run."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.conftest import REPOSITORY, prepare_environment

prepare_environment(compile_toy=True)
shared = REPOSITORY.parent / "shared"
if not (shared / "data").is_dir():
    sys.exit("The benchmarks need the real data in ../shared/data.")
for name in sys.argv[1:] or [
    "platform",
    "study",
    "evaluation",
    "build",
    "formats",
    "queries",
    "algorithms",
    "traffic",
    "street_changes",
    "scenarios",
    "policies",
    "porto_policies",
    "heat",
    "landcover",
    "landcover_kernels",
    "air",
    "city",
    "calls",
    "load",
]:
    with tempfile.TemporaryDirectory() as folder:
        for line in import_module(f"tests.benchmarks.{name}").run(shared, Path(folder)):
            print(line, flush=True)
