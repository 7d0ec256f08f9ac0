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
    if missing := _missing(service):
        raise InputError(
            f"The {service.name} service needs {', '.join(missing)}. "
            f"Install Urbanloom with its extra [{service.name}], or [all]."
        )


def science_libraries(service: Service) -> set[str]:
    """Those that can change a result, unlike the ones that serve it or draw its report."""
    only_for_the_report = _libraries("report") - _libraries("geo")
    return _libraries(service.name) - _libraries(CATALOG) - only_for_the_report


@cache
def installed_version(library: str) -> str:
    """Empty if the library is not installed."""
    for name in (library, f"{library}-gpu"):  # onnxruntime-gpu takes the place of onnxruntime.
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return ""


def _missing(service: Service) -> list[str]:
    """A service that can serve with fewer libraries than it trains with has an extra for that."""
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
