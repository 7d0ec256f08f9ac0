import datetime

from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.rpc import status_pb2 as _status_pb2
from urbanloom.v1 import catalog_pb2 as _catalog_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import events_pb2 as _events_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class OperationRecord(_message.Message):
    __slots__ = ("version", "name", "metadata", "request", "response", "error", "ticket", "children")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    version: int
    name: str
    metadata: _common_pb2.OperationMetadata
    request: _any_pb2.Any
    response: _any_pb2.Any
    error: _status_pb2.Status
    ticket: int
    children: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, version: _Optional[int] = ..., name: _Optional[str] = ..., metadata: _Optional[_Union[_common_pb2.OperationMetadata, _Mapping]] = ..., request: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., response: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., error: _Optional[_Union[_status_pb2.Status, _Mapping]] = ..., ticket: _Optional[int] = ..., children: _Optional[_Iterable[str]] = ...) -> None: ...

class StudyRecord(_message.Message):
    __slots__ = ("version", "study", "nonce", "memos", "events", "superseded", "traceparent", "archive")
    class Memo(_message.Message):
        __slots__ = ("job", "answered", "ask_again")
        JOB_FIELD_NUMBER: _ClassVar[int]
        ANSWERED_FIELD_NUMBER: _ClassVar[int]
        ASK_AGAIN_FIELD_NUMBER: _ClassVar[int]
        job: OperationRecord
        answered: str
        ask_again: bool
        def __init__(self, job: _Optional[_Union[OperationRecord, _Mapping]] = ..., answered: _Optional[str] = ..., ask_again: _Optional[bool] = ...) -> None: ...
    class MemosEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: StudyRecord.Memo
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[StudyRecord.Memo, _Mapping]] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    STUDY_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    MEMOS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    ARCHIVE_FIELD_NUMBER: _ClassVar[int]
    version: int
    study: _catalog_pb2.Study
    nonce: str
    memos: _containers.MessageMap[str, StudyRecord.Memo]
    events: _containers.RepeatedCompositeFieldContainer[_events_pb2.Event]
    superseded: _containers.RepeatedScalarFieldContainer[str]
    traceparent: str
    archive: str
    def __init__(self, version: _Optional[int] = ..., study: _Optional[_Union[_catalog_pb2.Study, _Mapping]] = ..., nonce: _Optional[str] = ..., memos: _Optional[_Mapping[str, StudyRecord.Memo]] = ..., events: _Optional[_Iterable[_Union[_events_pb2.Event, _Mapping]]] = ..., superseded: _Optional[_Iterable[str]] = ..., traceparent: _Optional[str] = ..., archive: _Optional[str] = ...) -> None: ...

class Archive(_message.Message):
    __slots__ = ("previous", "entries")
    class Entry(_message.Message):
        __slots__ = ("sequence", "time", "body")
        SEQUENCE_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        BODY_FIELD_NUMBER: _ClassVar[int]
        sequence: int
        time: _timestamp_pb2.Timestamp
        body: bytes
        def __init__(self, sequence: _Optional[int] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., body: _Optional[bytes] = ...) -> None: ...
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    previous: str
    entries: _containers.RepeatedCompositeFieldContainer[Archive.Entry]
    def __init__(self, previous: _Optional[str] = ..., entries: _Optional[_Iterable[_Union[Archive.Entry, _Mapping]]] = ...) -> None: ...

class ArtifactRecord(_message.Message):
    __slots__ = ("artifact", "provenance")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    PROVENANCE_FIELD_NUMBER: _ClassVar[int]
    artifact: _common_pb2.Artifact
    provenance: _common_pb2.Provenance
    def __init__(self, artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., provenance: _Optional[_Union[_common_pb2.Provenance, _Mapping]] = ...) -> None: ...

class WorkerCall(_message.Message):
    __slots__ = ("progress", "fetch", "keep", "save", "restore", "fan_out", "response", "error", "piece", "preparing", "models_held")
    class Batch(_message.Message):
        __slots__ = ("messages",)
        MESSAGES_FIELD_NUMBER: _ClassVar[int]
        messages: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
        def __init__(self, messages: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    FAN_OUT_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    PIECE_FIELD_NUMBER: _ClassVar[int]
    PREPARING_FIELD_NUMBER: _ClassVar[int]
    MODELS_HELD_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.Progress
    fetch: str
    keep: str
    save: bytes
    restore: bool
    fan_out: WorkerCall.Batch
    response: _any_pb2.Any
    error: _status_pb2.Status
    piece: _any_pb2.Any
    preparing: bool
    models_held: int
    def __init__(self, progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., fetch: _Optional[str] = ..., keep: _Optional[str] = ..., save: _Optional[bytes] = ..., restore: _Optional[bool] = ..., fan_out: _Optional[_Union[WorkerCall.Batch, _Mapping]] = ..., response: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., error: _Optional[_Union[_status_pb2.Status, _Mapping]] = ..., piece: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., preparing: _Optional[bool] = ..., models_held: _Optional[int] = ...) -> None: ...

class WorkerReply(_message.Message):
    __slots__ = ("task", "path", "artifact", "checkpoint", "responses")
    class Task(_message.Message):
        __slots__ = ("request", "folder", "operation", "traceparent")
        REQUEST_FIELD_NUMBER: _ClassVar[int]
        FOLDER_FIELD_NUMBER: _ClassVar[int]
        OPERATION_FIELD_NUMBER: _ClassVar[int]
        TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
        request: _any_pb2.Any
        folder: str
        operation: str
        traceparent: str
        def __init__(self, request: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., folder: _Optional[str] = ..., operation: _Optional[str] = ..., traceparent: _Optional[str] = ...) -> None: ...
    TASK_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    task: WorkerReply.Task
    path: str
    artifact: _common_pb2.Artifact
    checkpoint: bytes
    responses: WorkerCall.Batch
    def __init__(self, task: _Optional[_Union[WorkerReply.Task, _Mapping]] = ..., path: _Optional[str] = ..., artifact: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., checkpoint: _Optional[bytes] = ..., responses: _Optional[_Union[WorkerCall.Batch, _Mapping]] = ...) -> None: ...
