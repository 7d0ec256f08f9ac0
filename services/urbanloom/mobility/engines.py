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
from urbanloom.mobility.matsim.closing import closing_changes, routes_to_drop
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.outputs import output_file, read_run
from urbanloom.mobility.matsim.staging import stage
from urbanloom.mobility.matsim.translation import OUTPUT, translate
from urbanloom.mobility.scenario import Scenario, naming_files
from urbanloom.mobility.walks import NO_WALKS, access_type

Progress = Callable[[float], object]


@dataclass(frozen=True)
class Outcome:
    """A run. Its plans and events are written, gzipped, only if they are wanted."""

    run: Run
    write_plans: Callable[[Path], Path]
    write_events: Callable[[Path], Path]


class Engine(Protocol):
    def __call__(
        self,
        scenario: Scenario,
        closures: Sequence[Closure],
        iterations: int,
        seed: int,
        progress: Progress,
    ) -> Outcome: ...


def builtin(
    scenario: Scenario, closures: Sequence[Closure], iterations: int, seed: int, progress: Progress
) -> Outcome:
    run, population = simulate(
        scenario, closures, iterations=iterations, seed=seed, progress=progress
    )
    return Outcome(
        run,
        partial(write_plans, population, scenario.roads),
        partial(write_events, run.day, scenario.roads),
    )


@dataclass(frozen=True)
class Matsim:
    jar: Jar
    scratch: Path  # Whoever gives it removes it.

    def __call__(
        self,
        scenario: Scenario,
        closures: Sequence[Closure],
        iterations: int,
        seed: int,
        progress: Progress,
    ) -> Outcome:
        if access_type(scenario.config) != NO_WALKS and not self.jar.routes_access_walks:
            raise InputError(
                f"{scenario.config.name}: this scenario has access walks, which the MATSim jar is too "
                "old to route. Set routing.accessEgressType to none, or use the built-in engine.",
            )
        folder, names = (
            Path(tempfile.mkdtemp(dir=self.scratch)),
            {*scenario.files, *["changes"] * bool(closures)},
        )
        config = translate(
            naming_files(scenario, names),
            old_dialect=self.jar.old_dialect,
            iterations=iterations,
            seed=seed,
        )
        write_config(config, folder / "config.xml")
        for name, source in scenario.files.items():
            dropped = routes_to_drop(scenario, closures) if closures and name == "plans" else None
            stage(source, folder / f"{name}.xml.gz", self.jar.contents, dropped)
        if closures:
            write_change_events(
                closing_changes(scenario, closures), scenario.roads, folder / "changes.xml.gz"
            )
        first = int(config["controller"].get("firstIteration"))
        self.jar.run(folder, lambda iteration: progress((iteration - first + 1) / (iterations + 1)))
        shutil.rmtree(folder / OUTPUT / "ITERS", ignore_errors=True)
        output = Source(folder / OUTPUT, "MATSim's output")
        plans, events = (partial(repack, output_file(output, name)) for name in ("plans", "events"))
        return Outcome(read_run(output, scenario.roads), plans, events)
