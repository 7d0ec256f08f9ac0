from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Policy(_message.Message):
    __slots__ = ("areas", "start_hour", "duration_h")
    AREAS_FIELD_NUMBER: _ClassVar[int]
    START_HOUR_FIELD_NUMBER: _ClassVar[int]
    DURATION_H_FIELD_NUMBER: _ClassVar[int]
    areas: str
    start_hour: float
    duration_h: float
    def __init__(self, areas: _Optional[str] = ..., start_hour: _Optional[float] = ..., duration_h: _Optional[float] = ...) -> None: ...

class Estimates(_message.Message):
    __slots__ = ("value", "low", "high", "noise")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    value: _containers.RepeatedScalarFieldContainer[float]
    low: _containers.RepeatedScalarFieldContainer[float]
    high: _containers.RepeatedScalarFieldContainer[float]
    noise: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, value: _Optional[_Iterable[float]] = ..., low: _Optional[_Iterable[float]] = ..., high: _Optional[_Iterable[float]] = ..., noise: _Optional[_Iterable[float]] = ...) -> None: ...

class Predictions(_message.Message):
    __slots__ = ("areas", "start_hour", "duration_h", "faint", "outside", "simulated", "kpis")
    class KpisEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Estimates
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Estimates, _Mapping]] = ...) -> None: ...
    AREAS_FIELD_NUMBER: _ClassVar[int]
    START_HOUR_FIELD_NUMBER: _ClassVar[int]
    DURATION_H_FIELD_NUMBER: _ClassVar[int]
    FAINT_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    SIMULATED_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    areas: _containers.RepeatedScalarFieldContainer[str]
    start_hour: _containers.RepeatedScalarFieldContainer[float]
    duration_h: _containers.RepeatedScalarFieldContainer[float]
    faint: _containers.RepeatedScalarFieldContainer[bool]
    outside: _containers.RepeatedScalarFieldContainer[bool]
    simulated: _containers.RepeatedScalarFieldContainer[bool]
    kpis: _containers.MessageMap[str, Estimates]
    def __init__(self, areas: _Optional[_Iterable[str]] = ..., start_hour: _Optional[_Iterable[float]] = ..., duration_h: _Optional[_Iterable[float]] = ..., faint: _Optional[_Iterable[bool]] = ..., outside: _Optional[_Iterable[bool]] = ..., simulated: _Optional[_Iterable[bool]] = ..., kpis: _Optional[_Mapping[str, Estimates]] = ...) -> None: ...

class ForwardScore(_message.Message):
    __slots__ = ("kpi", "r2", "mae", "rmse", "mean_guess_mae", "mean_guess_rmse", "noise", "coverage", "mostly_noise", "strong_r2", "strong_coverage")
    KPI_FIELD_NUMBER: _ClassVar[int]
    R2_FIELD_NUMBER: _ClassVar[int]
    MAE_FIELD_NUMBER: _ClassVar[int]
    RMSE_FIELD_NUMBER: _ClassVar[int]
    MEAN_GUESS_MAE_FIELD_NUMBER: _ClassVar[int]
    MEAN_GUESS_RMSE_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    MOSTLY_NOISE_FIELD_NUMBER: _ClassVar[int]
    STRONG_R2_FIELD_NUMBER: _ClassVar[int]
    STRONG_COVERAGE_FIELD_NUMBER: _ClassVar[int]
    kpi: str
    r2: float
    mae: float
    rmse: float
    mean_guess_mae: float
    mean_guess_rmse: float
    noise: float
    coverage: float
    mostly_noise: bool
    strong_r2: float
    strong_coverage: float
    def __init__(self, kpi: _Optional[str] = ..., r2: _Optional[float] = ..., mae: _Optional[float] = ..., rmse: _Optional[float] = ..., mean_guess_mae: _Optional[float] = ..., mean_guess_rmse: _Optional[float] = ..., noise: _Optional[float] = ..., coverage: _Optional[float] = ..., mostly_noise: _Optional[bool] = ..., strong_r2: _Optional[float] = ..., strong_coverage: _Optional[float] = ...) -> None: ...

class InverseScore(_message.Message):
    __slots__ = ("method", "mae_h", "start_mae_h", "duration_mae_h", "mse", "rmse_h", "r2", "p_value", "strong_mae_h", "exact_share", "near_share", "neighbour_share", "strong_exact_share", "area_share")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MAE_H_FIELD_NUMBER: _ClassVar[int]
    START_MAE_H_FIELD_NUMBER: _ClassVar[int]
    DURATION_MAE_H_FIELD_NUMBER: _ClassVar[int]
    MSE_FIELD_NUMBER: _ClassVar[int]
    RMSE_H_FIELD_NUMBER: _ClassVar[int]
    R2_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRONG_MAE_H_FIELD_NUMBER: _ClassVar[int]
    EXACT_SHARE_FIELD_NUMBER: _ClassVar[int]
    NEAR_SHARE_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOUR_SHARE_FIELD_NUMBER: _ClassVar[int]
    STRONG_EXACT_SHARE_FIELD_NUMBER: _ClassVar[int]
    AREA_SHARE_FIELD_NUMBER: _ClassVar[int]
    method: str
    mae_h: float
    start_mae_h: float
    duration_mae_h: float
    mse: float
    rmse_h: float
    r2: float
    p_value: float
    strong_mae_h: float
    exact_share: float
    near_share: float
    neighbour_share: float
    strong_exact_share: float
    area_share: float
    def __init__(self, method: _Optional[str] = ..., mae_h: _Optional[float] = ..., start_mae_h: _Optional[float] = ..., duration_mae_h: _Optional[float] = ..., mse: _Optional[float] = ..., rmse_h: _Optional[float] = ..., r2: _Optional[float] = ..., p_value: _Optional[float] = ..., strong_mae_h: _Optional[float] = ..., exact_share: _Optional[float] = ..., near_share: _Optional[float] = ..., neighbour_share: _Optional[float] = ..., strong_exact_share: _Optional[float] = ..., area_share: _Optional[float] = ...) -> None: ...

class PaperScores(_message.Message):
    __slots__ = ("mae_h", "median_guess_mae_h", "exact_share", "near_share", "neighbour_share", "note")
    MAE_H_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_GUESS_MAE_H_FIELD_NUMBER: _ClassVar[int]
    EXACT_SHARE_FIELD_NUMBER: _ClassVar[int]
    NEAR_SHARE_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOUR_SHARE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    mae_h: float
    median_guess_mae_h: float
    exact_share: float
    near_share: float
    neighbour_share: float
    note: str
    def __init__(self, mae_h: _Optional[float] = ..., median_guess_mae_h: _Optional[float] = ..., exact_share: _Optional[float] = ..., near_share: _Optional[float] = ..., neighbour_share: _Optional[float] = ..., note: _Optional[str] = ...) -> None: ...

class SurrogateServiceTrainRequest(_message.Message):
    __slots__ = ("runs", "space", "kpis", "folds", "seed")
    RUNS_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    runs: _common_pb2.Source
    space: _common_pb2.Source
    kpis: _containers.RepeatedScalarFieldContainer[str]
    folds: int
    seed: int
    def __init__(self, runs: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., space: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., kpis: _Optional[_Iterable[str]] = ..., folds: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class SurrogateServiceTrainResponse(_message.Message):
    __slots__ = ("model", "scores", "held_out", "inverse_scores", "tree", "run_count", "strong_run_count", "policy_count", "faint_policy_count", "forward", "inverse", "regressor", "paper", "warnings")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    HELD_OUT_FIELD_NUMBER: _ClassVar[int]
    INVERSE_SCORES_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    RUN_COUNT_FIELD_NUMBER: _ClassVar[int]
    STRONG_RUN_COUNT_FIELD_NUMBER: _ClassVar[int]
    POLICY_COUNT_FIELD_NUMBER: _ClassVar[int]
    FAINT_POLICY_COUNT_FIELD_NUMBER: _ClassVar[int]
    FORWARD_FIELD_NUMBER: _ClassVar[int]
    INVERSE_FIELD_NUMBER: _ClassVar[int]
    REGRESSOR_FIELD_NUMBER: _ClassVar[int]
    PAPER_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Artifact
    scores: _common_pb2.Artifact
    held_out: _common_pb2.Artifact
    inverse_scores: _common_pb2.Artifact
    tree: _common_pb2.Artifact
    run_count: int
    strong_run_count: int
    policy_count: int
    faint_policy_count: int
    forward: _containers.RepeatedCompositeFieldContainer[ForwardScore]
    inverse: _containers.RepeatedCompositeFieldContainer[InverseScore]
    regressor: str
    paper: PaperScores
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., scores: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., held_out: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., inverse_scores: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., tree: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., run_count: _Optional[int] = ..., strong_run_count: _Optional[int] = ..., policy_count: _Optional[int] = ..., faint_policy_count: _Optional[int] = ..., forward: _Optional[_Iterable[_Union[ForwardScore, _Mapping]]] = ..., inverse: _Optional[_Iterable[_Union[InverseScore, _Mapping]]] = ..., regressor: _Optional[str] = ..., paper: _Optional[_Union[PaperScores, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SurrogateServicePredictRequest(_message.Message):
    __slots__ = ("model", "policies", "table", "kpis")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    policies: _containers.RepeatedCompositeFieldContainer[Policy]
    table: _common_pb2.Source
    kpis: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., policies: _Optional[_Iterable[_Union[Policy, _Mapping]]] = ..., table: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., kpis: _Optional[_Iterable[str]] = ...) -> None: ...

class SurrogateServicePredictResponse(_message.Message):
    __slots__ = ("predictions", "model_id", "warnings")
    PREDICTIONS_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    predictions: Predictions
    model_id: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, predictions: _Optional[_Union[Predictions, _Mapping]] = ..., model_id: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SurrogateServiceInferRequest(_message.Message):
    __slots__ = ("model", "wanted", "top")
    class WantedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    wanted: _containers.ScalarMap[str, float]
    top: int
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., wanted: _Optional[_Mapping[str, float]] = ..., top: _Optional[int] = ...) -> None: ...

class SurrogateServiceInferResponse(_message.Message):
    __slots__ = ("nearest", "distances", "inverse", "reachable", "model_id", "warnings")
    NEAREST_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    INVERSE_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    nearest: Predictions
    distances: _containers.RepeatedScalarFieldContainer[float]
    inverse: Policy
    reachable: bool
    model_id: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, nearest: _Optional[_Union[Predictions, _Mapping]] = ..., distances: _Optional[_Iterable[float]] = ..., inverse: _Optional[_Union[Policy, _Mapping]] = ..., reachable: _Optional[bool] = ..., model_id: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SurrogateServiceRankRequest(_message.Message):
    __slots__ = ("model", "minimise", "maximise", "at_most", "at_least", "top")
    class MinimiseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class MaximiseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class AtMostEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class AtLeastEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MINIMISE_FIELD_NUMBER: _ClassVar[int]
    MAXIMISE_FIELD_NUMBER: _ClassVar[int]
    AT_MOST_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    minimise: _containers.ScalarMap[str, float]
    maximise: _containers.ScalarMap[str, float]
    at_most: _containers.ScalarMap[str, float]
    at_least: _containers.ScalarMap[str, float]
    top: int
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., minimise: _Optional[_Mapping[str, float]] = ..., maximise: _Optional[_Mapping[str, float]] = ..., at_most: _Optional[_Mapping[str, float]] = ..., at_least: _Optional[_Mapping[str, float]] = ..., top: _Optional[int] = ...) -> None: ...

class SurrogateServiceRankResponse(_message.Message):
    __slots__ = ("ranked", "scores", "feasible", "verdict", "model_id", "warnings")
    RANKED_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    FEASIBLE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    ranked: Predictions
    scores: _containers.RepeatedScalarFieldContainer[float]
    feasible: int
    verdict: str
    model_id: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ranked: _Optional[_Union[Predictions, _Mapping]] = ..., scores: _Optional[_Iterable[float]] = ..., feasible: _Optional[int] = ..., verdict: _Optional[str] = ..., model_id: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SurrogateServiceRecommendRequest(_message.Message):
    __slots__ = ("model", "minimise", "maximise", "at_most", "at_least", "top", "propose")
    class MinimiseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class MaximiseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class AtMostEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class AtLeastEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MINIMISE_FIELD_NUMBER: _ClassVar[int]
    MAXIMISE_FIELD_NUMBER: _ClassVar[int]
    AT_MOST_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    PROPOSE_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    minimise: _containers.ScalarMap[str, float]
    maximise: _containers.ScalarMap[str, float]
    at_most: _containers.ScalarMap[str, float]
    at_least: _containers.ScalarMap[str, float]
    top: int
    propose: int
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., minimise: _Optional[_Mapping[str, float]] = ..., maximise: _Optional[_Mapping[str, float]] = ..., at_most: _Optional[_Mapping[str, float]] = ..., at_least: _Optional[_Mapping[str, float]] = ..., top: _Optional[int] = ..., propose: _Optional[int] = ...) -> None: ...

class SurrogateServiceRecommendResponse(_message.Message):
    __slots__ = ("policies", "ranking", "front", "next", "policy_count", "feasible", "verdict", "kpis", "warnings")
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    FRONT_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    POLICY_COUNT_FIELD_NUMBER: _ClassVar[int]
    FEASIBLE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    policies: _common_pb2.Artifact
    ranking: _common_pb2.Artifact
    front: _common_pb2.Artifact
    next: _common_pb2.Artifact
    policy_count: int
    feasible: int
    verdict: str
    kpis: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, policies: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., ranking: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., front: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., next: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., policy_count: _Optional[int] = ..., feasible: _Optional[int] = ..., verdict: _Optional[str] = ..., kpis: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
