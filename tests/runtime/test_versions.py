"""Results and kernels are keyed on the code that they depend on: no less, and little more."""

import gc
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import REPOSITORY
from tests.towns import way
from urbanloom.graph.build import build_graph
from urbanloom.runtime import versions
from urbanloom.runtime.call_graph import Name, reachable
from urbanloom.schema.changes import kinds
from urbanloom.schema.services import find_method

METHODS = ("air.Train", "air.ModelNoise", "graph.Build", "mobility.Sweep", "mobility.Trial")
VERSIONS = f"""
from urbanloom.runtime.versions import code_version
from urbanloom.schema.services import find_method
print(*(code_version(find_method(name)) for name in {METHODS}))
"""
INNER = """
from numba import njit
from urbanloom.constants import STEP
inner = njit(lambda x: x + STEP)
"""
OUTER = """
from numba import njit
from urbanloom import inner
@njit(cache=True)
def outer(x):
    return inner.inner(x)
"""
KERNEL = """
from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code
cache_kernels_by_their_code()
from urbanloom.outer import outer
print(outer(1), len(outer.stats.cache_hits))
"""


@pytest.fixture
def copy(tmp_path):
    """The package, to edit and to run."""

    class Copy:
        folder = shutil.copytree(REPOSITORY / "services/urbanloom", tmp_path / "urbanloom")

        def add(self, file, text):
            with (self.folder / file).open("a") as source:
                source.write(text)

        def run(self, program):
            variables = {
                "PYTHONPATH": str(tmp_path),
                "URBANLOOM_PLUGINS": "",
                "URBANLOOM_KERNELS": str(tmp_path / "k"),
            }
            return subprocess.check_output(
                [sys.executable, "-B", "-c", program], env=os.environ | variables, text=True
            ).split()

    return Copy()


def test_an_edit_discards_only_the_results_that_it_can_change(copy):
    def changed_methods():
        keys.append(copy.run(VERSIONS))
        return {method for method, old, new in zip(METHODS, *keys[-2:], strict=True) if old != new}

    keys = [copy.run(VERSIONS)]
    copy.add("runtime/rpc.py", "\n# A comment.\nlog.debug('and a statement')\n")
    copy.add("formats/tables/table.py", "\n# A comment.\ndef never_called():\n    return 1\n")
    copy.add("formats/source.py", "\n# A comment.\n")
    assert changed_methods() == set()
    copy.add("air/noise/emission.py", "\nnp.seterr(all='ignore')\n")
    copy.add("mobility/service/sweeps.py", "\ndef trial(request, job):\n    return None\n")
    assert changed_methods() == {"air.ModelNoise", "mobility.Sweep", "mobility.Trial"}
    # Two packages deep, and reached only through a base class.
    copy.add("formats/tables/columns.py", "\nColumns.separator = ';'\n")
    assert changed_methods() == set(METHODS)


def test_a_key_holds_the_messages_of_the_kinds_of_change_that_its_method_takes():
    def kinds_in_key(method):
        held = dict(versions._message_definitions([find_method(method).request.DESCRIPTOR]))
        return {
            name for name, kind in kinds().items() if kind.settings.DESCRIPTOR.full_name in held
        }

    assert kinds_in_key("mobility.Simulate") == {"close", "speed_limit", "one_way", "filter"}
    assert kinds_in_key("air.Map") == {"cover"}
    assert kinds_in_key("graph.Build") == set()


def test_a_kernel_is_compiled_again_only_if_what_it_calls_has_changed(copy):
    copy.add("constants.py", "STEP = 1\n")
    copy.add("inner.py", INNER)
    copy.add("outer.py", OUTER)
    assert copy.run(KERNEL) == ["2", "0"]
    (copy.folder / "outer.py").write_text(
        "# A comment.\n" + OUTER.replace("(x):\n", '(x):\n    """A docstring."""\n')
    )
    copy.add("constants.py", "UNUSED = 2\n")
    assert copy.run(KERNEL) == ["2", "1"]
    copy.add("constants.py", "STEP += 9\n")
    assert copy.run(KERNEL) == ["11", "0"]


def test_every_function_that_a_real_call_runs_is_among_those_found(town):
    def note(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        top_level_name = frame.f_code.co_qualname.partition(".")[0]
        is_written_code = frame.f_code.co_filename.endswith(".py") and top_level_name.isidentifier()
        if event == "call" and module.startswith("urbanloom.") and is_written_code:
            run.add(Name(module, top_level_name))

    run = set()
    streets = town.osm([way((0, 0), (100, 0), (100, 90)), way((100, 0), (150, 0), highway="steps")])
    gc.collect()  # Else an earlier test's generator could be closed during the call, and be noted.
    sys.setprofile(note)
    try:
        build_graph(streets, None)
    finally:
        sys.setprofile(None)
    assert len(run) > 20
    # Numba calls this, and what it needs, if the call is the first to import a kernel's module.
    run -= reachable(Name("urbanloom.runtime.kernel_cache", "KernelLocator")).keys()
    assert run <= reachable(Name("urbanloom.graph.service", "build")).keys()
