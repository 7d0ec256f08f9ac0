"""The Dockerfile's own steps without a Docker engine: buildah runs them in a minimal Debian root.

No registry is asked for the base image. Its stand-in has Debian's minimal system, the libraries
that the real one adds, and the Python that runs these tests.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.conftest import REPOSITORY
from tests.infrastructure import tool

# What python:3.11-slim adds to Debian. Each library's name differs between Debian's releases.
ADDED = {
    "bookworm": "libgdbm6 libreadline8 libssl3",
    "trixie": "libdb5.3t64 libgdbm6t64 libreadline8t64 libssl3t64",
}
ALWAYS_ADDED = "ca-certificates netbase tzdata libffi8 libncursesw6 libsqlite3-0"
BASE_PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


def documented_builds():
    """The options of each `docker build` in the docs, by the name of the image that it makes."""
    page = (REPOSITORY / "docs/deployment.md").read_text()
    script = re.search(r"```sh\n([^`]*docker build[^`]*)```", page)[1]
    printed = run("sh", "-c", f'docker() {{ echo "$@"; }}\n{script}')
    builds = [shlex.split(line)[1:] for line in printed.splitlines()]
    return {options[options.index("-t") + 1]: options for options in builds}


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout.strip()


@dataclass(frozen=True)
class Image:
    root: Path
    config: dict


class Builder:
    """Keeps its layers in a folder, so that a second build repeats only the steps that changed."""

    def __init__(self, folder):
        self.folder = folder
        self.command = [tool("buildah"), "--root", folder / "layers", "--runroot", folder / "run"]
        folder.mkdir(parents=True, exist_ok=True)

    def buildah(self, *arguments, **options):
        return run(*self.command, *arguments, **options)

    def build(self, options, source=REPOSITORY):
        self._provide_base(
            re.search(r"^FROM (\S+)", (source / "deploy/Dockerfile").read_text(), re.M)[1]
        )
        offline = ["--isolation=chroot", "--pull-never", "--layers", "--format=docker"]
        self.buildah("build", *offline, *self._torch_options(), *options, cwd=source)

    def open(self, name):
        container = self.buildah("from", "--pull-never", name)
        config = json.loads(self.buildah("inspect", container))["OCIv1"]["config"]
        return Image(Path(self.buildah("mount", container)), config)

    def close(self):
        self.buildah("rm", "--all")

    def _torch_options(self):
        """An index of the wheels that pip finds on this machine stands in for PyTorch's own."""
        index = self.folder / "index"
        if not (index / "torch/index.html").exists():
            pin = re.search(r"torch==[\d.]+", (REPOSITORY / "pyproject.toml").read_text())[0]
            run(
                sys.executable, "-m", "pip", "download", "--no-deps", "--dest", index / "torch", pin
            )
            (wheel,) = (index / "torch").glob("*.whl")
            (index / "torch/index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
        return ["--volume", f"{index}:/mnt:ro", "--build-arg", "TORCH_INDEX=file:///mnt"]

    def _provide_base(self, name):
        if f"/{name}" in self.buildah("images", "--format", "{{.Name}}:{{.Tag}}"):
            return
        suite = name.rpartition("-")[2]
        added = ",".join(f"{ALWAYS_ADDED} {ADDED[suite]}".split())
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            root = Path(scratch, "root")
            run(tool("debootstrap"), "--variant=minbase", f"--include={added}", suite, root)
            shutil.rmtree(root / "var/cache/apt/archives")
            _add_python(root)
            _add_package_settings(root)
            assert not list(root.rglob("libexpat*.so*"))
            container = self.buildah("from", "scratch")
            self.buildah("add", container, root, "/")
        self.buildah("config", "--env", f"PATH={BASE_PATH}", "--env", "LANG=C.UTF-8", container)
        self.buildah("commit", "--rm", container, name)


def _add_python(root):
    """This Python without its packages. It must be a build of its own, as pyenv makes them."""
    prefix = Path(sys.base_prefix)
    assert prefix != Path("/usr"), "The system's own Python cannot stand in for the base image's."
    local = root / "usr/local"
    left_out = shutil.ignore_patterns("site-packages", "test", "*.a", "__pycache__")
    shutil.copytree(
        prefix / "lib", local / "lib", symlinks=True, ignore=left_out, dirs_exist_ok=True
    )
    shutil.copy(prefix / "bin/python3", local / "bin/python")
    run("chroot", root, "ldconfig")


def _add_package_settings(root):
    """The root reaches packages as this machine does."""
    (root / "etc/apt/apt.conf.d/99builder").write_text(
        run(
            "apt-config",
            "dump",
            "Acquire::Check-Valid-Until",
            "Acquire::Check-Date",
            "Acquire::http",
        )
    )
    settings = ["[global]"]
    if index := os.environ.get("PIP_INDEX_URL"):
        settings.append(f"index-url = {index}")
    if authorities := os.environ.get("PIP_CERT"):
        shutil.copy(authorities, root / "etc/pip.crt")
        settings.append("cert = /etc/pip.crt")
    (root / "etc/pip.conf").write_text("\n".join(settings))
