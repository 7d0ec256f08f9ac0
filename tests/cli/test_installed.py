"""Urbanloom as a user installs it, outside the checkout."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.conftest import REPOSITORY
from tests.servers import BIN, urbanloom

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def run(*command, cwd=None):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    shutil.copytree(REPOSITORY / "services", folder / "services")
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "test"],
    ):
        run("git", *arguments, cwd=folder)
    return folder


def install(folder, requirement):
    pins = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["dependency-groups"]["pinned"]
    (folder / "pins.txt").write_text("\n".join(pins))
    run(BIN / "uv", "venv", "--python", sys.executable, folder / "venv")
    run(
        BIN / "uv",
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        folder / "venv",
        "--constraint",
        folder / "pins.txt",
        requirement,
        cwd=folder,
    )
    (folder / "venv/bin/nats-server").symlink_to(BIN / "nats-server")
    return str(folder / "venv/bin/urbanloom")


def wheel(repository, folder):
    run(BIN / "uv", "build", "--wheel", "--out-dir", folder, cwd=repository)
    return next(folder.glob("*.whl")).as_uri()


def run_study(program, study, folder):
    """Its report."""
    alone = {
        "PYTHONPATH": "",
        "URBANLOOM_PLUGINS": "",
        "URBANLOOM_KERNELS": str(folder / "kernels"),
    }
    done = urbanloom(
        "run",
        study,
        "--out",
        study.stem,
        home=folder,
        cwd=folder,
        program=program,
        timeout_s=900,
        **alone,
    )
    assert done.returncode == 0, done.stderr
    return (folder / study.stem / "report.html").read_text()


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.full_size)])
def test_it_runs_the_study(repository, shared, tmp_path, source):
    origin = wheel(repository, tmp_path) if source == "wheel" else f"git+file://{repository}"
    program = install(tmp_path, f"urbanloom[optimiser] @ {origin}")
    assert "Escadas do Code" in run_study(program, shared / "studies/porto.toml", tmp_path)


@pytest.mark.full_size
@pytest.mark.timeout(3600)
def test_every_study_runs_from_a_wheel(repository, shared, tmp_path):
    program = install(tmp_path, f"urbanloom[all] @ {wheel(repository, tmp_path)}")
    for study in sorted((shared / "studies").glob("*.toml")):
        assert 'class="finding"' in run_study(program, study, tmp_path), study.name


def test_without_extras_it_is_a_client(repository, platform, tmp_path):
    program = install(tmp_path, f"urbanloom @ {repository.as_uri()}")
    remote = urbanloom(
        "toy",
        "join",
        "--prefix",
        "light",
        home=tmp_path,
        cwd=tmp_path,
        program=program,
        URBANLOOM_ADDRESS=platform.address,
    )
    assert (remote.returncode, (tmp_path / "out/join/text.txt").read_text()) == (0, "light")
    local = urbanloom("demo", home=tmp_path, cwd=tmp_path, program=program)
    assert "Install Urbanloom with its extra [all]" in local.stderr
