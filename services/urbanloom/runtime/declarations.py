"""What a service's proto may ask of the runtime: streams of its own, and files on the server.

    service AirService {
      option (streams) = {name: "SENSORS", subjects: "urbanloom.sensors.>", holds_records: true};
      option (server_files) = "URBANLOOM_SOME_PROGRAM";
    }

These come from the descriptors, so a process knows them without the service's code or libraries.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

from urbanloom.errors import InternalError
from urbanloom.schema.services import proto_files
from urbanloom.v1 import common_pb2


@cache
def declared_streams() -> list[common_pb2.ServiceStream]:
    """The streams of every service and plugin."""
    return _of_every_service(common_pb2.streams)


@cache
def declared_server_files() -> frozenset[str]:
    """The variables that name a file on the server, of every service and plugin."""
    return frozenset(_of_every_service(common_pb2.server_files))


def server_file(variable: str) -> Path | None:
    """The file that the operator has named in a variable, or None if it is not set.

    Give the variable's name as one literal text. That is how the runtime finds the methods whose
    results depend on the file.
    """
    if variable not in declared_server_files():
        raise InternalError(
            f'No service declares {variable}. Add option (server_files) = "{variable}" to yours.'
        )
    path = os.environ.get(variable)
    return Path(path).expanduser().resolve() if path else None


def _of_every_service(option: Any) -> list[Any]:
    values: list[Any] = []
    for file in proto_files():
        for service in file.service:
            values.extend(service.options.Extensions[option])
    return values
