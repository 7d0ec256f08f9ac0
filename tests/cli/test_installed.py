"""Urbanloom as a user installs it, outside the checkout."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.conftest import REPOSITORY
from tests.servers import BIN, urbanloom

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd=None):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True, text=True).stdout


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


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.full_size)])
def test_it_runs_the_study(repository, shared, tmp_path, source):
    if source == "wheel":
        run(BIN / "uv", "build", "--wheel", "--out-dir", tmp_path, cwd=repository)
        program = install(tmp_path, f"urbanloom[optimiser] @ {next(tmp_path.glob('*.whl')).as_uri()}")
    else:
        program = install(tmp_path, f"urbanloom[all] @ git+file://{repository}")
    alone = {"PYTHONPATH": "", "URBANLOOM_PLUGINS": "", "URBANLOOM_KERNELS": str(tmp_path / "kernels")}
    done = urbanloom("run", shared / "studies/porto.toml", home=tmp_path, cwd=tmp_path, program=program, **alone)
    assert done.returncode == 0, done.stderr
    assert "Escadas do Code" in (tmp_path / "out/porto/report.html").read_text()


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
