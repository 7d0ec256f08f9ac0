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
    study = read_study(path)
    run_study(
        study, path.parent, out or Path("out", study.name), expected_revision=expected_revision
    )


def run_study(
    study: Study,
    inputs: Path,
    out: Path,
    *,
    expected_revision: int | None = None,
    is_single_job: bool = False,
) -> None:
    """Exit with status 1 unless every step succeeds. A single job's study is deleted afterwards."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    owner = (
        owners.of_single_job(study.steps[0].run) if is_single_job else owners.of_study(study.name)
    )
    with OutputFolder.locked(out) as folder:
        summary = (
            Summary.of_single_job(study, folder)
            if is_single_job
            else Summary.of_study(study, folder)
        )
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
                ended = client.wait_study(
                    study.name, partial(_while_waiting, applied, show, is_slow=bool(to_do))
                )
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
    if address := os.environ.get("URBANLOOM_ADDRESS"):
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
                f"Someone replaced the input {path} of the study '{study.name}' while it ran, so its results "
                "are not those of your files. Nothing was written. Run it again, or give it a name of its own."
            )
    show(study)
    # The report's libraries take a second to load, and while the last step runs a core is usually free.
    if is_slow and all(step.state != Step.STATE_WAITING for step in study.steps):
        with suppress(ModuleNotFoundError):
            import_module("urbanloom.report.page")
