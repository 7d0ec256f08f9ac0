"""Running a study from the terminal: progress, outputs, report and exit status."""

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
from urbanloom.cli.summary import Summary
from urbanloom.client import Client, owners, read_study
from urbanloom.client.output_folder import OutputFolder
from urbanloom.client.outputs import require_room_for, save_steps
from urbanloom.client.status import FRESH, RUNNING_AT, local_status
from urbanloom.errors import ConflictError
from urbanloom.v1.catalog_pb2 import CatalogServiceDeleteStudyRequest, Step, Study


def run_study_file(path: Path, out: Path | None, expected_revision: int | None = None) -> None:
    """Run a study file. By default, its outputs go to out/NAME."""
    study = read_study(path)
    out = out or Path("out", study.name)
    run_study(study, path.parent, out, expected_revision=expected_revision)


def run_study(
    study: Study,
    inputs: Path,
    out: Path,
    *,
    expected_revision: int | None = None,
    is_single_job: bool = False,
) -> None:
    """Run a study, write its outputs and report, and exit with status 1 if a step fails.

    Args:
        study: The checked study.
        inputs: The folder that its paths start from.
        out: The output folder.
        expected_revision: The revision at which it may replace another study of its name.
        is_single_job: Whether it only wraps one job, and so leaves the platform afterwards.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with OutputFolder.locked(out) as folder:
        if is_single_job:
            owner = owners.of_single_job(study.steps[0].run)
            summary = Summary.of_single_job(study, folder)
        else:
            owner = owners.of_study(study.name)
            summary = Summary.of_study(study, folder)
        require_room_for(study, inputs, folder, owner)
        summary.require_room()

        states = local_status(study, inputs, out)
        to_do = {_service_of(step) for step in study.steps if states[step.name].word != FRESH}
        needed = set(map(_service_of, study.steps))
        with (
            platform_for(needed, to_do) as address,
            Client(address) as client,
            ExitStack() as afterwards,
        ):
            (out / RUNNING_AT).write_text(address)
            afterwards.callback((out / RUNNING_AT).unlink, missing_ok=True)
            applied = client.apply(study, inputs, expected_revision=expected_revision)
            if is_single_job:
                afterwards.callback(client.send, CatalogServiceDeleteStudyRequest(name=study.name))
            with study_progress() as show:
                on_progress = partial(_while_waiting, applied, show, is_slow=bool(to_do))
                ended = client.wait_study(study.name, on_progress)
            run = save_steps(client, ended, folder, owner)
            summary.write_run(run)

        for step in ended.steps:
            if step.state in (Step.STATE_FAILED, Step.STATE_CANCELLED):
                click.echo(f"Error in step {step.name}: {step.error.message}", err=True)
        click.echo(summary.write_report(run), err=True)
    if any(step.state != Step.STATE_SUCCEEDED for step in ended.steps):
        sys.exit(1)


@contextmanager
def platform_for(needed: Collection[str], warm: Collection[str] = ()) -> Iterator[str]:
    """The address of the user's platform, or else of a private one with these services."""
    address = os.environ.get("URBANLOOM_ADDRESS")
    if address:
        yield address
    else:
        from urbanloom.cli.serving import private_platform

        with private_platform(needed, warm) as address:
            yield address


def _service_of(step: Step) -> str:
    return step.run.partition(".")[0]


def _while_waiting(
    applied: Study, show: Callable[[Study], None], study: Study, *, is_slow: bool
) -> None:
    for path, artifact in applied.inputs.items():
        if study.inputs[path].id != artifact.id:
            raise ConflictError(
                f"Someone replaced the input {path} of the study '{study.name}' while it ran, so "
                "its results are not those of your files. Nothing was written. Run it again, or "
                "give it a name of its own."
            )
    show(study)
    # The report's libraries take a second to load, and during the last step a core is usually free.
    if is_slow and all(step.state != Step.STATE_WAITING for step in study.steps):
        with suppress(ModuleNotFoundError):
            import_module("urbanloom.report.page")
