import datetime

from google.longrunning import operations_pb2 as _operations_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Architecture(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ARCHITECTURE_UNSPECIFIED: _ClassVar[Architecture]
    ARCHITECTURE_SLIM: _ClassVar[Architecture]
    ARCHITECTURE_THESIS: _ClassVar[Architecture]
    ARCHITECTURE_LINEAR: _ClassVar[Architecture]
ARCHITECTURE_UNSPECIFIED: Architecture
ARCHITECTURE_SLIM: Architecture
ARCHITECTURE_THESIS: Architecture
ARCHITECTURE_LINEAR: Architecture

class GroundEdit(_message.Message):
    __slots__ = ("area", "cover", "layers", "scenario")
    class LayersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    AREA_FIELD_NUMBER: _ClassVar[int]
    COVER_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    area: _common_pb2.Source
    cover: str
    layers: _containers.ScalarMap[str, float]
    scenario: str
    def __init__(self, area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., cover: _Optional[str] = ..., layers: _Optional[_Mapping[str, float]] = ..., scenario: _Optional[str] = ...) -> None: ...

class Atmosphere(_message.Message):
    __slots__ = ("transmittance", "upwelling", "downwelling")
    TRANSMITTANCE_FIELD_NUMBER: _ClassVar[int]
    UPWELLING_FIELD_NUMBER: _ClassVar[int]
    DOWNWELLING_FIELD_NUMBER: _ClassVar[int]
    transmittance: float
    upwelling: float
    downwelling: float
    def __init__(self, transmittance: _Optional[float] = ..., upwelling: _Optional[float] = ..., downwelling: _Optional[float] = ...) -> None: ...

class StationFault(_message.Message):
    __slots__ = ("station", "kind", "readings", "first", "last")
    STATION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    station: str
    kind: str
    readings: int
    first: _timestamp_pb2.Timestamp
    last: _timestamp_pb2.Timestamp
    def __init__(self, station: _Optional[str] = ..., kind: _Optional[str] = ..., readings: _Optional[int] = ..., first: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ThermalServiceClassifyWeatherRequest(_message.Message):
    __slots__ = ("weather", "place", "types", "seed")
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    weather: _common_pb2.Source
    place: _common_pb2.Point
    types: int
    seed: int
    def __init__(self, weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., place: _Optional[_Union[_common_pb2.Point, _Mapping]] = ..., types: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class ThermalServiceClassifyWeatherResponse(_message.Message):
    __slots__ = ("days", "types", "day_count", "descriptions", "hot_type", "variables", "warnings")
    DAYS_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    DAY_COUNT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    HOT_TYPE_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    days: _common_pb2.Artifact
    types: _common_pb2.Artifact
    day_count: int
    descriptions: _containers.RepeatedScalarFieldContainer[str]
    hot_type: int
    variables: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, days: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., types: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., day_count: _Optional[int] = ..., descriptions: _Optional[_Iterable[str]] = ..., hot_type: _Optional[int] = ..., variables: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ThermalServiceTrainRequest(_message.Message):
    __slots__ = ("temperature", "stations", "weather", "land_cover", "classes", "elevation", "layers", "architecture", "weather_types", "weather_type", "cell_m", "steps", "seed")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Codes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Codes, _Mapping]] = ...) -> None: ...
    class LayersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Source
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    ARCHITECTURE_FIELD_NUMBER: _ClassVar[int]
    WEATHER_TYPES_FIELD_NUMBER: _ClassVar[int]
    WEATHER_TYPE_FIELD_NUMBER: _ClassVar[int]
    CELL_M_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    temperature: _common_pb2.Source
    stations: _common_pb2.Source
    weather: _common_pb2.Source
    land_cover: _common_pb2.Source
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    elevation: _common_pb2.Source
    layers: _containers.MessageMap[str, _common_pb2.Source]
    architecture: Architecture
    weather_types: _common_pb2.Source
    weather_type: int
    cell_m: float
    steps: int
    seed: int
    def __init__(self, temperature: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., stations: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ..., elevation: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., layers: _Optional[_Mapping[str, _common_pb2.Source]] = ..., architecture: _Optional[_Union[Architecture, str]] = ..., weather_types: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather_type: _Optional[int] = ..., cell_m: _Optional[float] = ..., steps: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class ThermalServiceTrainResponse(_message.Message):
    __slots__ = ("model", "folds", "stations", "held_out", "architecture", "rmse_k", "mean_fold_rmse_k", "mae_k", "bias_k", "mape_pct", "pearson", "baseline_rmse_k", "baseline_mae_k", "coverage", "values", "contenders", "hours", "layers", "weather_variables", "warnings", "station_faults", "data_check")
    class ContendersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    HELD_OUT_FIELD_NUMBER: _ClassVar[int]
    ARCHITECTURE_FIELD_NUMBER: _ClassVar[int]
    RMSE_K_FIELD_NUMBER: _ClassVar[int]
    MEAN_FOLD_RMSE_K_FIELD_NUMBER: _ClassVar[int]
    MAE_K_FIELD_NUMBER: _ClassVar[int]
    BIAS_K_FIELD_NUMBER: _ClassVar[int]
    MAPE_PCT_FIELD_NUMBER: _ClassVar[int]
    PEARSON_FIELD_NUMBER: _ClassVar[int]
    BASELINE_RMSE_K_FIELD_NUMBER: _ClassVar[int]
    BASELINE_MAE_K_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CONTENDERS_FIELD_NUMBER: _ClassVar[int]
    HOURS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    WEATHER_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    STATION_FAULTS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Artifact
    folds: _common_pb2.Artifact
    stations: _common_pb2.Artifact
    held_out: _common_pb2.Artifact
    architecture: Architecture
    rmse_k: float
    mean_fold_rmse_k: float
    mae_k: float
    bias_k: float
    mape_pct: float
    pearson: float
    baseline_rmse_k: float
    baseline_mae_k: float
    coverage: float
    values: int
    contenders: _containers.ScalarMap[str, float]
    hours: int
    layers: _containers.RepeatedScalarFieldContainer[str]
    weather_variables: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    station_faults: _containers.RepeatedCompositeFieldContainer[StationFault]
    data_check: _common_pb2.Artifact
    def __init__(self, model: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., folds: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., stations: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., held_out: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., architecture: _Optional[_Union[Architecture, str]] = ..., rmse_k: _Optional[float] = ..., mean_fold_rmse_k: _Optional[float] = ..., mae_k: _Optional[float] = ..., bias_k: _Optional[float] = ..., mape_pct: _Optional[float] = ..., pearson: _Optional[float] = ..., baseline_rmse_k: _Optional[float] = ..., baseline_mae_k: _Optional[float] = ..., coverage: _Optional[float] = ..., values: _Optional[int] = ..., contenders: _Optional[_Mapping[str, float]] = ..., hours: _Optional[int] = ..., layers: _Optional[_Iterable[str]] = ..., weather_variables: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., station_faults: _Optional[_Iterable[_Union[StationFault, _Mapping]]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class ThermalServicePredictRequest(_message.Message):
    __slots__ = ("model", "weather", "points", "times")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    weather: _common_pb2.Source
    points: _containers.RepeatedCompositeFieldContainer[_common_pb2.Point]
    times: _containers.RepeatedCompositeFieldContainer[_timestamp_pb2.Timestamp]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., points: _Optional[_Iterable[_Union[_common_pb2.Point, _Mapping]]] = ..., times: _Optional[_Iterable[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]]] = ...) -> None: ...

class ThermalServicePredictResponse(_message.Message):
    __slots__ = ("temperature_c", "low_c", "high_c", "outside", "model_id")
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    LOW_C_FIELD_NUMBER: _ClassVar[int]
    HIGH_C_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    temperature_c: _containers.RepeatedScalarFieldContainer[float]
    low_c: _containers.RepeatedScalarFieldContainer[float]
    high_c: _containers.RepeatedScalarFieldContainer[float]
    outside: _containers.RepeatedScalarFieldContainer[bool]
    model_id: str
    def __init__(self, temperature_c: _Optional[_Iterable[float]] = ..., low_c: _Optional[_Iterable[float]] = ..., high_c: _Optional[_Iterable[float]] = ..., outside: _Optional[_Iterable[bool]] = ..., model_id: _Optional[str] = ...) -> None: ...

class ThermalServicePredictGridRequest(_message.Message):
    __slots__ = ("model", "weather", "start", "end")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    weather: _common_pb2.Source
    start: _timestamp_pb2.Timestamp
    end: _timestamp_pb2.Timestamp
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., start: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ThermalServicePredictGridResponse(_message.Message):
    __slots__ = ("time", "first_row", "temperature_c", "half_interval_k", "outside", "rows", "columns", "transform", "crs", "model_id")
    TIME_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    HALF_INTERVAL_K_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    CRS_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    time: _timestamp_pb2.Timestamp
    first_row: int
    temperature_c: bytes
    half_interval_k: float
    outside: bool
    rows: int
    columns: int
    transform: _containers.RepeatedScalarFieldContainer[float]
    crs: str
    model_id: str
    def __init__(self, time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., first_row: _Optional[int] = ..., temperature_c: _Optional[bytes] = ..., half_interval_k: _Optional[float] = ..., outside: _Optional[bool] = ..., rows: _Optional[int] = ..., columns: _Optional[int] = ..., transform: _Optional[_Iterable[float]] = ..., crs: _Optional[str] = ..., model_id: _Optional[str] = ...) -> None: ...

class ThermalServiceMapRequest(_message.Message):
    __slots__ = ("model", "weather", "start", "end", "land_cover", "classes", "elevation", "layers", "area", "edits", "changes")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Codes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Codes, _Mapping]] = ...) -> None: ...
    class LayersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Source
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    weather: _common_pb2.Source
    start: _timestamp_pb2.Timestamp
    end: _timestamp_pb2.Timestamp
    land_cover: _common_pb2.Source
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    elevation: _common_pb2.Source
    layers: _containers.MessageMap[str, _common_pb2.Source]
    area: _common_pb2.Source
    edits: _containers.RepeatedCompositeFieldContainer[GroundEdit]
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., start: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ..., elevation: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., layers: _Optional[_Mapping[str, _common_pb2.Source]] = ..., area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., edits: _Optional[_Iterable[_Union[GroundEdit, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ...) -> None: ...

class ThermalServiceMapResponse(_message.Message):
    __slots__ = ("temperature", "mean", "outside", "stress", "hours", "mean_c", "half_interval_k", "outside_share", "outside_hours", "nights", "greatest", "indicators", "change_margin", "warnings")
    class GreatestEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    STRESS_FIELD_NUMBER: _ClassVar[int]
    HOURS_FIELD_NUMBER: _ClassVar[int]
    MEAN_C_FIELD_NUMBER: _ClassVar[int]
    HALF_INTERVAL_K_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_SHARE_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_HOURS_FIELD_NUMBER: _ClassVar[int]
    NIGHTS_FIELD_NUMBER: _ClassVar[int]
    GREATEST_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    CHANGE_MARGIN_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    temperature: _common_pb2.Artifact
    mean: _common_pb2.Artifact
    outside: _common_pb2.Artifact
    stress: _common_pb2.Artifact
    hours: int
    mean_c: float
    half_interval_k: float
    outside_share: float
    outside_hours: int
    nights: int
    greatest: _containers.ScalarMap[str, float]
    indicators: _common_pb2.Artifact
    change_margin: _common_pb2.Artifact
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, temperature: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., mean: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., outside: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., stress: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., hours: _Optional[int] = ..., mean_c: _Optional[float] = ..., half_interval_k: _Optional[float] = ..., outside_share: _Optional[float] = ..., outside_hours: _Optional[int] = ..., nights: _Optional[int] = ..., greatest: _Optional[_Mapping[str, float]] = ..., indicators: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., change_margin: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ThermalServiceFindHotspotsRequest(_message.Message):
    __slots__ = ("temperature", "hours_utc", "radius_m", "threshold_k", "least_cells", "population")
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    HOURS_UTC_FIELD_NUMBER: _ClassVar[int]
    RADIUS_M_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_K_FIELD_NUMBER: _ClassVar[int]
    LEAST_CELLS_FIELD_NUMBER: _ClassVar[int]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    temperature: _common_pb2.Source
    hours_utc: _containers.RepeatedScalarFieldContainer[int]
    radius_m: float
    threshold_k: float
    least_cells: int
    population: _common_pb2.Source
    def __init__(self, temperature: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., hours_utc: _Optional[_Iterable[int]] = ..., radius_m: _Optional[float] = ..., threshold_k: _Optional[float] = ..., least_cells: _Optional[int] = ..., population: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class ThermalServiceFindHotspotsResponse(_message.Message):
    __slots__ = ("hotspots", "anomaly", "index", "count", "area_ha", "people", "hottest_count", "hours")
    HOTSPOTS_FIELD_NUMBER: _ClassVar[int]
    ANOMALY_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    AREA_HA_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    HOTTEST_COUNT_FIELD_NUMBER: _ClassVar[int]
    HOURS_FIELD_NUMBER: _ClassVar[int]
    hotspots: _common_pb2.Artifact
    anomaly: _common_pb2.Artifact
    index: _common_pb2.Artifact
    count: int
    area_ha: float
    people: float
    hottest_count: int
    hours: int
    def __init__(self, hotspots: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., anomaly: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., index: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., count: _Optional[int] = ..., area_ha: _Optional[float] = ..., people: _Optional[float] = ..., hottest_count: _Optional[int] = ..., hours: _Optional[int] = ...) -> None: ...

class ThermalServiceCompareScenariosRequest(_message.Message):
    __slots__ = ("model", "weather", "start", "end", "edits")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    weather: _common_pb2.Source
    start: _timestamp_pb2.Timestamp
    end: _timestamp_pb2.Timestamp
    edits: _containers.RepeatedCompositeFieldContainer[GroundEdit]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., weather: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., start: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., edits: _Optional[_Iterable[_Union[GroundEdit, _Mapping]]] = ...) -> None: ...

class ThermalServiceCompareScenariosResponse(_message.Message):
    __slots__ = ("change", "summary", "inside_change_k", "warnings")
    class InsideChangeKEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    INSIDE_CHANGE_K_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    change: _common_pb2.Artifact
    summary: _common_pb2.Artifact
    inside_change_k: _containers.ScalarMap[str, float]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, change: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., summary: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., inside_change_k: _Optional[_Mapping[str, float]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ThermalServiceRetrieveSurfaceRequest(_message.Message):
    __slots__ = ("scene", "atmosphere")
    SCENE_FIELD_NUMBER: _ClassVar[int]
    ATMOSPHERE_FIELD_NUMBER: _ClassVar[int]
    scene: _common_pb2.Source
    atmosphere: Atmosphere
    def __init__(self, scene: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., atmosphere: _Optional[_Union[Atmosphere, _Mapping]] = ...) -> None: ...

class ThermalServiceRetrieveSurfaceResponse(_message.Message):
    __slots__ = ("temperature", "brightness_temperature", "water_vapour", "sensor", "date", "mean_c", "cloud_share", "warnings", "masked_shares")
    class MaskedSharesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    BRIGHTNESS_TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    WATER_VAPOUR_FIELD_NUMBER: _ClassVar[int]
    SENSOR_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    MEAN_C_FIELD_NUMBER: _ClassVar[int]
    CLOUD_SHARE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    MASKED_SHARES_FIELD_NUMBER: _ClassVar[int]
    temperature: _common_pb2.Artifact
    brightness_temperature: _common_pb2.Artifact
    water_vapour: _common_pb2.Artifact
    sensor: str
    date: str
    mean_c: float
    cloud_share: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    masked_shares: _containers.ScalarMap[str, float]
    def __init__(self, temperature: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., brightness_temperature: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., water_vapour: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., sensor: _Optional[str] = ..., date: _Optional[str] = ..., mean_c: _Optional[float] = ..., cloud_share: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ..., masked_shares: _Optional[_Mapping[str, float]] = ...) -> None: ...

class ThermalServiceExplainSurfaceRequest(_message.Message):
    __slots__ = ("temperature", "land_cover", "classes", "heights", "water_vapour", "plots", "plot_size_m", "land_use", "surroundings_m", "centre", "seed")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Codes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Codes, _Mapping]] = ...) -> None: ...
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    HEIGHTS_FIELD_NUMBER: _ClassVar[int]
    WATER_VAPOUR_FIELD_NUMBER: _ClassVar[int]
    PLOTS_FIELD_NUMBER: _ClassVar[int]
    PLOT_SIZE_M_FIELD_NUMBER: _ClassVar[int]
    LAND_USE_FIELD_NUMBER: _ClassVar[int]
    SURROUNDINGS_M_FIELD_NUMBER: _ClassVar[int]
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    temperature: _common_pb2.Source
    land_cover: _common_pb2.Source
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    heights: _common_pb2.Source
    water_vapour: _common_pb2.Source
    plots: _common_pb2.Source
    plot_size_m: float
    land_use: _common_pb2.Source
    surroundings_m: float
    centre: _common_pb2.Point
    seed: int
    def __init__(self, temperature: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ..., heights: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., water_vapour: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., plots: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., plot_size_m: _Optional[float] = ..., land_use: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., surroundings_m: _Optional[float] = ..., centre: _Optional[_Union[_common_pb2.Point, _Mapping]] = ..., seed: _Optional[int] = ...) -> None: ...

class ThermalServiceExplainSurfaceResponse(_message.Message):
    __slots__ = ("plots", "correlations", "anova", "regressions", "plot_count", "r2", "rmse_k", "spread_k", "grade_accuracy", "grade_within_one", "commonest_grade_accuracy", "left_out", "warnings")
    class LeftOutEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PLOTS_FIELD_NUMBER: _ClassVar[int]
    CORRELATIONS_FIELD_NUMBER: _ClassVar[int]
    ANOVA_FIELD_NUMBER: _ClassVar[int]
    REGRESSIONS_FIELD_NUMBER: _ClassVar[int]
    PLOT_COUNT_FIELD_NUMBER: _ClassVar[int]
    R2_FIELD_NUMBER: _ClassVar[int]
    RMSE_K_FIELD_NUMBER: _ClassVar[int]
    SPREAD_K_FIELD_NUMBER: _ClassVar[int]
    GRADE_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    GRADE_WITHIN_ONE_FIELD_NUMBER: _ClassVar[int]
    COMMONEST_GRADE_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    plots: _common_pb2.Artifact
    correlations: _common_pb2.Artifact
    anova: _common_pb2.Artifact
    regressions: _common_pb2.Artifact
    plot_count: int
    r2: float
    rmse_k: float
    spread_k: float
    grade_accuracy: float
    grade_within_one: float
    commonest_grade_accuracy: float
    left_out: _containers.ScalarMap[str, str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, plots: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., correlations: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., anova: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., regressions: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., plot_count: _Optional[int] = ..., r2: _Optional[float] = ..., rmse_k: _Optional[float] = ..., spread_k: _Optional[float] = ..., grade_accuracy: _Optional[float] = ..., grade_within_one: _Optional[float] = ..., commonest_grade_accuracy: _Optional[float] = ..., left_out: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
