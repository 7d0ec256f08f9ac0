"""What the help and the reference say of the kinds of change."""

from google.protobuf.descriptor import FieldDescriptor

from urbanloom.schema.changes import Kind, kinds, taken_kinds
from urbanloom.v1.changes_pb2 import Change

HOW_TO_WRITE = (
    "A change is one table with its `kind`, its place, its time and its settings, such as "
    '`{ kind = "speed_limit", streets = ["High Street"], kmh = 30 }`. Its place is a `file`, which '
    "any key of an input may follow, or `streets` by name, or both."
)


def kinds_of(field: FieldDescriptor) -> list[str]:
    """The kinds that a field takes. There are none unless it holds changes."""
    if field.message_type != Change.DESCRIPTOR:
        return []
    return taken_kinds(field) or list(kinds())


def place_and_time(kind: Kind) -> str:
    """The keys that say where and when a change of this kind holds, as sentences."""
    place = "`file`, `streets` or both" if kind.declared.by_street else "`file`"
    if kind.declared.timed:
        return f"Its place is {place}, and its time `start_hour` and `duration_h`."
    return f"Its place is {place}, and it holds all day."
