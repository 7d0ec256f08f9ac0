"""The libraries that each service needs, as the package's extras list them."""

from contextlib import suppress
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement

from urbanloom.errors import InputError
from urbanloom.schema.services import CATALOG, Service, services


def installed_services() -> list[Service]:
    return [service for service in services().values() if not _missing(service)]


def require_installed(service: Service) -> None:
    """Refuse a service whose libraries are not all installed."""
    missing = _missing(service)
    if missing:
        raise InputError(
            f"The {service.name} service needs {', '.join(missing)}. "
            f"Install Urbanloom with its extra [{service.name}], or [all]."
        )


def science_libraries(service: Service) -> set[str]:
    """The libraries that can change a result, unlike those that serve it or draw its report."""
    only_for_the_report = _libraries("report") - _libraries("geo")
    return _libraries(service.name) - _libraries(CATALOG) - only_for_the_report


@cache
def installed_version(library: str) -> str:
    """A library's version, or "" if it is not installed."""
    for name in (library, f"{library}-gpu"):  # A build for the GPU may take a library's place.
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return ""


def _missing(service: Service) -> list[str]:
    """A service that needs fewer libraries to serve than to train has an extra NAME-serving."""
    needed = _libraries(f"{service.name}-serving") or _libraries(service.name)
    return [name for name in sorted(needed) if not installed_version(name)]


@cache
def _libraries(extra: str) -> set[str]:
    in_extra = {"extra": extra}
    return {
        needed.name for needed in _optional() if needed.marker and needed.marker.evaluate(in_extra)
    }


@cache
def _optional() -> list[Requirement]:
    return [Requirement(line) for line in metadata.requires("urbanloom") or []]
