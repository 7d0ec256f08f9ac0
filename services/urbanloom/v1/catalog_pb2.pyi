import datetime

from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.rpc import status_pb2 as _status_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import events_pb2 as _events_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Study(_message.Message):
    __slots__ = ("name", "revision", "steps", "inputs", "settled", "description", "origin")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Artifact
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    SETTLED_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    name: str
    revision: int
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    inputs: _containers.MessageMap[str, _common_pb2.Artifact]
    settled: bool
    description: str
    origin: str
    def __init__(self, name: _Optional[str] = ..., revision: _Optional[int] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., inputs: _Optional[_Mapping[str, _common_pb2.Artifact]] = ..., settled: _Optional[bool] = ..., description: _Optional[str] = ..., origin: _Optional[str] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("name", "run", "request", "state", "stale", "operation", "outputs", "error", "seconds", "cached", "progress", "scenario", "baseline")
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STATE_UNSPECIFIED: _ClassVar[Step.State]
        STATE_WAITING: _ClassVar[Step.State]
        STATE_RUNNING: _ClassVar[Step.State]
        STATE_SUCCEEDED: _ClassVar[Step.State]
        STATE_FAILED: _ClassVar[Step.State]
        STATE_CANCELLED: _ClassVar[Step.State]
        STATE_BLOCKED: _ClassVar[Step.State]
    STATE_UNSPECIFIED: Step.State
    STATE_WAITING: Step.State
    STATE_RUNNING: Step.State
    STATE_SUCCEEDED: Step.State
    STATE_FAILED: Step.State
    STATE_CANCELLED: Step.State
    STATE_BLOCKED: Step.State
    class OutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Artifact
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CACHED_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    name: str
    run: str
    request: _any_pb2.Any
    state: Step.State
    stale: bool
    operation: str
    outputs: _containers.MessageMap[str, _common_pb2.Artifact]
    error: _status_pb2.Status
    seconds: float
    cached: bool
    progress: _common_pb2.Progress
    scenario: str
    baseline: str
    def __init__(self, name: _Optional[str] = ..., run: _Optional[str] = ..., request: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., state: _Optional[_Union[Step.State, str]] = ..., stale: _Optional[bool] = ..., operation: _Optional[str] = ..., outputs: _Optional[_Mapping[str, _common_pb2.Artifact]] = ..., error: _Optional[_Union[_status_pb2.Status, _Mapping]] = ..., seconds: _Optional[float] = ..., cached: _Optional[bool] = ..., progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., scenario: _Optional[str] = ..., baseline: _Optional[str] = ...) -> None: ...

class Scenario(_message.Message):
    __slots__ = ("start_hour", "duration_h", "description", "changes")
    START_HOUR_FIELD_NUMBER: _ClassVar[int]
    DURATION_H_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    start_hour: float
    duration_h: float
    description: str
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    def __init__(self, start_hour: _Optional[float] = ..., duration_h: _Optional[float] = ..., description: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ...) -> None: ...

class CatalogServiceUploadRequest(_message.Message):
    __slots__ = ("filename", "name", "path", "data")
    FILENAME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    filename: str
    name: str
    path: str
    data: bytes
    def __init__(self, filename: _Optional[str] = ..., name: _Optional[str] = ..., path: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class CatalogServiceUploadResponse(_message.Message):
    __slots__ = ("artifact", "awaits_study")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    AWAITS_STUDY_FIELD_NUMBER: _ClassVar[int]
    artifact: _common_pb2.Artifact
    awaits_study: bool
    def __init__(self, artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., awaits_study: _Optional[bool] = ...) -> None: ...

class CatalogServiceDownloadRequest(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    def __init__(self, artifact: _Optional[str] = ...) -> None: ...

class CatalogServiceDownloadResponse(_message.Message):
    __slots__ = ("artifact", "path", "data")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    artifact: _common_pb2.Artifact
    path: str
    data: bytes
    def __init__(self, artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., path: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class CatalogServiceGetArtifactRequest(_message.Message):
    __slots__ = ("artifact",)
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    artifact: str
    def __init__(self, artifact: _Optional[str] = ...) -> None: ...

class CatalogServiceGetArtifactResponse(_message.Message):
    __slots__ = ("artifact", "provenance")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    PROVENANCE_FIELD_NUMBER: _ClassVar[int]
    artifact: _common_pb2.Artifact
    provenance: _common_pb2.Provenance
    def __init__(self, artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., provenance: _Optional[_Union[_common_pb2.Provenance, _Mapping]] = ...) -> None: ...

class CatalogServiceApplyStudyRequest(_message.Message):
    __slots__ = ("toml", "name", "steps", "inputs", "description", "origin", "expected_revision")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Artifact
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
    TOML_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    toml: str
    name: str
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    inputs: _containers.MessageMap[str, _common_pb2.Artifact]
    description: str
    origin: str
    expected_revision: int
    def __init__(self, toml: _Optional[str] = ..., name: _Optional[str] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., inputs: _Optional[_Mapping[str, _common_pb2.Artifact]] = ..., description: _Optional[str] = ..., origin: _Optional[str] = ..., expected_revision: _Optional[int] = ...) -> None: ...

class CatalogServiceApplyStudyResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class CatalogServiceGetStudyRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CatalogServiceGetStudyResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class CatalogServiceWaitStudyRequest(_message.Message):
    __slots__ = ("name", "timeout_s")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_S_FIELD_NUMBER: _ClassVar[int]
    name: str
    timeout_s: float
    def __init__(self, name: _Optional[str] = ..., timeout_s: _Optional[float] = ...) -> None: ...

class CatalogServiceWaitStudyResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class CatalogServiceListStudiesRequest(_message.Message):
    __slots__ = ("awaited",)
    AWAITED_FIELD_NUMBER: _ClassVar[int]
    awaited: bool
    def __init__(self, awaited: _Optional[bool] = ...) -> None: ...

class CatalogServiceListStudiesResponse(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class CatalogServiceListHistoryRequest(_message.Message):
    __slots__ = ("name", "page_token")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    name: str
    page_token: str
    def __init__(self, name: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class CatalogServiceListHistoryResponse(_message.Message):
    __slots__ = ("moves", "next_page_token")
    class Move(_message.Message):
        __slots__ = ("name", "artifact", "revision", "time")
        NAME_FIELD_NUMBER: _ClassVar[int]
        ARTIFACT_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        name: str
        artifact: _common_pb2.Artifact
        revision: int
        time: _timestamp_pb2.Timestamp
        def __init__(self, name: _Optional[str] = ..., artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., revision: _Optional[int] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...
    MOVES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedCompositeFieldContainer[CatalogServiceListHistoryResponse.Move]
    next_page_token: str
    def __init__(self, moves: _Optional[_Iterable[_Union[CatalogServiceListHistoryResponse.Move, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CatalogServiceDeleteStudyRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CatalogServiceDeleteStudyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CatalogServiceWatchEventsRequest(_message.Message):
    __slots__ = ("subject", "after_sequence")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    AFTER_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    subject: str
    after_sequence: int
    def __init__(self, subject: _Optional[str] = ..., after_sequence: _Optional[int] = ...) -> None: ...

class CatalogServiceWatchEventsResponse(_message.Message):
    __slots__ = ("event", "sequence")
    EVENT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    event: _events_pb2.Event
    sequence: int
    def __init__(self, event: _Optional[_Union[_events_pb2.Event, _Mapping]] = ..., sequence: _Optional[int] = ...) -> None: ...

class CatalogServiceCleanUpRequest(_message.Message):
    __slots__ = ("keep_days",)
    KEEP_DAYS_FIELD_NUMBER: _ClassVar[int]
    keep_days: float
    def __init__(self, keep_days: _Optional[float] = ...) -> None: ...

class CatalogServiceCleanUpResponse(_message.Message):
    __slots__ = ("trashed", "restored", "deleted", "forgotten")
    TRASHED_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    FORGOTTEN_FIELD_NUMBER: _ClassVar[int]
    trashed: int
    restored: int
    deleted: int
    forgotten: int
    def __init__(self, trashed: _Optional[int] = ..., restored: _Optional[int] = ..., deleted: _Optional[int] = ..., forgotten: _Optional[int] = ...) -> None: ...
