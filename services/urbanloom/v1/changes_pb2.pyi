from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
CHANGE_KIND_FIELD_NUMBER: _ClassVar[int]
change_kind: _descriptor.FieldDescriptor
TAKES_FIELD_NUMBER: _ClassVar[int]
takes: _descriptor.FieldDescriptor
STANDS_IN_FIELD_NUMBER: _ClassVar[int]
stands_in: _descriptor.FieldDescriptor
COMPARED_FIELD_NUMBER: _ClassVar[int]
compared: _descriptor.FieldDescriptor
DESCRIBES_FIELD_NUMBER: _ClassVar[int]
describes: _descriptor.FieldDescriptor
MAY_LACK_FIELD_NUMBER: _ClassVar[int]
may_lack: _descriptor.FieldDescriptor
SHOULD_COVER_FIELD_NUMBER: _ClassVar[int]
should_cover: _descriptor.FieldDescriptor
FOLLOWS_FIELD_NUMBER: _ClassVar[int]
follows: _descriptor.FieldDescriptor
SCORED_BY_FIELD_NUMBER: _ClassVar[int]
scored_by: _descriptor.FieldDescriptor
COMPARES_FIELD_NUMBER: _ClassVar[int]
compares: _descriptor.FieldDescriptor
RUN_BY_CHECK_FIELD_NUMBER: _ClassVar[int]
run_by_check: _descriptor.FieldDescriptor

class Change(_message.Message):
    __slots__ = ("kind", "place", "streets", "start_hour", "duration_h", "price_eur", "settings")
    KIND_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    STREETS_FIELD_NUMBER: _ClassVar[int]
    START_HOUR_FIELD_NUMBER: _ClassVar[int]
    DURATION_H_FIELD_NUMBER: _ClassVar[int]
    PRICE_EUR_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    place: _common_pb2.Source
    streets: _containers.RepeatedScalarFieldContainer[str]
    start_hour: float
    duration_h: float
    price_eur: float
    settings: _struct_pb2.Struct
    def __init__(self, kind: _Optional[str] = ..., place: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., streets: _Optional[_Iterable[str]] = ..., start_hour: _Optional[float] = ..., duration_h: _Optional[float] = ..., price_eur: _Optional[float] = ..., settings: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ChangeKind(_message.Message):
    __slots__ = ("name", "by_street", "timed", "keyed_by")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BY_STREET_FIELD_NUMBER: _ClassVar[int]
    TIMED_FIELD_NUMBER: _ClassVar[int]
    KEYED_BY_FIELD_NUMBER: _ClassVar[int]
    name: str
    by_street: bool
    timed: bool
    keyed_by: str
    def __init__(self, name: _Optional[str] = ..., by_street: _Optional[bool] = ..., timed: _Optional[bool] = ..., keyed_by: _Optional[str] = ...) -> None: ...

class StandIn(_message.Message):
    __slots__ = ("model", "input", "made_by")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    MADE_BY_FIELD_NUMBER: _ClassVar[int]
    model: str
    input: str
    made_by: str
    def __init__(self, model: _Optional[str] = ..., input: _Optional[str] = ..., made_by: _Optional[str] = ...) -> None: ...

class Compared(_message.Message):
    __slots__ = ("into", "name", "margin")
    INTO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    into: str
    name: str
    margin: str
    def __init__(self, into: _Optional[str] = ..., name: _Optional[str] = ..., margin: _Optional[str] = ...) -> None: ...

class CloseChange(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SpeedLimitChange(_message.Message):
    __slots__ = ("kmh",)
    KMH_FIELD_NUMBER: _ClassVar[int]
    kmh: float
    def __init__(self, kmh: _Optional[float] = ...) -> None: ...

class OneWayChange(_message.Message):
    __slots__ = ("towards",)
    class Towards(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TOWARDS_UNSPECIFIED: _ClassVar[OneWayChange.Towards]
        TOWARDS_NORTH: _ClassVar[OneWayChange.Towards]
        TOWARDS_NORTHEAST: _ClassVar[OneWayChange.Towards]
        TOWARDS_EAST: _ClassVar[OneWayChange.Towards]
        TOWARDS_SOUTHEAST: _ClassVar[OneWayChange.Towards]
        TOWARDS_SOUTH: _ClassVar[OneWayChange.Towards]
        TOWARDS_SOUTHWEST: _ClassVar[OneWayChange.Towards]
        TOWARDS_WEST: _ClassVar[OneWayChange.Towards]
        TOWARDS_NORTHWEST: _ClassVar[OneWayChange.Towards]
    TOWARDS_UNSPECIFIED: OneWayChange.Towards
    TOWARDS_NORTH: OneWayChange.Towards
    TOWARDS_NORTHEAST: OneWayChange.Towards
    TOWARDS_EAST: OneWayChange.Towards
    TOWARDS_SOUTHEAST: OneWayChange.Towards
    TOWARDS_SOUTH: OneWayChange.Towards
    TOWARDS_SOUTHWEST: OneWayChange.Towards
    TOWARDS_WEST: OneWayChange.Towards
    TOWARDS_NORTHWEST: OneWayChange.Towards
    TOWARDS_FIELD_NUMBER: _ClassVar[int]
    towards: OneWayChange.Towards
    def __init__(self, towards: _Optional[_Union[OneWayChange.Towards, str]] = ...) -> None: ...

class FilterChange(_message.Message):
    __slots__ = ()
    EXCEPT_FIELD_NUMBER: _ClassVar[int]
    def __init__(self, **kwargs) -> None: ...

class CoverChange(_message.Message):
    __slots__ = ("cover", "width_m")
    COVER_FIELD_NUMBER: _ClassVar[int]
    WIDTH_M_FIELD_NUMBER: _ClassVar[int]
    cover: str
    width_m: float
    def __init__(self, cover: _Optional[str] = ..., width_m: _Optional[float] = ...) -> None: ...

class BuildChange(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
