"""What a service's code may offer the runtime, beside a handler for each method.

A service's `service.py` takes part in a protocol by defining its function. A service with live
methods has a module `live`, whose class `Live` is a LiveService.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from urbanloom.errors import InternalError
from urbanloom.runtime.context import import_handlers
from urbanloom.schema.services import Service

if TYPE_CHECKING:  # A worker must not pay for importing NATS and the store.
    from urbanloom.runtime.platform import Platform


@runtime_checkable
class WarmsUp(Protocol):
    def warm_up(self) -> None:
        """Runs once as a job worker starts, such as to load kernels. A failure is logged."""


@runtime_checkable
class UsesDevice(Protocol):
    def check_device(self) -> None:
        """Runs as a replica starts with URBANLOOM_DEVICE=cuda. An error stops the replica."""


class LiveService(Protocol):
    """Is made once in each replica, from the Platform.

    For each live method it has a coroutine of that name in snake case, which takes the request
    and the gRPC call.
    """

    async def keep_up(self) -> None:
        """Runs for as long as the replica does, and is started again if it fails or ends."""


def warm_up(service: Service) -> None:
    """Import a service's handlers, and let it prepare for jobs."""
    handlers = import_handlers(service)
    if isinstance(handlers, WarmsUp):
        handlers.warm_up()


def check_device(service: Service) -> None:
    """Let a service refuse a device that it cannot use."""
    handlers = import_handlers(service)
    if isinstance(handlers, UsesDevice):
        handlers.check_device()


def make_live_service(service: Service, platform: "Platform") -> LiveService:
    """The object that answers a service's live methods."""
    module = f"{service.package}.live"
    live: LiveService = import_module(module).Live(platform)
    needed = [method.handler for method in service.methods if method.is_live]
    lacking = [name for name in [*needed, LiveService.keep_up.__name__] if not hasattr(live, name)]
    if lacking:
        raise InternalError(f"The class {module}.Live lacks {', '.join(lacking)}.")
    return live
