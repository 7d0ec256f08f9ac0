"""The files that tell of a run as a whole: run.json, report.html and scenarios.csv."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from urbanloom.client import owners
from urbanloom.client.output_folder import OutputFolder
from urbanloom.client.outputs import RUN_FILE
from urbanloom.schema.messages import digest
from urbanloom.v1.catalog_pb2 import Study

_REPORT = "report.html"
_SCENARIOS = "scenarios.csv"


@dataclass(frozen=True)
class Summary:
    folder: OutputFolder
    owner: str
    names: list[str]  # Of the files that it may write or remove.
    report: str = _REPORT

    @classmethod
    def of_study(cls, study: Study, folder: OutputFolder) -> Self:
        has_scenarios = any(step.scenario for step in study.steps)
        scenarios = [_SCENARIOS] if has_scenarios else folder.written(_SCENARIOS)
        return cls(folder, owners.of_study(study.name), [RUN_FILE, _REPORT, *scenarios])

    @classmethod
    def of_single_job(cls, study: Study, folder: OutputFolder) -> Self:
        """In a study's output folder, the job leaves the study's summary alone."""
        if folder.owner_of(RUN_FILE) == folder.owner_of(_REPORT) == owners.ANYONE:
            return cls(folder, owners.ANYONE, [RUN_FILE, _REPORT])
        report = f"{study.steps[0].name}/{_REPORT}"
        return cls(folder, owners.ANYONE, [report], report)

    def require_room(self) -> None:
        self.folder.require_replaceable(self.names, self.owner)

    def write_run(self, run: dict[str, Any]) -> None:
        if RUN_FILE in self.names:
            self.folder.replace(self.folder.stage_json(RUN_FILE, run), self.owner)
        if _SCENARIOS in self.names:
            self._write_scenarios(run)

    def write_report(self, run: dict[str, Any]) -> str:
        """Returns a line for the user."""
        page = self.folder.root / self.report
        stamp = _stamp(run, self.folder.root)
        if page.exists() and _has_stamp(page, stamp):
            return f"Report: {page}"
        try:
            from urbanloom.report.page import write_report
        except ModuleNotFoundError:
            # The page that is there would show an earlier run.
            self.folder.replace({}, self.owner, remove=[self.report])
            return "No report was written: that needs Urbanloom's extra [report]."

        staging = self.folder.staging / ".report"
        staging.mkdir()
        staged = {self.report: write_report(run, self.folder.root, staging, stamp)}
        self.folder.replace(staged, self.owner)
        return f"Report: {page}"

    def _write_scenarios(self, run: dict[str, Any]) -> None:
        """The tables of all the scenarios' impacts, under one header."""
        lines: list[bytes] = []
        for step in run["steps"].values():
            is_impact = step.get("scenario") and not step["baseline"]
            if is_impact and step["state"] == "succeeded":
                table = self.folder.root / step["outputs"]["table"]
                header, *rows = table.read_bytes().splitlines(keepends=True)
                lines = [header, *lines[1:], *rows]

        staged = {}
        if lines:
            staged[_SCENARIOS] = self.folder.staging / _SCENARIOS
            staged[_SCENARIOS].write_bytes(b"".join(lines))
        self.folder.replace(staged, self.owner, remove=[_SCENARIOS])


def _has_stamp(page: Path, stamp: str) -> bool:
    with page.open("rb") as file:
        return stamp.encode() in file.read(500)


def _stamp(run: dict[str, Any], out: Path) -> str:
    """Of all that the report is made from, so that an unchanged one is left as it is."""
    steps = {name: step | {"seconds": 0, "cached": False} for name, step in run["steps"].items()}
    report_files = Path(__file__).parents[1].glob("report/**/*.*")
    code = [path for path in report_files if path.suffix != ".pyc"]
    results = [out / name / "result.json" for name in steps]
    contents = [path.read_bytes() for path in sorted([*code, *results]) if path.exists()]
    return digest(run | {"steps": steps}, *contents)
