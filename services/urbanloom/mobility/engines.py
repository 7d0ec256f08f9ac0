"""The two engines, behind one call."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.closures import Closure
from urbanloom.mobility.day import Run
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.formats.change_events import write_change_events
from urbanloom.mobility.formats.config import write_config
from urbanloom.mobility.formats.exports import write_events
from urbanloom.mobility.formats.markup import repack
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.matsim.closing import MatsimClosures
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.outputs import output_file, read_run
from urbanloom.mobility.matsim.staging import stage
from urbanloom.mobility.matsim.translation import OUTPUT, translate
from urbanloom.mobility.scenario import Scenario, naming_files
from urbanloom.mobility.walks import NO_WALKS, access_type

Progress = Callable[[float], object]  # It is told the share of the work that is done.


@dataclass(frozen=True)
class EngineOutput:
    """A run. Its plans and events are written, gzipped, only if someone asks for them."""

    run: Run
    write_plans: Callable[[Path], Path]
    write_events: Callable[[Path], Path]


class Engine(Protocol):
    """Runs day 0 of a scenario and `iterations` more days, with some closures."""

    def __call__(
        self,
        scenario: Scenario,
        closures: Sequence[Closure],
        iterations: int,
        seed: int,
        progress: Progress,
    ) -> EngineOutput: ...


def builtin(
    scenario: Scenario, closures: Sequence[Closure], iterations: int, seed: int, progress: Progress
) -> EngineOutput:
    """The built-in engine."""
    run, population = simulate(
        scenario, closures, iterations=iterations, seed=seed, progress=progress
    )
    return EngineOutput(
        run,
        write_plans=partial(write_plans, population, scenario.roads),
        write_events=partial(write_events, run.day, scenario.roads),
    )


@dataclass(frozen=True)
class Matsim:
    """MATSim itself as an engine."""

    jar: Jar
    scratch: Path  # Each run gets a folder in this one. Whoever gives it removes it.

    def __call__(
        self,
        scenario: Scenario,
        closures: Sequence[Closure],
        iterations: int,
        seed: int,
        progress: Progress,
    ) -> EngineOutput:
        if access_type(scenario.config) != NO_WALKS and not self.jar.routes_access_walks:
            raise InputError(
                f"{scenario.config.name}: this scenario has access walks, which the MATSim jar is "
                "too old to route. Set routing.accessEgressType to none, or use the built-in "
                "engine."
            )

        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        first_iteration = self._write_inputs(folder, scenario, closures, iterations, seed)

        def report(iteration: int) -> None:
            progress((iteration - first_iteration + 1) / (iterations + 1))

        self.jar.run(folder, report)
        shutil.rmtree(folder / OUTPUT / "ITERS", ignore_errors=True)
        output = Source(folder / OUTPUT, "MATSim's output")
        return EngineOutput(
            read_run(output, scenario.roads),
            write_plans=partial(repack, output_file(output, "plans")),
            write_events=partial(repack, output_file(output, "events")),
        )

    def _write_inputs(
        self,
        folder: Path,
        scenario: Scenario,
        closures: Sequence[Closure],
        iterations: int,
        seed: int,
    ) -> int:
        """Write the config and the files that it names. Returns the number of the first day."""
        closing = MatsimClosures(scenario, closures, obeys_turns=self.jar.obeys_turn_restrictions)
        events = closing.change_events()
        names = {*scenario.files, "changes"} if len(events) else set(scenario.files)
        config = translate(
            naming_files(scenario, names),
            old_dialect=self.jar.old_dialect,
            iterations=iterations,
            seed=seed,
        )
        write_config(config, folder / "config.xml")

        for name, source in scenario.files.items():
            drop_route = closing.may_meet if closures and name == "plans" else None
            stage(source, folder / f"{name}.xml.gz", self.jar.contents, drop_route, closing.edit)
        if len(events) and (closures or "changes" not in scenario.files):
            write_change_events(events, scenario.roads, folder / "changes.xml.gz")
        return int(config["controller"].get("firstIteration"))
