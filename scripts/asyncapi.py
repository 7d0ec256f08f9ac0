"""Print the AsyncAPI document of the NATS subjects, from the protos."""

import json
from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from urbanloom.schema.messages import is_map
from urbanloom.schema.services import comment, services
from urbanloom.v1.air_pb2 import Reading
from urbanloom.v1.events_pb2 import Event

_WHAT = ["started", "succeeded", "failed", "cancelled", "moved", "stale", "passed", "cleared"]
_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_INT64: "string",  # As protobuf's JSON has it.
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_STRING: "string",
}


def schema_of(message: Descriptor) -> dict[str, Any]:
    if message.full_name == "google.protobuf.Timestamp":
        return {"type": "string", "format": "date-time"}
    fields = {
        field.name: _of_field(field) | {"description": comment(field.full_name)}
        for field in message.fields
    }
    return {"type": "object", "properties": fields}


def _of_field(field: FieldDescriptor) -> dict[str, Any]:
    if is_map(field):
        return {
            "type": "object",
            "additionalProperties": _of_field(field.message_type.fields_by_name["value"]),
        }
    if field.message_type:
        one = schema_of(field.message_type)
    elif field.enum_type:
        one = {"enum": [value.name for value in field.enum_type.values]}
    else:
        one = {"type": _TYPES[field.cpp_type]}
    return {"type": "array", "items": one} if field.is_repeated else one


def _channel(address: str, message: Descriptor, **parameters: dict[str, Any]) -> dict[str, Any]:
    body = {"summary": comment(message.full_name), "payload": schema_of(message)}
    return {"address": address, "parameters": parameters, "messages": {message.name: body}}


built_in = [
    name for name, service in services().items() if service.package.startswith("urbanloom.")
]
document = {
    "asyncapi": "3.0.0",
    "info": {"title": "Urbanloom", "version": version("urbanloom")},
    "defaultContentType": "application/json",
    "channels": {
        "events": _channel(
            "urbanloom.events.{service}.{what}.{study}",
            Event.DESCRIPTOR,
            service={"enum": sorted(built_in)},
            what={"enum": _WHAT},
            study={"description": "The study, a sensor's network, or _ for neither."},
        ),
        "readings": _channel(
            "urbanloom.readings.{network}.{sensor}",
            Reading.DESCRIPTOR,
            network={"description": "It overrides the body's."},
            sensor={"description": "It overrides the body's."},
        ),
    },
    "operations": {
        "publishEvents": {"action": "send", "channel": {"$ref": "#/channels/events"}},
        "takeReadings": {"action": "receive", "channel": {"$ref": "#/channels/readings"}},
    },
}
print(json.dumps(document, indent=2, ensure_ascii=False))
