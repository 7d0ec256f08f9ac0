"""Running a study from the terminal: progress, outputs, report and exit status."""

import json
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import click

from urbanloom.cli.progress import study_progress
from urbanloom.client import Client, read_study, save_outputs
from urbanloom.client.status import FRESH, RUNNING_AT, local_status
from urbanloom.schema.messages import digest
from urbanloom.v1.catalog_pb2 import CatalogServiceDeleteStudyRequest, Step, Study


def run_study_file(path: Path, out: Path | None) -> None:
    study = read_study(path)
    run_study(study, path.parent, out or Path("out", study.name))


def run_study(study: Study, inputs: Path, out: Path, *, standing: bool = True) -> None:
    """Exit with status 1 unless every step succeeds. A study that is not `standing` is deleted afterwards."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out.mkdir(parents=True, exist_ok=True)
    states = local_status(study, inputs, out)
    to_do = {step.run.partition(".")[0] for step in study.steps if states[step.name].word != FRESH}
    needed = {step.run.partition(".")[0] for step in study.steps}
    with platform_for(needed, to_do) as address, Client(address) as client, ExitStack() as afterwards:
        (out / RUNNING_AT).write_text(address)
        afterwards.callback((out / RUNNING_AT).unlink, missing_ok=True)
        client.apply(study, inputs)
        if not standing:
            afterwards.callback(client.send, CatalogServiceDeleteStudyRequest(name=study.name))
        with study_progress() as show:
            study = client.wait_study(study.name, partial(_while_waiting, show) if to_do else show)
        save_outputs(client, study, out)
    for step in study.steps:
        if step.state in (Step.STATE_FAILED, Step.STATE_CANCELLED):
            click.echo(f"Error in step {step.name}: {step.error.message}", err=True)
    _write_report(out)
    if any(step.state != Step.STATE_SUCCEEDED for step in study.steps):
        sys.exit(1)


@contextmanager
def platform_for(needed: Collection[str], warm: Collection[str] = ()) -> Iterator[str]:
    """The address of the user's platform, or else of a private one with these services."""
    if address := os.environ.get("URBANLOOM_ADDRESS"):
        yield address
    else:
        from urbanloom.cli.serving import private_platform

        with private_platform(needed, warm) as address:
            yield address


def _while_waiting(show: Callable[[Study], None], study: Study) -> None:
    show(study)
    # The report's libraries take a second to load, and while the last step runs a core is usually free.
    if all(step.state != Step.STATE_WAITING for step in study.steps):
        with suppress(ModuleNotFoundError):
            import_module("urbanloom.report.page")


def _write_report(out: Path) -> None:
    stamp, page = _stamp(out), out / "report.html"
    with suppress(OSError), page.open("rb") as file:
        if stamp.encode() in file.read(500):
            click.echo(f"Report: {page}", err=True)
            return
    try:
        from urbanloom.report.page import write_report
    except ModuleNotFoundError:
        page.unlink(missing_ok=True)  # It would show an earlier run.
        click.echo("No report was written: that needs Urbanloom's extra [report].", err=True)
    else:
        click.echo(f"Report: {write_report(out, stamp)}", err=True)


def _stamp(out: Path) -> str:
    """Of all that the report is made from, so that an unchanged one is left as it is."""
    run = json.loads((out / "run.json").read_bytes())
    for step in run["steps"].values():
        del step["seconds"], step["cached"]
    sources = (path for path in Path(__file__).parents[1].glob("report/**/*.*") if path.suffix != ".pyc")
    return digest(run, *(path.read_bytes() for path in sorted([*sources, *out.glob("*/result.json")])))
