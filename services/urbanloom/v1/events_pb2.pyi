import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import indicators_pb2 as _indicators_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Event(_message.Message):
    __slots__ = ("specversion", "id", "source", "type", "subject", "time", "datacontenttype", "data", "traceparent")
    SPECVERSION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    DATACONTENTTYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    specversion: str
    id: str
    source: str
    type: str
    subject: str
    time: _timestamp_pb2.Timestamp
    datacontenttype: str
    data: EventData
    traceparent: str
    def __init__(self, specversion: _Optional[str] = ..., id: _Optional[str] = ..., source: _Optional[str] = ..., type: _Optional[str] = ..., subject: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., datacontenttype: _Optional[str] = ..., data: _Optional[_Union[EventData, _Mapping]] = ..., traceparent: _Optional[str] = ...) -> None: ...

class EventData(_message.Message):
    __slots__ = ("study", "revision", "step", "method", "operation", "outputs", "figures", "cached", "error", "name", "artifact", "indicators")
    class OutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Artifact
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
    class FiguresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    STUDY_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    CACHED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    study: str
    revision: int
    step: str
    method: str
    operation: str
    outputs: _containers.MessageMap[str, _common_pb2.Artifact]
    figures: _containers.ScalarMap[str, float]
    cached: bool
    error: str
    name: str
    artifact: _common_pb2.Artifact
    indicators: _containers.RepeatedCompositeFieldContainer[_indicators_pb2.Indicator]
    def __init__(self, study: _Optional[str] = ..., revision: _Optional[int] = ..., step: _Optional[str] = ..., method: _Optional[str] = ..., operation: _Optional[str] = ..., outputs: _Optional[_Mapping[str, _common_pb2.Artifact]] = ..., figures: _Optional[_Mapping[str, float]] = ..., cached: _Optional[bool] = ..., error: _Optional[str] = ..., name: _Optional[str] = ..., artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., indicators: _Optional[_Iterable[_Union[_indicators_pb2.Indicator, _Mapping]]] = ...) -> None: ...
