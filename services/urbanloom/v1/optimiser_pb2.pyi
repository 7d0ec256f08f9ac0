from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import walking_pb2 as _walking_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class OptimiserServiceOptimiseRequest(_message.Message):
    __slots__ = ("graph", "origins", "destinations", "pairing", "walker", "weights", "max_snap_m", "skip_unsnapped", "existing", "catalogue", "years", "discount_rate", "model", "max_cost_eur", "budgets_eur", "assets", "forbidden", "candidates", "only_candidates", "districts", "variations", "other_graphs", "evaluations", "front_size", "population", "algorithm", "operators", "seed")
    class Pairing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        PAIRING_UNSPECIFIED: _ClassVar[OptimiserServiceOptimiseRequest.Pairing]
        PAIRING_ALL: _ClassVar[OptimiserServiceOptimiseRequest.Pairing]
        PAIRING_NEAREST: _ClassVar[OptimiserServiceOptimiseRequest.Pairing]
    PAIRING_UNSPECIFIED: OptimiserServiceOptimiseRequest.Pairing
    PAIRING_ALL: OptimiserServiceOptimiseRequest.Pairing
    PAIRING_NEAREST: OptimiserServiceOptimiseRequest.Pairing
    class Model(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        MODEL_UNSPECIFIED: _ClassVar[OptimiserServiceOptimiseRequest.Model]
        MODEL_DEFAULT: _ClassVar[OptimiserServiceOptimiseRequest.Model]
        MODEL_PUBLISHED: _ClassVar[OptimiserServiceOptimiseRequest.Model]
    MODEL_UNSPECIFIED: OptimiserServiceOptimiseRequest.Model
    MODEL_DEFAULT: OptimiserServiceOptimiseRequest.Model
    MODEL_PUBLISHED: OptimiserServiceOptimiseRequest.Model
    class Algorithm(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ALGORITHM_UNSPECIFIED: _ClassVar[OptimiserServiceOptimiseRequest.Algorithm]
        ALGORITHM_NSGA2: _ClassVar[OptimiserServiceOptimiseRequest.Algorithm]
        ALGORITHM_NSGA3: _ClassVar[OptimiserServiceOptimiseRequest.Algorithm]
        ALGORITHM_SPEA2: _ClassVar[OptimiserServiceOptimiseRequest.Algorithm]
        ALGORITHM_MOCELL: _ClassVar[OptimiserServiceOptimiseRequest.Algorithm]
    ALGORITHM_UNSPECIFIED: OptimiserServiceOptimiseRequest.Algorithm
    ALGORITHM_NSGA2: OptimiserServiceOptimiseRequest.Algorithm
    ALGORITHM_NSGA3: OptimiserServiceOptimiseRequest.Algorithm
    ALGORITHM_SPEA2: OptimiserServiceOptimiseRequest.Algorithm
    ALGORITHM_MOCELL: OptimiserServiceOptimiseRequest.Algorithm
    class Operators(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        OPERATORS_UNSPECIFIED: _ClassVar[OptimiserServiceOptimiseRequest.Operators]
        OPERATORS_GUIDED: _ClassVar[OptimiserServiceOptimiseRequest.Operators]
        OPERATORS_PLAIN: _ClassVar[OptimiserServiceOptimiseRequest.Operators]
    OPERATORS_UNSPECIFIED: OptimiserServiceOptimiseRequest.Operators
    OPERATORS_GUIDED: OptimiserServiceOptimiseRequest.Operators
    OPERATORS_PLAIN: OptimiserServiceOptimiseRequest.Operators
    class WeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class CatalogueEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _walking_pb2.AssetTerms
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_walking_pb2.AssetTerms, _Mapping]] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    PAIRING_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    MAX_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNSNAPPED_FIELD_NUMBER: _ClassVar[int]
    EXISTING_FIELD_NUMBER: _ClassVar[int]
    CATALOGUE_FIELD_NUMBER: _ClassVar[int]
    YEARS_FIELD_NUMBER: _ClassVar[int]
    DISCOUNT_RATE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MAX_COST_EUR_FIELD_NUMBER: _ClassVar[int]
    BUDGETS_EUR_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    ONLY_CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    DISTRICTS_FIELD_NUMBER: _ClassVar[int]
    VARIATIONS_FIELD_NUMBER: _ClassVar[int]
    OTHER_GRAPHS_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    FRONT_SIZE_FIELD_NUMBER: _ClassVar[int]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    origins: _common_pb2.Source
    destinations: _common_pb2.Source
    pairing: OptimiserServiceOptimiseRequest.Pairing
    walker: _walking_pb2.Walker
    weights: _containers.ScalarMap[str, float]
    max_snap_m: float
    skip_unsnapped: bool
    existing: _common_pb2.Source
    catalogue: _containers.MessageMap[str, _walking_pb2.AssetTerms]
    years: float
    discount_rate: float
    model: OptimiserServiceOptimiseRequest.Model
    max_cost_eur: float
    budgets_eur: _containers.RepeatedScalarFieldContainer[float]
    assets: _containers.RepeatedScalarFieldContainer[str]
    forbidden: _common_pb2.Source
    candidates: _common_pb2.Source
    only_candidates: bool
    districts: _common_pb2.Source
    variations: int
    other_graphs: _containers.RepeatedCompositeFieldContainer[_common_pb2.Source]
    evaluations: int
    front_size: int
    population: int
    algorithm: OptimiserServiceOptimiseRequest.Algorithm
    operators: OptimiserServiceOptimiseRequest.Operators
    seed: int
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., origins: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., destinations: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., pairing: _Optional[_Union[OptimiserServiceOptimiseRequest.Pairing, str]] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ..., weights: _Optional[_Mapping[str, float]] = ..., max_snap_m: _Optional[float] = ..., skip_unsnapped: _Optional[bool] = ..., existing: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., catalogue: _Optional[_Mapping[str, _walking_pb2.AssetTerms]] = ..., years: _Optional[float] = ..., discount_rate: _Optional[float] = ..., model: _Optional[_Union[OptimiserServiceOptimiseRequest.Model, str]] = ..., max_cost_eur: _Optional[float] = ..., budgets_eur: _Optional[_Iterable[float]] = ..., assets: _Optional[_Iterable[str]] = ..., forbidden: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., candidates: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., only_candidates: _Optional[bool] = ..., districts: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., variations: _Optional[int] = ..., other_graphs: _Optional[_Iterable[_Union[_common_pb2.Source, _Mapping]]] = ..., evaluations: _Optional[int] = ..., front_size: _Optional[int] = ..., population: _Optional[int] = ..., algorithm: _Optional[_Union[OptimiserServiceOptimiseRequest.Algorithm, str]] = ..., operators: _Optional[_Union[OptimiserServiceOptimiseRequest.Operators, str]] = ..., seed: _Optional[int] = ...) -> None: ...

class OptimiserServiceOptimiseResponse(_message.Message):
    __slots__ = ("front", "assets", "routes", "trips", "gains", "districts", "survey", "streets", "plans", "knee_plan", "knee_cost_eur", "knee_benefit_pct", "best_for_budget", "today", "unreachable_share", "candidates", "evaluations", "variations", "walker", "model", "skipped_count", "skipped", "warnings", "origins", "destinations", "data_check")
    class Pick(_message.Message):
        __slots__ = ("budget_eur", "plan")
        BUDGET_EUR_FIELD_NUMBER: _ClassVar[int]
        PLAN_FIELD_NUMBER: _ClassVar[int]
        budget_eur: float
        plan: int
        def __init__(self, budget_eur: _Optional[float] = ..., plan: _Optional[int] = ...) -> None: ...
    FRONT_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    GAINS_FIELD_NUMBER: _ClassVar[int]
    DISTRICTS_FIELD_NUMBER: _ClassVar[int]
    SURVEY_FIELD_NUMBER: _ClassVar[int]
    STREETS_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    KNEE_PLAN_FIELD_NUMBER: _ClassVar[int]
    KNEE_COST_EUR_FIELD_NUMBER: _ClassVar[int]
    KNEE_BENEFIT_PCT_FIELD_NUMBER: _ClassVar[int]
    BEST_FOR_BUDGET_FIELD_NUMBER: _ClassVar[int]
    TODAY_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    VARIATIONS_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_COUNT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    front: _common_pb2.Artifact
    assets: _common_pb2.Artifact
    routes: _common_pb2.Artifact
    trips: _common_pb2.Artifact
    gains: _common_pb2.Artifact
    districts: _common_pb2.Artifact
    survey: _common_pb2.Artifact
    streets: _common_pb2.Artifact
    plans: int
    knee_plan: int
    knee_cost_eur: float
    knee_benefit_pct: float
    best_for_budget: _containers.RepeatedCompositeFieldContainer[OptimiserServiceOptimiseResponse.Pick]
    today: _walking_pb2.Walk
    unreachable_share: float
    candidates: int
    evaluations: int
    variations: int
    walker: _walking_pb2.Walker
    model: OptimiserServiceOptimiseRequest.Model
    skipped_count: int
    skipped: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    origins: int
    destinations: int
    data_check: _common_pb2.Artifact
    def __init__(self, front: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., assets: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., routes: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., trips: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., gains: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., districts: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., survey: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., streets: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., plans: _Optional[int] = ..., knee_plan: _Optional[int] = ..., knee_cost_eur: _Optional[float] = ..., knee_benefit_pct: _Optional[float] = ..., best_for_budget: _Optional[_Iterable[_Union[OptimiserServiceOptimiseResponse.Pick, _Mapping]]] = ..., today: _Optional[_Union[_walking_pb2.Walk, _Mapping]] = ..., unreachable_share: _Optional[float] = ..., candidates: _Optional[int] = ..., evaluations: _Optional[int] = ..., variations: _Optional[int] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ..., model: _Optional[_Union[OptimiserServiceOptimiseRequest.Model, str]] = ..., skipped_count: _Optional[int] = ..., skipped: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., origins: _Optional[int] = ..., destinations: _Optional[int] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class OptimiserServiceEvaluateRequest(_message.Message):
    __slots__ = ("graph", "origins", "destinations", "pairing", "walker", "weights", "max_snap_m", "skip_unsnapped", "existing", "catalogue", "years", "discount_rate", "model", "plans", "changes")
    class WeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class CatalogueEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _walking_pb2.AssetTerms
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_walking_pb2.AssetTerms, _Mapping]] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    PAIRING_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    MAX_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNSNAPPED_FIELD_NUMBER: _ClassVar[int]
    EXISTING_FIELD_NUMBER: _ClassVar[int]
    CATALOGUE_FIELD_NUMBER: _ClassVar[int]
    YEARS_FIELD_NUMBER: _ClassVar[int]
    DISCOUNT_RATE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    origins: _common_pb2.Source
    destinations: _common_pb2.Source
    pairing: OptimiserServiceOptimiseRequest.Pairing
    walker: _walking_pb2.Walker
    weights: _containers.ScalarMap[str, float]
    max_snap_m: float
    skip_unsnapped: bool
    existing: _common_pb2.Source
    catalogue: _containers.MessageMap[str, _walking_pb2.AssetTerms]
    years: float
    discount_rate: float
    model: OptimiserServiceOptimiseRequest.Model
    plans: _common_pb2.Source
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., origins: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., destinations: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., pairing: _Optional[_Union[OptimiserServiceOptimiseRequest.Pairing, str]] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ..., weights: _Optional[_Mapping[str, float]] = ..., max_snap_m: _Optional[float] = ..., skip_unsnapped: _Optional[bool] = ..., existing: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., catalogue: _Optional[_Mapping[str, _walking_pb2.AssetTerms]] = ..., years: _Optional[float] = ..., discount_rate: _Optional[float] = ..., model: _Optional[_Union[OptimiserServiceOptimiseRequest.Model, str]] = ..., plans: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ...) -> None: ...

class OptimiserServiceEvaluateResponse(_message.Message):
    __slots__ = ("today", "scores", "graph_id", "skipped_count", "indicators", "walks", "data_check")
    class Score(_message.Message):
        __slots__ = ("plan", "cost_eur", "walk", "unreachable_share")
        PLAN_FIELD_NUMBER: _ClassVar[int]
        COST_EUR_FIELD_NUMBER: _ClassVar[int]
        WALK_FIELD_NUMBER: _ClassVar[int]
        UNREACHABLE_SHARE_FIELD_NUMBER: _ClassVar[int]
        plan: str
        cost_eur: float
        walk: _walking_pb2.Walk
        unreachable_share: float
        def __init__(self, plan: _Optional[str] = ..., cost_eur: _Optional[float] = ..., walk: _Optional[_Union[_walking_pb2.Walk, _Mapping]] = ..., unreachable_share: _Optional[float] = ...) -> None: ...
    TODAY_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_COUNT_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    WALKS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    today: OptimiserServiceEvaluateResponse.Score
    scores: _containers.RepeatedCompositeFieldContainer[OptimiserServiceEvaluateResponse.Score]
    graph_id: str
    skipped_count: int
    indicators: _common_pb2.Artifact
    walks: _common_pb2.Artifact
    data_check: _common_pb2.Artifact
    def __init__(self, today: _Optional[_Union[OptimiserServiceEvaluateResponse.Score, _Mapping]] = ..., scores: _Optional[_Iterable[_Union[OptimiserServiceEvaluateResponse.Score, _Mapping]]] = ..., graph_id: _Optional[str] = ..., skipped_count: _Optional[int] = ..., indicators: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., walks: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class OptimiserServiceCompareRequest(_message.Message):
    __slots__ = ("search", "algorithms", "operators", "seeds")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    ALGORITHMS_FIELD_NUMBER: _ClassVar[int]
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    search: OptimiserServiceOptimiseRequest
    algorithms: _containers.RepeatedScalarFieldContainer[OptimiserServiceOptimiseRequest.Algorithm]
    operators: _containers.RepeatedScalarFieldContainer[OptimiserServiceOptimiseRequest.Operators]
    seeds: int
    def __init__(self, search: _Optional[_Union[OptimiserServiceOptimiseRequest, _Mapping]] = ..., algorithms: _Optional[_Iterable[_Union[OptimiserServiceOptimiseRequest.Algorithm, str]]] = ..., operators: _Optional[_Iterable[_Union[OptimiserServiceOptimiseRequest.Operators, str]]] = ..., seeds: _Optional[int] = ...) -> None: ...

class OptimiserServiceCompareResponse(_message.Message):
    __slots__ = ("runs", "tests", "standings", "winner")
    class Standing(_message.Message):
        __slots__ = ("contender", "hypervolume", "gd_plus", "igd_plus", "epsilon")
        CONTENDER_FIELD_NUMBER: _ClassVar[int]
        HYPERVOLUME_FIELD_NUMBER: _ClassVar[int]
        GD_PLUS_FIELD_NUMBER: _ClassVar[int]
        IGD_PLUS_FIELD_NUMBER: _ClassVar[int]
        EPSILON_FIELD_NUMBER: _ClassVar[int]
        contender: str
        hypervolume: float
        gd_plus: float
        igd_plus: float
        epsilon: float
        def __init__(self, contender: _Optional[str] = ..., hypervolume: _Optional[float] = ..., gd_plus: _Optional[float] = ..., igd_plus: _Optional[float] = ..., epsilon: _Optional[float] = ...) -> None: ...
    RUNS_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    STANDINGS_FIELD_NUMBER: _ClassVar[int]
    WINNER_FIELD_NUMBER: _ClassVar[int]
    runs: _common_pb2.Artifact
    tests: _common_pb2.Artifact
    standings: _containers.RepeatedCompositeFieldContainer[OptimiserServiceCompareResponse.Standing]
    winner: str
    def __init__(self, runs: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., tests: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., standings: _Optional[_Iterable[_Union[OptimiserServiceCompareResponse.Standing, _Mapping]]] = ..., winner: _Optional[str] = ...) -> None: ...
