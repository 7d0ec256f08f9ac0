import datetime

from google.longrunning import operations_pb2 as _operations_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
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

class Regression(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REGRESSION_UNSPECIFIED: _ClassVar[Regression]
    REGRESSION_BEST: _ClassVar[Regression]
    REGRESSION_ESCAPE: _ClassVar[Regression]
    REGRESSION_THESIS: _ClassVar[Regression]
    REGRESSION_LINEAR: _ClassVar[Regression]

class PredictorSet(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PREDICTOR_SET_UNSPECIFIED: _ClassVar[PredictorSet]
    PREDICTOR_SET_BUFFERS: _ClassVar[PredictorSet]
    PREDICTOR_SET_THESIS: _ClassVar[PredictorSet]
REGRESSION_UNSPECIFIED: Regression
REGRESSION_BEST: Regression
REGRESSION_ESCAPE: Regression
REGRESSION_THESIS: Regression
REGRESSION_LINEAR: Regression
PREDICTOR_SET_UNSPECIFIED: PredictorSet
PREDICTOR_SET_BUFFERS: PredictorSet
PREDICTOR_SET_THESIS: PredictorSet

class Averaging(_message.Message):
    __slots__ = ("sites", "year", "bias_factor", "background")
    SITES_FIELD_NUMBER: _ClassVar[int]
    YEAR_FIELD_NUMBER: _ClassVar[int]
    BIAS_FACTOR_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    sites: _common_pb2.Source
    year: int
    bias_factor: float
    background: _common_pb2.Source
    def __init__(self, sites: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., year: _Optional[int] = ..., bias_factor: _Optional[float] = ..., background: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class AirEdit(_message.Message):
    __slots__ = ("area", "cover", "highway", "vehicles_per_day", "traffic_factor", "width_m", "roads", "land_cover", "scenario")
    AREA_FIELD_NUMBER: _ClassVar[int]
    COVER_FIELD_NUMBER: _ClassVar[int]
    HIGHWAY_FIELD_NUMBER: _ClassVar[int]
    VEHICLES_PER_DAY_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FACTOR_FIELD_NUMBER: _ClassVar[int]
    WIDTH_M_FIELD_NUMBER: _ClassVar[int]
    ROADS_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    area: _common_pb2.Source
    cover: str
    highway: str
    vehicles_per_day: float
    traffic_factor: float
    width_m: float
    roads: _common_pb2.Source
    land_cover: _common_pb2.Source
    scenario: str
    def __init__(self, area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., cover: _Optional[str] = ..., highway: _Optional[str] = ..., vehicles_per_day: _Optional[float] = ..., traffic_factor: _Optional[float] = ..., width_m: _Optional[float] = ..., roads: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., scenario: _Optional[str] = ...) -> None: ...

class Visit(_message.Message):
    __slots__ = ("point", "time", "until", "indoor_factor", "breathing_m3_per_h")
    POINT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    INDOOR_FACTOR_FIELD_NUMBER: _ClassVar[int]
    BREATHING_M3_PER_H_FIELD_NUMBER: _ClassVar[int]
    point: _common_pb2.Point
    time: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    indoor_factor: float
    breathing_m3_per_h: float
    def __init__(self, point: _Optional[_Union[_common_pb2.Point, _Mapping]] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., indoor_factor: _Optional[float] = ..., breathing_m3_per_h: _Optional[float] = ...) -> None: ...

class Reading(_message.Message):
    __slots__ = ("network", "sensor", "time", "values")
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SENSOR_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    network: str
    sensor: str
    time: _timestamp_pb2.Timestamp
    values: _containers.ScalarMap[str, float]
    def __init__(self, network: _Optional[str] = ..., sensor: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., values: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Sensor(_message.Message):
    __slots__ = ("network", "name", "point", "calibration", "channel", "limit", "clear_below", "window_minutes")
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    CLEAR_BELOW_FIELD_NUMBER: _ClassVar[int]
    WINDOW_MINUTES_FIELD_NUMBER: _ClassVar[int]
    network: str
    name: str
    point: _common_pb2.Point
    calibration: _common_pb2.Source
    channel: str
    limit: float
    clear_below: float
    window_minutes: int
    def __init__(self, network: _Optional[str] = ..., name: _Optional[str] = ..., point: _Optional[_Union[_common_pb2.Point, _Mapping]] = ..., calibration: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., channel: _Optional[str] = ..., limit: _Optional[float] = ..., clear_below: _Optional[float] = ..., window_minutes: _Optional[int] = ...) -> None: ...

class AirServiceAverageRequest(_message.Message):
    __slots__ = ("measurements", "averaging", "pollutant")
    MEASUREMENTS_FIELD_NUMBER: _ClassVar[int]
    AVERAGING_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    measurements: _common_pb2.Source
    averaging: Averaging
    pollutant: str
    def __init__(self, measurements: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., averaging: _Optional[_Union[Averaging, _Mapping]] = ..., pollutant: _Optional[str] = ...) -> None: ...

class AirServiceAverageResponse(_message.Message):
    __slots__ = ("sites", "periods", "site_count", "warnings", "pollutant", "unit")
    SITES_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    SITE_COUNT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    sites: _common_pb2.Artifact
    periods: _common_pb2.Artifact
    site_count: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    pollutant: str
    unit: str
    def __init__(self, sites: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., periods: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., site_count: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ...) -> None: ...

class AirServiceTrainRequest(_message.Message):
    __slots__ = ("measurements", "averaging", "roads", "land_cover", "classes", "population", "heights", "layers", "predictors", "signs", "fill", "method", "predictor_set", "pollutant", "seed")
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
    class SignsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    MEASUREMENTS_FIELD_NUMBER: _ClassVar[int]
    AVERAGING_FIELD_NUMBER: _ClassVar[int]
    ROADS_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    HEIGHTS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    PREDICTORS_FIELD_NUMBER: _ClassVar[int]
    SIGNS_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PREDICTOR_SET_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    measurements: _common_pb2.Source
    averaging: Averaging
    roads: _common_pb2.Source
    land_cover: _common_pb2.Source
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    population: _common_pb2.Source
    heights: _common_pb2.Source
    layers: _containers.MessageMap[str, _common_pb2.Source]
    predictors: _containers.RepeatedScalarFieldContainer[str]
    signs: _containers.ScalarMap[str, int]
    fill: float
    method: Regression
    predictor_set: PredictorSet
    pollutant: str
    seed: int
    def __init__(self, measurements: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., averaging: _Optional[_Union[Averaging, _Mapping]] = ..., roads: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ..., population: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., heights: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., layers: _Optional[_Mapping[str, _common_pb2.Source]] = ..., predictors: _Optional[_Iterable[str]] = ..., signs: _Optional[_Mapping[str, int]] = ..., fill: _Optional[float] = ..., method: _Optional[_Union[Regression, str]] = ..., predictor_set: _Optional[_Union[PredictorSet, str]] = ..., pollutant: _Optional[str] = ..., seed: _Optional[int] = ...) -> None: ...

class AirServiceTrainResponse(_message.Message):
    __slots__ = ("model", "validation", "ranking", "coefficients", "predictors", "periods", "r2", "rmse", "mae", "baseline_rmse", "spatial_r2", "spatial_rmse", "fitted_r2", "coverage", "morans_i", "morans_p", "period_agreement", "contenders", "regressor", "used", "site_count", "predictor_count", "pollutant", "unit", "warnings", "data_check")
    class ContendersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    COEFFICIENTS_FIELD_NUMBER: _ClassVar[int]
    PREDICTORS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    R2_FIELD_NUMBER: _ClassVar[int]
    RMSE_FIELD_NUMBER: _ClassVar[int]
    MAE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_RMSE_FIELD_NUMBER: _ClassVar[int]
    SPATIAL_R2_FIELD_NUMBER: _ClassVar[int]
    SPATIAL_RMSE_FIELD_NUMBER: _ClassVar[int]
    FITTED_R2_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    MORANS_I_FIELD_NUMBER: _ClassVar[int]
    MORANS_P_FIELD_NUMBER: _ClassVar[int]
    PERIOD_AGREEMENT_FIELD_NUMBER: _ClassVar[int]
    CONTENDERS_FIELD_NUMBER: _ClassVar[int]
    REGRESSOR_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    SITE_COUNT_FIELD_NUMBER: _ClassVar[int]
    PREDICTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Artifact
    validation: _common_pb2.Artifact
    ranking: _common_pb2.Artifact
    coefficients: _common_pb2.Artifact
    predictors: _common_pb2.Artifact
    periods: _common_pb2.Artifact
    r2: float
    rmse: float
    mae: float
    baseline_rmse: float
    spatial_r2: float
    spatial_rmse: float
    fitted_r2: float
    coverage: float
    morans_i: float
    morans_p: float
    period_agreement: float
    contenders: _containers.ScalarMap[str, float]
    regressor: str
    used: _containers.RepeatedScalarFieldContainer[str]
    site_count: int
    predictor_count: int
    pollutant: str
    unit: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    data_check: _common_pb2.Artifact
    def __init__(self, model: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., validation: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., ranking: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., coefficients: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., predictors: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., periods: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., r2: _Optional[float] = ..., rmse: _Optional[float] = ..., mae: _Optional[float] = ..., baseline_rmse: _Optional[float] = ..., spatial_r2: _Optional[float] = ..., spatial_rmse: _Optional[float] = ..., fitted_r2: _Optional[float] = ..., coverage: _Optional[float] = ..., morans_i: _Optional[float] = ..., morans_p: _Optional[float] = ..., period_agreement: _Optional[float] = ..., contenders: _Optional[_Mapping[str, float]] = ..., regressor: _Optional[str] = ..., used: _Optional[_Iterable[str]] = ..., site_count: _Optional[int] = ..., predictor_count: _Optional[int] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class AirServiceMapRequest(_message.Message):
    __slots__ = ("model", "cell_m", "area", "edits", "limits", "leave_out_unknown", "changes", "roads")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CELL_M_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    LEAVE_OUT_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    ROADS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    cell_m: float
    area: _common_pb2.Source
    edits: _containers.RepeatedCompositeFieldContainer[AirEdit]
    limits: _containers.ScalarMap[str, float]
    leave_out_unknown: bool
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    roads: _common_pb2.Source
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., cell_m: _Optional[float] = ..., area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., edits: _Optional[_Iterable[_Union[AirEdit, _Mapping]]] = ..., limits: _Optional[_Mapping[str, float]] = ..., leave_out_unknown: _Optional[bool] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ..., roads: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class AirServiceMapResponse(_message.Message):
    __slots__ = ("concentration", "uncertainty", "applicable", "mean", "greatest", "applicable_share", "people", "population_weighted_mean", "people_above", "limits", "pollutant", "unit", "unknown", "edited", "indicators", "change_margin")
    class PeopleAboveEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    CONCENTRATION_FIELD_NUMBER: _ClassVar[int]
    UNCERTAINTY_FIELD_NUMBER: _ClassVar[int]
    APPLICABLE_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    GREATEST_FIELD_NUMBER: _ClassVar[int]
    APPLICABLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    POPULATION_WEIGHTED_MEAN_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_ABOVE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    EDITED_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    CHANGE_MARGIN_FIELD_NUMBER: _ClassVar[int]
    concentration: _common_pb2.Artifact
    uncertainty: _common_pb2.Artifact
    applicable: _common_pb2.Artifact
    mean: float
    greatest: float
    applicable_share: float
    people: float
    population_weighted_mean: float
    people_above: _containers.ScalarMap[str, float]
    limits: _containers.ScalarMap[str, float]
    pollutant: str
    unit: str
    unknown: _containers.RepeatedScalarFieldContainer[str]
    edited: bool
    indicators: _common_pb2.Artifact
    change_margin: _common_pb2.Artifact
    def __init__(self, concentration: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., uncertainty: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., applicable: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., mean: _Optional[float] = ..., greatest: _Optional[float] = ..., applicable_share: _Optional[float] = ..., people: _Optional[float] = ..., population_weighted_mean: _Optional[float] = ..., people_above: _Optional[_Mapping[str, float]] = ..., limits: _Optional[_Mapping[str, float]] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ..., unknown: _Optional[_Iterable[str]] = ..., edited: _Optional[bool] = ..., indicators: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., change_margin: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class AirServicePredictRequest(_message.Message):
    __slots__ = ("model", "points", "table")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    points: _containers.RepeatedCompositeFieldContainer[_common_pb2.Point]
    table: _common_pb2.Source
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., points: _Optional[_Iterable[_Union[_common_pb2.Point, _Mapping]]] = ..., table: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class AirServicePredictResponse(_message.Message):
    __slots__ = ("value", "low", "high", "outside", "model_id")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    value: _containers.RepeatedScalarFieldContainer[float]
    low: _containers.RepeatedScalarFieldContainer[float]
    high: _containers.RepeatedScalarFieldContainer[float]
    outside: _containers.RepeatedScalarFieldContainer[bool]
    model_id: str
    def __init__(self, value: _Optional[_Iterable[float]] = ..., low: _Optional[_Iterable[float]] = ..., high: _Optional[_Iterable[float]] = ..., outside: _Optional[_Iterable[bool]] = ..., model_id: _Optional[str] = ...) -> None: ...

class AirServiceExposeRequest(_message.Message):
    __slots__ = ("model", "visits", "track", "hourly_factors")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VISITS_FIELD_NUMBER: _ClassVar[int]
    TRACK_FIELD_NUMBER: _ClassVar[int]
    HOURLY_FACTORS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    visits: _containers.RepeatedCompositeFieldContainer[Visit]
    track: _common_pb2.Source
    hourly_factors: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., visits: _Optional[_Iterable[_Union[Visit, _Mapping]]] = ..., track: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., hourly_factors: _Optional[_Iterable[float]] = ...) -> None: ...

class AirServiceExposeResponse(_message.Message):
    __slots__ = ("hours", "mean", "greatest", "exposure", "dose", "visit_means", "outside_share", "model_id")
    HOURS_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    GREATEST_FIELD_NUMBER: _ClassVar[int]
    EXPOSURE_FIELD_NUMBER: _ClassVar[int]
    DOSE_FIELD_NUMBER: _ClassVar[int]
    VISIT_MEANS_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_SHARE_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    hours: float
    mean: float
    greatest: float
    exposure: float
    dose: float
    visit_means: _containers.RepeatedScalarFieldContainer[float]
    outside_share: float
    model_id: str
    def __init__(self, hours: _Optional[float] = ..., mean: _Optional[float] = ..., greatest: _Optional[float] = ..., exposure: _Optional[float] = ..., dose: _Optional[float] = ..., visit_means: _Optional[_Iterable[float]] = ..., outside_share: _Optional[float] = ..., model_id: _Optional[str] = ...) -> None: ...

class AirServiceCompareScenariosRequest(_message.Message):
    __slots__ = ("model", "edits", "receptors", "cell_m", "limits")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    RECEPTORS_FIELD_NUMBER: _ClassVar[int]
    CELL_M_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    edits: _containers.RepeatedCompositeFieldContainer[AirEdit]
    receptors: _common_pb2.Source
    cell_m: float
    limits: _containers.ScalarMap[str, float]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., edits: _Optional[_Iterable[_Union[AirEdit, _Mapping]]] = ..., receptors: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., cell_m: _Optional[float] = ..., limits: _Optional[_Mapping[str, float]] = ...) -> None: ...

class AirEffect(_message.Message):
    __slots__ = ("scenario", "known", "unknown", "mean_change", "greatest_fall", "greatest_rise", "area_ha", "people", "population_weighted_change", "people_above_before", "people_above_after", "outside_share")
    class PeopleAboveBeforeEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class PeopleAboveAfterEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    MEAN_CHANGE_FIELD_NUMBER: _ClassVar[int]
    GREATEST_FALL_FIELD_NUMBER: _ClassVar[int]
    GREATEST_RISE_FIELD_NUMBER: _ClassVar[int]
    AREA_HA_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    POPULATION_WEIGHTED_CHANGE_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_ABOVE_BEFORE_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_ABOVE_AFTER_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_SHARE_FIELD_NUMBER: _ClassVar[int]
    scenario: str
    known: bool
    unknown: _containers.RepeatedScalarFieldContainer[str]
    mean_change: float
    greatest_fall: float
    greatest_rise: float
    area_ha: float
    people: float
    population_weighted_change: float
    people_above_before: _containers.ScalarMap[str, float]
    people_above_after: _containers.ScalarMap[str, float]
    outside_share: float
    def __init__(self, scenario: _Optional[str] = ..., known: _Optional[bool] = ..., unknown: _Optional[_Iterable[str]] = ..., mean_change: _Optional[float] = ..., greatest_fall: _Optional[float] = ..., greatest_rise: _Optional[float] = ..., area_ha: _Optional[float] = ..., people: _Optional[float] = ..., population_weighted_change: _Optional[float] = ..., people_above_before: _Optional[_Mapping[str, float]] = ..., people_above_after: _Optional[_Mapping[str, float]] = ..., outside_share: _Optional[float] = ...) -> None: ...

class AirServiceCompareScenariosResponse(_message.Message):
    __slots__ = ("change", "receptors", "scenarios", "pollutant", "unit", "warnings")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    RECEPTORS_FIELD_NUMBER: _ClassVar[int]
    SCENARIOS_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    change: _common_pb2.Artifact
    receptors: _common_pb2.Artifact
    scenarios: _containers.RepeatedCompositeFieldContainer[AirEffect]
    pollutant: str
    unit: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, change: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., receptors: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., scenarios: _Optional[_Iterable[_Union[AirEffect, _Mapping]]] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class AirServiceCalibrateRequest(_message.Message):
    __slots__ = ("readings", "channels", "reference_column", "reference", "reference_shift_h", "train_until", "warm_up_h", "pollutant", "unit", "seed")
    READINGS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_COLUMN_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_SHIFT_H_FIELD_NUMBER: _ClassVar[int]
    TRAIN_UNTIL_FIELD_NUMBER: _ClassVar[int]
    WARM_UP_H_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    readings: _common_pb2.Source
    channels: _containers.RepeatedScalarFieldContainer[str]
    reference_column: str
    reference: _common_pb2.Source
    reference_shift_h: int
    train_until: _timestamp_pb2.Timestamp
    warm_up_h: float
    pollutant: str
    unit: str
    seed: int
    def __init__(self, readings: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., channels: _Optional[_Iterable[str]] = ..., reference_column: _Optional[str] = ..., reference: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., reference_shift_h: _Optional[int] = ..., train_until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., warm_up_h: _Optional[float] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ..., seed: _Optional[int] = ...) -> None: ...

class EpaTarget(_message.Message):
    __slots__ = ("name", "value", "target", "met")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    MET_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    target: str
    met: bool
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ..., target: _Optional[str] = ..., met: _Optional[bool] = ...) -> None: ...

class AirServiceCalibrateResponse(_message.Message):
    __slots__ = ("calibration", "corrected", "method", "contenders", "rmse", "r2", "bias", "baseline_rmse", "training_hours", "test_hours", "warm_up_h", "drift", "drift_since", "drift_bias", "epa_targets", "meets_epa_targets", "warnings", "pollutant", "unit")
    class ContendersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    CORRECTED_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CONTENDERS_FIELD_NUMBER: _ClassVar[int]
    RMSE_FIELD_NUMBER: _ClassVar[int]
    R2_FIELD_NUMBER: _ClassVar[int]
    BIAS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_RMSE_FIELD_NUMBER: _ClassVar[int]
    TRAINING_HOURS_FIELD_NUMBER: _ClassVar[int]
    TEST_HOURS_FIELD_NUMBER: _ClassVar[int]
    WARM_UP_H_FIELD_NUMBER: _ClassVar[int]
    DRIFT_FIELD_NUMBER: _ClassVar[int]
    DRIFT_SINCE_FIELD_NUMBER: _ClassVar[int]
    DRIFT_BIAS_FIELD_NUMBER: _ClassVar[int]
    EPA_TARGETS_FIELD_NUMBER: _ClassVar[int]
    MEETS_EPA_TARGETS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    POLLUTANT_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    calibration: _common_pb2.Artifact
    corrected: _common_pb2.Artifact
    method: str
    contenders: _containers.ScalarMap[str, float]
    rmse: float
    r2: float
    bias: float
    baseline_rmse: float
    training_hours: int
    test_hours: int
    warm_up_h: float
    drift: bool
    drift_since: _timestamp_pb2.Timestamp
    drift_bias: float
    epa_targets: _containers.RepeatedCompositeFieldContainer[EpaTarget]
    meets_epa_targets: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    pollutant: str
    unit: str
    def __init__(self, calibration: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., corrected: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., method: _Optional[str] = ..., contenders: _Optional[_Mapping[str, float]] = ..., rmse: _Optional[float] = ..., r2: _Optional[float] = ..., bias: _Optional[float] = ..., baseline_rmse: _Optional[float] = ..., training_hours: _Optional[int] = ..., test_hours: _Optional[int] = ..., warm_up_h: _Optional[float] = ..., drift: _Optional[bool] = ..., drift_since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., drift_bias: _Optional[float] = ..., epa_targets: _Optional[_Iterable[_Union[EpaTarget, _Mapping]]] = ..., meets_epa_targets: _Optional[bool] = ..., warnings: _Optional[_Iterable[str]] = ..., pollutant: _Optional[str] = ..., unit: _Optional[str] = ...) -> None: ...

class AirServiceRegisterSensorRequest(_message.Message):
    __slots__ = ("sensor",)
    SENSOR_FIELD_NUMBER: _ClassVar[int]
    sensor: Sensor
    def __init__(self, sensor: _Optional[_Union[Sensor, _Mapping]] = ...) -> None: ...

class AirServiceRegisterSensorResponse(_message.Message):
    __slots__ = ("subject",)
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    subject: str
    def __init__(self, subject: _Optional[str] = ...) -> None: ...

class AirServiceSendReadingsRequest(_message.Message):
    __slots__ = ("readings",)
    READINGS_FIELD_NUMBER: _ClassVar[int]
    readings: _containers.RepeatedCompositeFieldContainer[Reading]
    def __init__(self, readings: _Optional[_Iterable[_Union[Reading, _Mapping]]] = ...) -> None: ...

class AirServiceSendReadingsResponse(_message.Message):
    __slots__ = ("count",)
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class AirServiceExportReadingsRequest(_message.Message):
    __slots__ = ("network", "start", "end", "name")
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    network: str
    start: _timestamp_pb2.Timestamp
    end: _timestamp_pb2.Timestamp
    name: str
    def __init__(self, network: _Optional[str] = ..., start: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class AirServiceExportReadingsResponse(_message.Message):
    __slots__ = ("means", "readings", "warnings")
    MEANS_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    means: _common_pb2.Artifact
    readings: _common_pb2.Artifact
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, means: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., readings: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SensorRecord(_message.Message):
    __slots__ = ("version", "sensor", "last_time", "sums", "counts", "is_over", "event", "archive")
    class SumsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: float
        def __init__(self, key: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SENSOR_FIELD_NUMBER: _ClassVar[int]
    LAST_TIME_FIELD_NUMBER: _ClassVar[int]
    SUMS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    IS_OVER_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    ARCHIVE_FIELD_NUMBER: _ClassVar[int]
    version: int
    sensor: Sensor
    last_time: _timestamp_pb2.Timestamp
    sums: _containers.ScalarMap[int, float]
    counts: _containers.ScalarMap[int, int]
    is_over: bool
    event: _events_pb2.Event
    archive: str
    def __init__(self, version: _Optional[int] = ..., sensor: _Optional[_Union[Sensor, _Mapping]] = ..., last_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., sums: _Optional[_Mapping[int, float]] = ..., counts: _Optional[_Mapping[int, int]] = ..., is_over: _Optional[bool] = ..., event: _Optional[_Union[_events_pb2.Event, _Mapping]] = ..., archive: _Optional[str] = ...) -> None: ...

class AirServiceModelNoiseRequest(_message.Message):
    __slots__ = ("roads", "cell_m", "heavy_share", "area")
    ROADS_FIELD_NUMBER: _ClassVar[int]
    CELL_M_FIELD_NUMBER: _ClassVar[int]
    HEAVY_SHARE_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    roads: _common_pb2.Source
    cell_m: float
    heavy_share: float
    area: _common_pb2.Source
    def __init__(self, roads: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., cell_m: _Optional[float] = ..., heavy_share: _Optional[float] = ..., area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class AirServiceModelNoiseResponse(_message.Message):
    __slots__ = ("day", "lden", "mean_day_db", "greatest_day_db", "above_55_ha", "warnings", "indicators", "change_margin")
    DAY_FIELD_NUMBER: _ClassVar[int]
    LDEN_FIELD_NUMBER: _ClassVar[int]
    MEAN_DAY_DB_FIELD_NUMBER: _ClassVar[int]
    GREATEST_DAY_DB_FIELD_NUMBER: _ClassVar[int]
    ABOVE_55_HA_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    CHANGE_MARGIN_FIELD_NUMBER: _ClassVar[int]
    day: _common_pb2.Artifact
    lden: _common_pb2.Artifact
    mean_day_db: float
    greatest_day_db: float
    above_55_ha: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    indicators: _common_pb2.Artifact
    change_margin: _common_pb2.Artifact
    def __init__(self, day: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., lden: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., mean_day_db: _Optional[float] = ..., greatest_day_db: _Optional[float] = ..., above_55_ha: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ..., indicators: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., change_margin: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
