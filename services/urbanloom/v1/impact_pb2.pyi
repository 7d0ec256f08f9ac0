from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import indicators_pb2 as _indicators_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Comparison(_message.Message):
    __slots__ = ("step", "name", "today", "after", "margin")
    STEP_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TODAY_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    step: str
    name: str
    today: _common_pb2.Source
    after: _common_pb2.Source
    margin: _common_pb2.Source
    def __init__(self, step: _Optional[str] = ..., name: _Optional[str] = ..., today: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., after: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., margin: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class Winners(_message.Message):
    __slots__ = ("name", "title", "step", "unit", "least_change", "gain", "lose", "unknown", "column")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    LEAST_CHANGE_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    LOSE_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    step: str
    unit: str
    least_change: float
    gain: float
    lose: float
    unknown: float
    column: str
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., step: _Optional[str] = ..., unit: _Optional[str] = ..., least_change: _Optional[float] = ..., gain: _Optional[float] = ..., lose: _Optional[float] = ..., unknown: _Optional[float] = ..., column: _Optional[str] = ...) -> None: ...

class ImpactServiceCompareRequest(_message.Message):
    __slots__ = ("scenario", "description", "changes", "indicators", "levels", "traffic", "people", "districts", "osm", "least_changes")
    class LeastChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    DISTRICTS_FIELD_NUMBER: _ClassVar[int]
    OSM_FIELD_NUMBER: _ClassVar[int]
    LEAST_CHANGES_FIELD_NUMBER: _ClassVar[int]
    scenario: str
    description: str
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    indicators: _containers.RepeatedCompositeFieldContainer[Comparison]
    levels: _containers.RepeatedCompositeFieldContainer[Comparison]
    traffic: _containers.RepeatedCompositeFieldContainer[Comparison]
    people: _common_pb2.Source
    districts: _common_pb2.Source
    osm: _common_pb2.Source
    least_changes: _containers.ScalarMap[str, float]
    def __init__(self, scenario: _Optional[str] = ..., description: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ..., indicators: _Optional[_Iterable[_Union[Comparison, _Mapping]]] = ..., levels: _Optional[_Iterable[_Union[Comparison, _Mapping]]] = ..., traffic: _Optional[_Iterable[_Union[Comparison, _Mapping]]] = ..., people: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., districts: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., osm: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., least_changes: _Optional[_Mapping[str, float]] = ...) -> None: ...

class ImpactServiceCompareResponse(_message.Message):
    __slots__ = ("table", "streets", "districts", "ages", "maps", "scenario", "description", "changes", "price_eur", "indicators", "winners", "people", "better_count", "worse_count", "unknown_count", "warnings", "data_check")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    STREETS_FIELD_NUMBER: _ClassVar[int]
    DISTRICTS_FIELD_NUMBER: _ClassVar[int]
    AGES_FIELD_NUMBER: _ClassVar[int]
    MAPS_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PRICE_EUR_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    WINNERS_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    BETTER_COUNT_FIELD_NUMBER: _ClassVar[int]
    WORSE_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_COUNT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    table: _common_pb2.Artifact
    streets: _common_pb2.Artifact
    districts: _common_pb2.Artifact
    ages: _common_pb2.Artifact
    maps: _common_pb2.Artifact
    scenario: str
    description: str
    changes: _containers.RepeatedScalarFieldContainer[str]
    price_eur: float
    indicators: _containers.RepeatedCompositeFieldContainer[_indicators_pb2.Indicator]
    winners: _containers.RepeatedCompositeFieldContainer[Winners]
    people: float
    better_count: int
    worse_count: int
    unknown_count: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    data_check: _common_pb2.Artifact
    def __init__(self, table: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., streets: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., districts: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., ages: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., maps: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., scenario: _Optional[str] = ..., description: _Optional[str] = ..., changes: _Optional[_Iterable[str]] = ..., price_eur: _Optional[float] = ..., indicators: _Optional[_Iterable[_Union[_indicators_pb2.Indicator, _Mapping]]] = ..., winners: _Optional[_Iterable[_Union[Winners, _Mapping]]] = ..., people: _Optional[float] = ..., better_count: _Optional[int] = ..., worse_count: _Optional[int] = ..., unknown_count: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class ImpactServiceFindDistrictsRequest(_message.Message):
    __slots__ = ("osm",)
    OSM_FIELD_NUMBER: _ClassVar[int]
    osm: _common_pb2.Source
    def __init__(self, osm: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class ImpactServiceFindDistrictsResponse(_message.Message):
    __slots__ = ("districts", "names")
    DISTRICTS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    districts: _common_pb2.Artifact
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, districts: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...
