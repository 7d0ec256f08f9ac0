"""What a service's results depend on besides their inputs: its source, its libraries and any MATSim jar."""

import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from urbanloom.errors import InputError
from urbanloom.runtime.settings import Settings
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.messages import digest
from urbanloom.schema.services import Service, services

_LOWER_LAYERS = [f"urbanloom.{layer}" for layer in ("runtime", "network", "validation", "geo", "schema", "v1")]


@cache
def code_version(service: Service) -> str:
    """Keys results and checkpoints."""
    jar = Path(Settings.from_environment().matsim_jar).expanduser()
    return digest(_build_version(service), file_id(jar) if service.name == "mobility" and jar.is_file() else "")


def kernel_version() -> str:
    """Keys compiled kernels. It is the same for every service and set of extras, since they share lower layers."""
    packages = (*(service.package for service in services().values()), *_LOWER_LAYERS)
    return digest(sys.version_info[:2], _version("numba"), *map(_source_version, packages))


def installed_services() -> list[Service]:
    return [service for service in services().values() if not _missing(service)]


def require_installed(service: Service) -> None:
    if missing := _missing(service):
        raise InputError(
            f"The {service.name} service needs {', '.join(missing)}. "
            f"Install Urbanloom with its extra [{service.name}], or [all]."
        )


def _build_version(service: Service) -> str:
    libraries = [(name, _version(name)) for name in _libraries(service.name)]
    return digest(sys.version_info[:2], libraries, *map(_source_version, (service.package, *_LOWER_LAYERS)))


@cache
def _source_version(package: str) -> str:
    folder = Path(import_module(package).__path__[0])
    return digest(*(path.read_bytes() for path in sorted(folder.rglob("*.py"))))


def _missing(service: Service) -> list[str]:
    """A service that can serve with fewer libraries than it trains with has an extra for that."""
    return [name for name in _libraries(f"{service.name}-serving") or _libraries(service.name) if not _version(name)]


@cache
def _libraries(extra: str) -> list[str]:
    in_extra = re.compile(rf"""([\w.-]+).*extra == ['"]{extra}['"]""")
    return sorted({match[1] for match in map(in_extra.match, metadata.requires("urbanloom") or []) if match})


@cache
def _version(library: str) -> str:
    for name in (library, f"{library}-gpu"):  # onnxruntime-gpu takes the place of onnxruntime.
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return ""
