"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import os
import shlex
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from urbanloom.errors import NotFoundError, UrbanloomError
from urbanloom.schema.services import comment, services

_FOLDER = click.Path(file_okay=False, path_type=Path)
_LISTEN = click.option(
    "--listen", default="127.0.0.1:50051", show_default=True, metavar="HOST:PORT"
)
_INTERRUPTED = 130


class _Root(click.Group):
    """The fixed commands, and a group for each service in the protos."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *services()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in services():
            return _ServiceGroup(cmd_name, help=comment(services()[cmd_name].full_name))
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        try:
            return super().invoke(ctx)
        except UrbanloomError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"This needs {error.name}. "
                "Install Urbanloom with its extra [all], or that of a service."
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            problem = f"{error.filename or 'A file'}: {error.strerror or error}."
            raise click.ClickException(problem) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(_INTERRUPTED)


class _ServiceGroup(click.Group):
    """A command for each of a service's methods."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from urbanloom.cli.methods import commands

        return list(commands(str(self.name)))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from urbanloom.cli.methods import command_name, commands

        return commands(str(self.name)).get(command_name(cmd_name))


@click.group(
    cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="urbanloom")
def main() -> None:
    """What a change to a city's streets would do, and which changes are worth the money.

    Commands use the platform at URBANLOOM_ADDRESS. Without it, a study runs on a private one.
    """


@main.command()
@click.argument("study", type=click.Path(path_type=Path))
@click.option(
    "--out", type=_FOLDER, help="Where to write the outputs and the report.  [default: out/NAME]"
)
@click.option(
    "--expected-revision",
    type=click.IntRange(min=0),
    help="Replace a different study of this name on the platform, if it is at this revision.",
)
def run(study: Path, out: Path | None, expected_revision: int | None) -> None:
    """Run a study, and write its outputs and report."""
    from urbanloom.cli.running import run_study_file

    run_study_file(study, out, expected_revision)


@main.command()
@click.option(
    "--out", type=_FOLDER, default="out/demo", show_default=True, help="Where to write it all."
)
def demo(out: Path) -> None:
    """Run every service on an invented hill town.

    Its files are written once, and are then yours to change.
    """
    from urbanloom.cli.running import run_study_file

    study = out / "inputs/study.toml"
    if not study.exists():
        from urbanloom.demo.study import write_demo

        write_demo(study)
    run_study_file(study, out)


@main.command()
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="study.toml",
    show_default=True,
)
def init(files: tuple[Path, ...], out: Path) -> None:
    """Write a study for the files that you have, from a lone OSM extract upward."""
    from urbanloom.starter.study import write_study

    if out.exists():
        raise click.ClickException(f"{out} exists. Remove it, or give another with --out.")
    for line in write_study(files, out):
        click.echo(line)
    click.echo(f"Wrote {out}. Read it, then: urbanloom run {shlex.quote(str(out))}")


@main.command()
@click.argument("study", type=click.Path(path_type=Path))
def check(study: Path) -> None:
    """Validate a study and its files, and list what is doubtful in its data.

    This builds the networks of streets, but runs no model and writes nothing.
    """
    from urbanloom.client import read_study
    from urbanloom.starter.checks import problems_of
    from urbanloom.starter.data_check import check_data

    parsed = read_study(study)
    problems = problems_of(parsed, study.parent)
    if problems:
        raise click.ClickException("\n".join(problems))
    found = check_data(parsed, study.parent)
    if found.problems:
        raise click.ClickException("\n".join(found.problems))

    step_count = len(parsed.steps)
    click.echo(f"{parsed.name}: its {step_count} steps fit together, and its files can be read.")
    for line in found.lines:
        click.echo(line)


@main.command()
@click.argument("study")
@click.option("--out", type=_FOLDER, help="Where it was run to.  [default: out/NAME]")
def status(study: str, out: Path | None) -> None:
    """Show each step as fresh, running, stale or failed.

    STUDY is a study file, or the name of a study on a running platform.
    """
    from urbanloom.cli.inspecting import status_lines

    click.echo("\n".join(status_lines(study, out)))


@main.command()
@click.argument("output")
def explain(output: str) -> None:
    """Show where an output came from: a file that a run wrote, or an id or a name."""
    from urbanloom.cli.inspecting import provenance_lines

    click.echo("\n".join(provenance_lines(output)))


@main.command()
@_LISTEN
def up(listen: str) -> None:
    """Serve every installed service on one port, until stopped."""
    from urbanloom.cli.serving import serve_until_stopped

    serve_until_stopped((), listen)


@main.command()
@click.argument("names", metavar="SERVICE...", nargs=-1, required=True)
@_LISTEN
def serve(names: tuple[str, ...], listen: str) -> None:
    """Serve some services, on the NATS at URBANLOOM_NATS_URL."""
    from urbanloom.cli.serving import serve_until_stopped

    serve_until_stopped(names, listen)


@main.command()
@click.argument("folder", type=_FOLDER)
def backup(folder: Path) -> None:
    """Write and verify snapshots of the streams at URBANLOOM_NATS_URL. Then copy the store."""
    from urbanloom.runtime.backups import back_up

    click.echo(back_up(folder))


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def restore(folder: Path) -> None:
    """Load a backup into an empty NATS, before any service starts on it."""
    from urbanloom.runtime.backups import restore

    restore(folder)


@main.command()
@click.argument("subject", default="")
@click.option("--replay", is_flag=True, help="Start from the first event, not from now.")
@click.option("--count", type=click.IntRange(min=0), help="Stop after this many events.")
def events(subject: str, replay: bool, count: int | None) -> None:
    """Print a running platform's events as JSON lines.

    SUBJECT picks some, such as 'urbanloom.events.*.failed.porto'.
    """
    from itertools import islice

    from urbanloom.client import Client
    from urbanloom.schema.messages import to_json_line

    with Client() as client:
        for event in islice(client.events(subject, replay=replay), count):
            click.echo(to_json_line(event))


@main.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--name", default="", metavar="STUDY/inputs/PATH", help="Make it this input of a study."
)
@click.option("--new", is_flag=True, help="The study of that name has yet to be applied.")
def upload(path: Path, name: str, new: bool) -> None:
    """Store a file or folder on a running platform, and print its id."""
    from urbanloom.client import Client
    from urbanloom.schema.studies import split_input
    from urbanloom.v1.catalog_pb2 import CatalogServiceGetStudyRequest

    with Client() as client, warnings.catch_warnings(action="ignore"):
        if name and not new:
            study, _ = split_input(name)
            try:
                client.send(CatalogServiceGetStudyRequest(name=study))
            except NotFoundError as error:
                raise click.ClickException(
                    f"{error} For a study that you will apply later, add --new."
                ) from None
        click.echo(client.upload(path, name).id)


@main.command()
@click.argument("artifact")
@click.argument("target", type=click.Path(path_type=Path), required=False)
def download(artifact: str, target: Path | None) -> None:
    """Fetch an artifact from a running platform, by id or name."""
    from urbanloom.client import Client

    with Client() as client:
        found = client.describe(artifact).artifact
        if target is None or (target.is_dir() and not found.id.startswith("folder")):
            target = (target or Path()) / Path(found.filename).name
            if target.exists():
                raise click.ClickException(f"{target} exists. To replace it, give it as TARGET.")
        click.echo(client.download(found.id, target))
