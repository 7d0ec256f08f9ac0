"""A study's progress: bars on a terminal, and a line for each step that ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

from urbanloom.schema.messages import enum_word
from urbanloom.v1.catalog_pb2 import Step, Study


@contextmanager
def study_progress() -> Iterator[Callable[[Study], None]]:
    """Yield a function to call with each view of the study."""
    console = Console(stderr=True, markup=False, highlight=False)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[activity]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    bars: dict[str, TaskID] = {}
    reported: set[tuple[str, str]] = set()

    def show(study: Study) -> None:
        for step in study.steps:
            if step.state == Step.STATE_RUNNING:
                if step.name not in bars:
                    bars[step.name] = progress.add_task(step.name, total=1, activity="")
                progress.update(
                    bars[step.name],
                    completed=step.progress.share,
                    activity=step.progress.activity or "starting",
                )
                continue
            if step.name in bars:
                progress.remove_task(bars.pop(step.name))
            if step.state != Step.STATE_WAITING and (step.name, step.operation) not in reported:
                reported.add((step.name, step.operation))
                console.print(f"{step.name}: {_ending(step)}")

    with progress:
        yield show


def _ending(step: Step) -> str:
    if step.state != Step.STATE_SUCCEEDED:
        return enum_word(step, "state")
    if step.cached:
        return "succeeded, from an earlier result"
    return f"succeeded in {step.seconds:.1f} s"
