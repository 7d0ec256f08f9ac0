import datetime

from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
RULE_FIELD_NUMBER: _ClassVar[int]
rule: _descriptor.FieldDescriptor
UNIT_FIELD_NUMBER: _ClassVar[int]
unit: _descriptor.FieldDescriptor
LIVE_FIELD_NUMBER: _ClassVar[int]
live: _descriptor.FieldDescriptor
STREAMS_FIELD_NUMBER: _ClassVar[int]
streams: _descriptor.FieldDescriptor
SERVER_FILES_FIELD_NUMBER: _ClassVar[int]
server_files: _descriptor.FieldDescriptor

class Rule(_message.Message):
    __slots__ = ("required", "min", "max")
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    required: bool
    min: float
    max: float
    def __init__(self, required: _Optional[bool] = ..., min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...

class ServiceStream(_message.Message):
    __slots__ = ("name", "subjects", "max_message_bytes", "holds_records")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    HOLDS_RECORDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    max_message_bytes: int
    holds_records: bool
    def __init__(self, name: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., max_message_bytes: _Optional[int] = ..., holds_records: _Optional[bool] = ...) -> None: ...

class Source(_message.Message):
    __slots__ = ("file", "layer", "crs", "column", "keep", "sheet", "x", "y", "timezone", "missing", "scale", "columns", "decimal", "day_first", "encoding", "band", "filename", "mend_dates", "unit", "trusted")
    class Values(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...
    class KeepEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Source.Values
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Source.Values, _Mapping]] = ...) -> None: ...
    class ColumnsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    FILE_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    CRS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    SHEET_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_FIELD_NUMBER: _ClassVar[int]
    DAY_FIRST_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    BAND_FIELD_NUMBER: _ClassVar[int]
    FILENAME_FIELD_NUMBER: _ClassVar[int]
    MEND_DATES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    file: str
    layer: str
    crs: str
    column: str
    keep: _containers.MessageMap[str, Source.Values]
    sheet: str
    x: str
    y: str
    timezone: str
    missing: _containers.RepeatedScalarFieldContainer[str]
    scale: float
    columns: _containers.ScalarMap[str, str]
    decimal: str
    day_first: bool
    encoding: str
    band: int
    filename: str
    mend_dates: bool
    unit: str
    trusted: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, file: _Optional[str] = ..., layer: _Optional[str] = ..., crs: _Optional[str] = ..., column: _Optional[str] = ..., keep: _Optional[_Mapping[str, Source.Values]] = ..., sheet: _Optional[str] = ..., x: _Optional[str] = ..., y: _Optional[str] = ..., timezone: _Optional[str] = ..., missing: _Optional[_Iterable[str]] = ..., scale: _Optional[float] = ..., columns: _Optional[_Mapping[str, str]] = ..., decimal: _Optional[str] = ..., day_first: _Optional[bool] = ..., encoding: _Optional[str] = ..., band: _Optional[int] = ..., filename: _Optional[str] = ..., mend_dates: _Optional[bool] = ..., unit: _Optional[str] = ..., trusted: _Optional[_Iterable[str]] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("lat", "lon")
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    lat: float
    lon: float
    def __init__(self, lat: _Optional[float] = ..., lon: _Optional[float] = ...) -> None: ...

class Codes(_message.Message):
    __slots__ = ("codes",)
    CODES_FIELD_NUMBER: _ClassVar[int]
    codes: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, codes: _Optional[_Iterable[int]] = ...) -> None: ...

class Artifact(_message.Message):
    __slots__ = ("id", "filename", "size_bytes")
    ID_FIELD_NUMBER: _ClassVar[int]
    FILENAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    id: str
    filename: str
    size_bytes: int
    def __init__(self, id: _Optional[str] = ..., filename: _Optional[str] = ..., size_bytes: _Optional[int] = ...) -> None: ...

class Provenance(_message.Message):
    __slots__ = ("method", "request", "code_version", "operation", "inputs")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    CODE_VERSION_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    method: str
    request: _any_pb2.Any
    code_version: str
    operation: str
    inputs: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, method: _Optional[str] = ..., request: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., code_version: _Optional[str] = ..., operation: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("share", "activity")
    SHARE_FIELD_NUMBER: _ClassVar[int]
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    share: float
    activity: str
    def __init__(self, share: _Optional[float] = ..., activity: _Optional[str] = ...) -> None: ...

class OperationMetadata(_message.Message):
    __slots__ = ("method", "state", "progress", "study", "step", "revision", "parent", "cached", "attempts", "crashes", "create_time", "start_time", "end_time", "traceparent")
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STATE_UNSPECIFIED: _ClassVar[OperationMetadata.State]
        STATE_QUEUED: _ClassVar[OperationMetadata.State]
        STATE_RUNNING: _ClassVar[OperationMetadata.State]
        STATE_WAITING: _ClassVar[OperationMetadata.State]
        STATE_SUCCEEDED: _ClassVar[OperationMetadata.State]
        STATE_FAILED: _ClassVar[OperationMetadata.State]
        STATE_CANCELLED: _ClassVar[OperationMetadata.State]
    STATE_UNSPECIFIED: OperationMetadata.State
    STATE_QUEUED: OperationMetadata.State
    STATE_RUNNING: OperationMetadata.State
    STATE_WAITING: OperationMetadata.State
    STATE_SUCCEEDED: OperationMetadata.State
    STATE_FAILED: OperationMetadata.State
    STATE_CANCELLED: OperationMetadata.State
    METHOD_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    STUDY_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CACHED_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    CRASHES_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    method: str
    state: OperationMetadata.State
    progress: Progress
    study: str
    step: str
    revision: int
    parent: str
    cached: bool
    attempts: int
    crashes: int
    create_time: _timestamp_pb2.Timestamp
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    traceparent: str
    def __init__(self, method: _Optional[str] = ..., state: _Optional[_Union[OperationMetadata.State, str]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., study: _Optional[str] = ..., step: _Optional[str] = ..., revision: _Optional[int] = ..., parent: _Optional[str] = ..., cached: _Optional[bool] = ..., attempts: _Optional[int] = ..., crashes: _Optional[int] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., traceparent: _Optional[str] = ...) -> None: ...
