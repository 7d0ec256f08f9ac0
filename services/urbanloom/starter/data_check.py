"""The check of a study's data, in this process: its quick steps, and the ground of its layers."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from urbanloom.city.coverage import Area, read_area_to_cover, write_gaps
from urbanloom.city.data_check import gather_doubts
from urbanloom.city.street_changes import StreetLines, pick_streets
from urbanloom.errors import InputError, UrbanloomError
from urbanloom.formats.source import Source
from urbanloom.runtime.context import Job, handle, local_source
from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code
from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, is_map, outputs, unpack
from urbanloom.schema.scenarios import scoring_step
from urbanloom.schema.services import find_method, option
from urbanloom.schema.wiring import upstream, wire
from urbanloom.v1 import changes_pb2, common_pb2
from urbanloom.v1.catalog_pb2 import Step, Study
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

_OUTPUT = "data_check"
_STREET_OUTPUTS = ("links", "graph")
# The inputs that show where a model works, if the study builds no streets.
_GROUND_INPUTS = ("roads", "stations")
_DOUBTS_LISTED = 12  # Of each kind and step.


@dataclass
class DataCheck:
    """What the check found.

    Attributes:
        problems: Errors that would stop the study.
        lines: The doubts by kind, and which steps were checked.
    """

    problems: list[str]
    lines: list[str]


def check_data(study: Study, folder: Path) -> DataCheck:
    """Run each quick step that reads only files or other such steps, and check the others' layers.

    A search is replaced by the method that scores the city as it is. `folder` is where the
    study's paths start.
    """
    cache_kernels_by_their_code()
    problems = []
    with tempfile.TemporaryDirectory(prefix="urbanloom-check-") as scratch:
        checker = _Checker(folder, Path(scratch))
        slow_steps = []
        for step in study.steps:
            quick_step = scoring_step(step) or step
            if not option(find_method(quick_step.run).descriptor, changes_pb2.run_by_check):
                slow_steps.append(step)
            elif not step.scenario:
                try:
                    checker.run(step.name, quick_step)
                except UrbanloomError as error:
                    problems.append(f"steps.{step.name}: {error}")

        for step in slow_steps:
            if not step.baseline:
                checker.check_layers(step)
            try:
                checker.check_street_names(step, study)
            except InputError as error:
                where = f"scenarios.{step.scenario}" if step.scenario else f"steps.{step.name}"
                problems.append(f"{where}: {error}")
        return DataCheck(problems, checker.findings())


class _Checker:
    """Checks steps in turn. An artifact's id is its path in `scratch`."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch
        self._made: dict[str, dict[str, common_pb2.Artifact]] = {}
        self._streets: dict[str, Area] = {}
        self._doubts: dict[str, Path] = {}
        self._covered: list[str] = []
        self._postponed: list[str] = []

    def run(self, name: str, step: Step) -> None:
        request = unpack(step.request)
        if not all(map(self._point_to_file, find(request, common_pb2.Source))):
            self._postponed.append(name)
            return
        try:
            response = handle(find_method(step.run), request, _local_job(self._scratch / name))
        except ModuleNotFoundError:
            self._postponed.append(name)  # Its service is installed only on a platform.
            return

        self._made[name] = outputs(response)
        if _OUTPUT in self._made[name]:
            self._doubts[name] = Path(self._made[name][_OUTPUT].id)

    def check_layers(self, step: Step) -> None:
        """Compare a step's layers with the study's streets, or else with its roads or stations."""
        request = unpack(step.request)
        named_layers = _layers_of(request)
        layers = self._at_hand(named_layers)
        area = None
        if layers:
            area = self._streets_for(step) or self._ground_of(unpack(step.request))
        is_complete = area is not None and len(layers) == len(named_layers)
        if named_layers and not is_complete and not step.scenario:
            self._postponed.append(step.name)
        if area is None:
            return

        folder = self._scratch / step.name
        folder.mkdir()
        gaps = write_gaps(layers, [area], folder)
        if gaps:
            self._doubts[step.name] = gaps
        elif is_complete and not step.scenario:
            self._covered.append(step.name)

    def check_street_names(self, step: Step, study: Study) -> None:
        """Look up the streets of a step's changes in the network that it is built on, if any."""
        request = unpack(step.request)
        changes = [change for change in getattr(request, "street_changes", ()) if change.streets]
        networks = [
            self._made[name]["network"]
            for name in _ancestors(step, study)
            if "network" in self._made.get(name, {})
        ]
        if not changes or len(networks) != 1:
            return
        from urbanloom.mobility.formats.network import read_network

        roads = read_network(Source(Path(networks[0].id)))
        streets = StreetLines(roads.name, roads.shapes, roads.middle, roads.crs)
        job = _local_job(self._scratch / f"{step.name}-streets")
        for change in changes:
            if not change.HasField("place") or self._point_to_file(change.place):
                pick_streets(job.changes([change])[0], streets)

    def findings(self) -> list[str]:
        lines = _in_lines(gather_doubts(self._doubts)) if self._doubts else []
        sound = [name for name in self._made if name not in self._doubts]
        if sound:
            lines.append(f"Nothing is doubtful in the data of these steps: {', '.join(sound)}.")
        if self._covered:
            lines.append(f"The layers of these steps cover the area: {', '.join(self._covered)}.")
        if self._postponed:
            names = ", ".join(self._postponed)
            lines.append(f"A run's report checks the data of these steps too: {names}.")
        return lines

    def _streets_for(self, step: Step) -> Area | None:
        """The streets of a step that this one reads, or else the first that the study builds."""
        for name in [*upstream(step), *self._made]:
            made = self._made.get(name, {})
            paths = [Path(made[output].id) for output in _STREET_OUTPUTS if output in made]
            if paths:
                if name not in self._streets:
                    self._streets[name] = read_area_to_cover(Source(paths[0]))
                return self._streets[name]
        return None

    def _ground_of(self, request: Any) -> Area | None:
        given = {field.name: value for field, value in request.ListFields()}
        grounds = self._at_hand({name: given[name] for name in _GROUND_INPUTS if name in given})
        for name, source in grounds.items():
            try:
                return read_area_to_cover(source, f"the {name}")
            except InputError:
                continue  # Such as a MATSim network, which only its step can read.
        return None

    def _at_hand(self, sources: dict[str, common_pb2.Source]) -> dict[str, Source]:
        return {
            name: local_source(source, Path(source.file))
            for name, source in sources.items()
            if self._point_to_file(source)
        }

    def _point_to_file(self, source: common_pb2.Source) -> bool:
        """Give an input its path on this machine. False if it is not at hand."""
        link = wire(source.file)
        if link:
            step, output = link
            if output not in self._made.get(step, {}):
                return False
            source.file = self._made[step][output].id
        elif is_id(source.file):
            return False
        else:
            source.file = str(self._folder / Path(source.file).expanduser())
        return True


def _layers_of(request: Any) -> dict[str, common_pb2.Source]:
    """The inputs that should cover the study's area, by their keys in the study."""
    layers: dict[str, common_pb2.Source] = {}
    for field, value in request.ListFields():
        if not option(field, changes_pb2.should_cover):
            continue
        if is_map(field):
            layers |= {f"{field.name}.{name}": value[name] for name in sorted(value)}
        else:
            layers[field.name] = value
    return layers


def _ancestors(step: Step, study: Study) -> set[str]:
    """The steps that a step reads from, directly or not."""
    names = set(upstream(step))
    for earlier in reversed(study.steps):
        if earlier.name in names:
            names.update(upstream(earlier))
    return names


def _local_job(folder: Path) -> Job:
    """A job without a platform, in which an artifact's id is its path."""
    folder.mkdir()
    calls: list[WorkerCall] = []

    def answer() -> WorkerReply:
        call = calls[-1]
        if call.fetch:
            return WorkerReply(path=call.fetch)
        return WorkerReply(artifact=common_pb2.Artifact(id=call.keep))

    return Job(folder, calls.append, answer)


def _in_lines(doubts: pd.DataFrame) -> list[str]:
    lines = []
    for (kind, step), rows in doubts.groupby(["kind", "step"], sort=False):
        lines.append(f"{kind} ({len(rows):,}), in the step {step}:")
        listed = rows.head(_DOUBTS_LISTED)
        advice = _shared_ending(list(listed["problem"]))
        for doubt in listed.to_dict("records"):
            place = f"lat {doubt['lat']:.5f}, lon {doubt['lon']:.5f}"
            problem = doubt["problem"].removesuffix(advice).rstrip()
            lines.append(f"  {doubt['what'] or 'A place'} ({place}): {problem}")
        if len(rows) > _DOUBTS_LISTED:
            lines.append(f"  And {len(rows) - _DOUBTS_LISTED:,} more, which a run's report maps.")
        if advice:
            lines.append(f"  {advice}")
    return lines


def _shared_ending(problems: list[str]) -> str:
    """The last sentences that several problems have in common, which need printing only once."""
    ending = problems[0] if len(problems) > 1 else ""
    while ending and not all(problem.endswith(f". {ending}") for problem in problems):
        _, _, ending = ending.partition(". ")
    return ending
