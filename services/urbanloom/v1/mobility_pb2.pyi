from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Engine(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENGINE_UNSPECIFIED: _ClassVar[Engine]
    ENGINE_BUILTIN: _ClassVar[Engine]
    ENGINE_MATSIM: _ClassVar[Engine]

class Rules(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RULES_UNSPECIFIED: _ClassVar[Rules]
    RULES_MATSIM_2019: _ClassVar[Rules]
    RULES_CURRENT: _ClassVar[Rules]
ENGINE_UNSPECIFIED: Engine
ENGINE_BUILTIN: Engine
ENGINE_MATSIM: Engine
RULES_UNSPECIFIED: Rules
RULES_MATSIM_2019: Rules
RULES_CURRENT: Rules

class Closure(_message.Message):
    __slots__ = ("areas", "links", "start_hour", "duration_h", "modes")
    AREAS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    START_HOUR_FIELD_NUMBER: _ClassVar[int]
    DURATION_H_FIELD_NUMBER: _ClassVar[int]
    MODES_FIELD_NUMBER: _ClassVar[int]
    areas: _containers.RepeatedScalarFieldContainer[str]
    links: _containers.RepeatedScalarFieldContainer[str]
    start_hour: float
    duration_h: float
    modes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, areas: _Optional[_Iterable[str]] = ..., links: _Optional[_Iterable[str]] = ..., start_hour: _Optional[float] = ..., duration_h: _Optional[float] = ..., modes: _Optional[_Iterable[str]] = ...) -> None: ...

class Emissions(_message.Message):
    __slots__ = ("hbefa", "hbefa_cold_start", "fleet")
    class FleetEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    HBEFA_FIELD_NUMBER: _ClassVar[int]
    HBEFA_COLD_START_FIELD_NUMBER: _ClassVar[int]
    FLEET_FIELD_NUMBER: _ClassVar[int]
    hbefa: _common_pb2.Source
    hbefa_cold_start: _common_pb2.Source
    fleet: _containers.ScalarMap[str, float]
    def __init__(self, hbefa: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., hbefa_cold_start: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., fleet: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Convergence(_message.Message):
    __slots__ = ("converged", "verdict", "score_drift_pct", "share_drift_points")
    CONVERGED_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SCORE_DRIFT_PCT_FIELD_NUMBER: _ClassVar[int]
    SHARE_DRIFT_POINTS_FIELD_NUMBER: _ClassVar[int]
    converged: bool
    verdict: str
    score_drift_pct: float
    share_drift_points: float
    def __init__(self, converged: _Optional[bool] = ..., verdict: _Optional[str] = ..., score_drift_pct: _Optional[float] = ..., share_drift_points: _Optional[float] = ...) -> None: ...

class ClosureCheck(_message.Message):
    __slots__ = ("verified", "links", "entries_before", "entries_after", "held_trips", "stuck_before", "stuck_after", "trips_inside", "transit_lines")
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_AFTER_FIELD_NUMBER: _ClassVar[int]
    HELD_TRIPS_FIELD_NUMBER: _ClassVar[int]
    STUCK_BEFORE_FIELD_NUMBER: _ClassVar[int]
    STUCK_AFTER_FIELD_NUMBER: _ClassVar[int]
    TRIPS_INSIDE_FIELD_NUMBER: _ClassVar[int]
    TRANSIT_LINES_FIELD_NUMBER: _ClassVar[int]
    verified: bool
    links: int
    entries_before: int
    entries_after: int
    held_trips: int
    stuck_before: int
    stuck_after: int
    trips_inside: int
    transit_lines: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, verified: _Optional[bool] = ..., links: _Optional[int] = ..., entries_before: _Optional[int] = ..., entries_after: _Optional[int] = ..., held_trips: _Optional[int] = ..., stuck_before: _Optional[int] = ..., stuck_after: _Optional[int] = ..., trips_inside: _Optional[int] = ..., transit_lines: _Optional[_Iterable[str]] = ...) -> None: ...

class ChangeCheck(_message.Message):
    __slots__ = ("change", "verified", "links", "entries_before", "entries_after")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_AFTER_FIELD_NUMBER: _ClassVar[int]
    change: str
    verified: bool
    links: int
    entries_before: int
    entries_after: int
    def __init__(self, change: _Optional[str] = ..., verified: _Optional[bool] = ..., links: _Optional[int] = ..., entries_before: _Optional[int] = ..., entries_after: _Optional[int] = ...) -> None: ...

class CountsMatch(_message.Message):
    __slots__ = ("counts", "links", "bias_pct", "error_pct", "geh_under_5_share")
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    BIAS_PCT_FIELD_NUMBER: _ClassVar[int]
    ERROR_PCT_FIELD_NUMBER: _ClassVar[int]
    GEH_UNDER_5_SHARE_FIELD_NUMBER: _ClassVar[int]
    counts: int
    links: int
    bias_pct: float
    error_pct: float
    geh_under_5_share: float
    def __init__(self, counts: _Optional[int] = ..., links: _Optional[int] = ..., bias_pct: _Optional[float] = ..., error_pct: _Optional[float] = ..., geh_under_5_share: _Optional[float] = ...) -> None: ...

class MobilityServiceBuildNetworkRequest(_message.Message):
    __slots__ = ("osm", "area", "speed_factor")
    OSM_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    SPEED_FACTOR_FIELD_NUMBER: _ClassVar[int]
    osm: _common_pb2.Source
    area: _common_pb2.Source
    speed_factor: float
    def __init__(self, osm: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., speed_factor: _Optional[float] = ...) -> None: ...

class MobilityServiceBuildNetworkResponse(_message.Message):
    __slots__ = ("network", "links", "node_count", "link_count", "length_km", "dropped_km", "tagged_speed_share", "crs", "data_check")
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    LINK_COUNT_FIELD_NUMBER: _ClassVar[int]
    LENGTH_KM_FIELD_NUMBER: _ClassVar[int]
    DROPPED_KM_FIELD_NUMBER: _ClassVar[int]
    TAGGED_SPEED_SHARE_FIELD_NUMBER: _ClassVar[int]
    CRS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    network: _common_pb2.Artifact
    links: _common_pb2.Artifact
    node_count: int
    link_count: int
    length_km: float
    dropped_km: float
    tagged_speed_share: float
    crs: str
    data_check: _common_pb2.Artifact
    def __init__(self, network: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., links: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., node_count: _Optional[int] = ..., link_count: _Optional[int] = ..., length_km: _Optional[float] = ..., dropped_km: _Optional[float] = ..., tagged_speed_share: _Optional[float] = ..., crs: _Optional[str] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class MobilityServiceFitRequest(_message.Message):
    __slots__ = ("sample", "totals", "categories")
    class CategoriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    sample: _common_pb2.Source
    totals: _containers.RepeatedCompositeFieldContainer[_common_pb2.Source]
    categories: _containers.ScalarMap[str, str]
    def __init__(self, sample: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., totals: _Optional[_Iterable[_Union[_common_pb2.Source, _Mapping]]] = ..., categories: _Optional[_Mapping[str, str]] = ...) -> None: ...

class MobilityServiceFitResponse(_message.Message):
    __slots__ = ("weights", "zones", "inconsistent_zones", "greatest_error", "warnings")
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    INCONSISTENT_ZONES_FIELD_NUMBER: _ClassVar[int]
    GREATEST_ERROR_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    weights: _common_pb2.Artifact
    zones: _common_pb2.Artifact
    inconsistent_zones: _containers.RepeatedScalarFieldContainer[str]
    greatest_error: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, weights: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., zones: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., inconsistent_zones: _Optional[_Iterable[str]] = ..., greatest_error: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class MobilityServiceSynthesiseRequest(_message.Message):
    __slots__ = ("network", "sample", "totals", "categories", "zones", "od", "buildings", "residents", "sample_share", "seed")
    class CategoriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    OD_FIELD_NUMBER: _ClassVar[int]
    BUILDINGS_FIELD_NUMBER: _ClassVar[int]
    RESIDENTS_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    network: _common_pb2.Source
    sample: _common_pb2.Source
    totals: _containers.RepeatedCompositeFieldContainer[_common_pb2.Source]
    categories: _containers.ScalarMap[str, str]
    zones: _common_pb2.Source
    od: _common_pb2.Source
    buildings: _common_pb2.Source
    residents: int
    sample_share: float
    seed: int
    def __init__(self, network: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., sample: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., totals: _Optional[_Iterable[_Union[_common_pb2.Source, _Mapping]]] = ..., categories: _Optional[_Mapping[str, str]] = ..., zones: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., od: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., buildings: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., residents: _Optional[int] = ..., sample_share: _Optional[float] = ..., seed: _Optional[int] = ...) -> None: ...

class MobilityServiceSynthesiseResponse(_message.Message):
    __slots__ = ("plans", "scenario", "persons", "zones", "person_count", "sample_share", "groups", "inconsistent_zones", "assumptions", "warnings", "homes", "data_check")
    class GroupsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    PLANS_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    PERSONS_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    PERSON_COUNT_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    INCONSISTENT_ZONES_FIELD_NUMBER: _ClassVar[int]
    ASSUMPTIONS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    HOMES_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    plans: _common_pb2.Artifact
    scenario: _common_pb2.Artifact
    persons: _common_pb2.Artifact
    zones: _common_pb2.Artifact
    person_count: int
    sample_share: float
    groups: _containers.ScalarMap[str, int]
    inconsistent_zones: _containers.RepeatedScalarFieldContainer[str]
    assumptions: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    homes: _common_pb2.Artifact
    data_check: _common_pb2.Artifact
    def __init__(self, plans: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., scenario: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., persons: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., zones: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., person_count: _Optional[int] = ..., sample_share: _Optional[float] = ..., groups: _Optional[_Mapping[str, int]] = ..., inconsistent_zones: _Optional[_Iterable[str]] = ..., assumptions: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., homes: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class MobilityServiceSimulateRequest(_message.Message):
    __slots__ = ("scenario", "config", "network", "plans", "facilities", "schedule", "transit_vehicles", "vehicles", "changes", "sample_share", "engine", "iterations", "seed", "areas", "closures", "seeds", "counts", "emissions", "write_events", "write_trips", "place_weight", "rules", "street_changes")
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    FACILITIES_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    TRANSIT_VEHICLES_FIELD_NUMBER: _ClassVar[int]
    VEHICLES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    CLOSURES_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    EMISSIONS_FIELD_NUMBER: _ClassVar[int]
    WRITE_EVENTS_FIELD_NUMBER: _ClassVar[int]
    WRITE_TRIPS_FIELD_NUMBER: _ClassVar[int]
    PLACE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    STREET_CHANGES_FIELD_NUMBER: _ClassVar[int]
    scenario: _common_pb2.Source
    config: _common_pb2.Source
    network: _common_pb2.Source
    plans: _common_pb2.Source
    facilities: _common_pb2.Source
    schedule: _common_pb2.Source
    transit_vehicles: _common_pb2.Source
    vehicles: _common_pb2.Source
    changes: _common_pb2.Source
    sample_share: float
    engine: Engine
    iterations: int
    seed: int
    areas: _common_pb2.Source
    closures: _containers.RepeatedCompositeFieldContainer[Closure]
    seeds: int
    counts: _common_pb2.Source
    emissions: Emissions
    write_events: bool
    write_trips: bool
    place_weight: float
    rules: Rules
    street_changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    def __init__(self, scenario: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., config: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., network: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., plans: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., facilities: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., schedule: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., transit_vehicles: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., vehicles: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., changes: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., sample_share: _Optional[float] = ..., engine: _Optional[_Union[Engine, str]] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., areas: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., closures: _Optional[_Iterable[_Union[Closure, _Mapping]]] = ..., seeds: _Optional[int] = ..., counts: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., emissions: _Optional[_Union[Emissions, _Mapping]] = ..., write_events: _Optional[bool] = ..., write_trips: _Optional[bool] = ..., place_weight: _Optional[float] = ..., rules: _Optional[_Union[Rules, str]] = ..., street_changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ...) -> None: ...

class MobilityServiceSimulateResponse(_message.Message):
    __slots__ = ("legs", "iterations", "links", "link_hours", "kpis", "counts", "trips", "persons", "stuck", "sample_share", "mean_score", "co2_kg", "nox_kg", "pm_kg", "mode_shares", "values", "changes", "convergence", "counts_match", "warnings", "scenario", "events", "engine", "closure", "noise", "indicators", "street_checks")
    class ModeSharesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class NoiseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    LEGS_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    LINK_HOURS_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    PERSONS_FIELD_NUMBER: _ClassVar[int]
    STUCK_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    MEAN_SCORE_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    NOX_KG_FIELD_NUMBER: _ClassVar[int]
    PM_KG_FIELD_NUMBER: _ClassVar[int]
    MODE_SHARES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CONVERGENCE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_MATCH_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    CLOSURE_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    INDICATORS_FIELD_NUMBER: _ClassVar[int]
    STREET_CHECKS_FIELD_NUMBER: _ClassVar[int]
    legs: _common_pb2.Artifact
    iterations: _common_pb2.Artifact
    links: _common_pb2.Artifact
    link_hours: _common_pb2.Artifact
    kpis: _common_pb2.Artifact
    counts: _common_pb2.Artifact
    trips: _common_pb2.Artifact
    persons: int
    stuck: int
    sample_share: float
    mean_score: float
    co2_kg: float
    nox_kg: float
    pm_kg: float
    mode_shares: _containers.ScalarMap[str, float]
    values: _containers.ScalarMap[str, float]
    changes: _containers.ScalarMap[str, float]
    convergence: Convergence
    counts_match: CountsMatch
    warnings: _containers.RepeatedScalarFieldContainer[str]
    scenario: _common_pb2.Artifact
    events: _common_pb2.Artifact
    engine: Engine
    closure: ClosureCheck
    noise: _containers.ScalarMap[str, float]
    indicators: _common_pb2.Artifact
    street_checks: _containers.RepeatedCompositeFieldContainer[ChangeCheck]
    def __init__(self, legs: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., iterations: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., links: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., link_hours: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., kpis: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., counts: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., trips: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., persons: _Optional[int] = ..., stuck: _Optional[int] = ..., sample_share: _Optional[float] = ..., mean_score: _Optional[float] = ..., co2_kg: _Optional[float] = ..., nox_kg: _Optional[float] = ..., pm_kg: _Optional[float] = ..., mode_shares: _Optional[_Mapping[str, float]] = ..., values: _Optional[_Mapping[str, float]] = ..., changes: _Optional[_Mapping[str, float]] = ..., convergence: _Optional[_Union[Convergence, _Mapping]] = ..., counts_match: _Optional[_Union[CountsMatch, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., scenario: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., events: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., engine: _Optional[_Union[Engine, str]] = ..., closure: _Optional[_Union[ClosureCheck, _Mapping]] = ..., noise: _Optional[_Mapping[str, float]] = ..., indicators: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., street_checks: _Optional[_Iterable[_Union[ChangeCheck, _Mapping]]] = ...) -> None: ...

class MobilityServiceAnalyseRequest(_message.Message):
    __slots__ = ("output", "sample_share", "baseline", "areas", "counts", "emissions", "write_trips")
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    EMISSIONS_FIELD_NUMBER: _ClassVar[int]
    WRITE_TRIPS_FIELD_NUMBER: _ClassVar[int]
    output: _common_pb2.Source
    sample_share: float
    baseline: _common_pb2.Source
    areas: _common_pb2.Source
    counts: _common_pb2.Source
    emissions: Emissions
    write_trips: bool
    def __init__(self, output: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., sample_share: _Optional[float] = ..., baseline: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., areas: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., counts: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., emissions: _Optional[_Union[Emissions, _Mapping]] = ..., write_trips: _Optional[bool] = ...) -> None: ...

class MobilityServiceAnalyseResponse(_message.Message):
    __slots__ = ("legs", "iterations", "links", "link_hours", "kpis", "counts", "trips", "persons", "stuck", "sample_share", "mean_score", "co2_kg", "nox_kg", "pm_kg", "mode_shares", "values", "changes", "convergence", "counts_match", "warnings")
    class ModeSharesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    LEGS_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    LINK_HOURS_FIELD_NUMBER: _ClassVar[int]
    KPIS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    PERSONS_FIELD_NUMBER: _ClassVar[int]
    STUCK_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SHARE_FIELD_NUMBER: _ClassVar[int]
    MEAN_SCORE_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    NOX_KG_FIELD_NUMBER: _ClassVar[int]
    PM_KG_FIELD_NUMBER: _ClassVar[int]
    MODE_SHARES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CONVERGENCE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_MATCH_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    legs: _common_pb2.Artifact
    iterations: _common_pb2.Artifact
    links: _common_pb2.Artifact
    link_hours: _common_pb2.Artifact
    kpis: _common_pb2.Artifact
    counts: _common_pb2.Artifact
    trips: _common_pb2.Artifact
    persons: int
    stuck: int
    sample_share: float
    mean_score: float
    co2_kg: float
    nox_kg: float
    pm_kg: float
    mode_shares: _containers.ScalarMap[str, float]
    values: _containers.ScalarMap[str, float]
    changes: _containers.ScalarMap[str, float]
    convergence: Convergence
    counts_match: CountsMatch
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, legs: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., iterations: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., links: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., link_hours: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., kpis: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., counts: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., trips: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., persons: _Optional[int] = ..., stuck: _Optional[int] = ..., sample_share: _Optional[float] = ..., mean_score: _Optional[float] = ..., co2_kg: _Optional[float] = ..., nox_kg: _Optional[float] = ..., pm_kg: _Optional[float] = ..., mode_shares: _Optional[_Mapping[str, float]] = ..., values: _Optional[_Mapping[str, float]] = ..., changes: _Optional[_Mapping[str, float]] = ..., convergence: _Optional[_Union[Convergence, _Mapping]] = ..., counts_match: _Optional[_Union[CountsMatch, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class MobilityServiceSweepRequest(_message.Message):
    __slots__ = ("baseline", "areas", "combinations", "start_hours", "durations_h", "samples", "policies", "iterations", "seed", "repeated_policies", "seeds", "engine", "emissions", "modes")
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    COMBINATIONS_FIELD_NUMBER: _ClassVar[int]
    START_HOURS_FIELD_NUMBER: _ClassVar[int]
    DURATIONS_H_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    REPEATED_POLICIES_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    EMISSIONS_FIELD_NUMBER: _ClassVar[int]
    MODES_FIELD_NUMBER: _ClassVar[int]
    baseline: _common_pb2.Source
    areas: _common_pb2.Source
    combinations: _containers.RepeatedScalarFieldContainer[str]
    start_hours: _containers.RepeatedScalarFieldContainer[float]
    durations_h: _containers.RepeatedScalarFieldContainer[float]
    samples: int
    policies: _common_pb2.Source
    iterations: int
    seed: int
    repeated_policies: int
    seeds: int
    engine: Engine
    emissions: Emissions
    modes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, baseline: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., areas: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., combinations: _Optional[_Iterable[str]] = ..., start_hours: _Optional[_Iterable[float]] = ..., durations_h: _Optional[_Iterable[float]] = ..., samples: _Optional[int] = ..., policies: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., repeated_policies: _Optional[int] = ..., seeds: _Optional[int] = ..., engine: _Optional[_Union[Engine, str]] = ..., emissions: _Optional[_Union[Emissions, _Mapping]] = ..., modes: _Optional[_Iterable[str]] = ...) -> None: ...

class MobilityServiceSweepResponse(_message.Message):
    __slots__ = ("runs", "space", "noise", "areas", "streets", "run_count", "policy_count", "unverified", "engine", "warnings", "repeated_count")
    RUNS_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    STREETS_FIELD_NUMBER: _ClassVar[int]
    RUN_COUNT_FIELD_NUMBER: _ClassVar[int]
    POLICY_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNVERIFIED_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    REPEATED_COUNT_FIELD_NUMBER: _ClassVar[int]
    runs: _common_pb2.Artifact
    space: _common_pb2.Artifact
    noise: _common_pb2.Artifact
    areas: _common_pb2.Artifact
    streets: _common_pb2.Artifact
    run_count: int
    policy_count: int
    unverified: int
    engine: Engine
    warnings: _containers.RepeatedScalarFieldContainer[str]
    repeated_count: int
    def __init__(self, runs: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., space: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., noise: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., areas: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., streets: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., run_count: _Optional[int] = ..., policy_count: _Optional[int] = ..., unverified: _Optional[int] = ..., engine: _Optional[_Union[Engine, str]] = ..., warnings: _Optional[_Iterable[str]] = ..., repeated_count: _Optional[int] = ...) -> None: ...

class MobilityServiceTrialRequest(_message.Message):
    __slots__ = ("scenario", "iterations", "seed", "engine", "emissions", "areas", "closure", "baseline_day", "selected_plans")
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    EMISSIONS_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    CLOSURE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_DAY_FIELD_NUMBER: _ClassVar[int]
    SELECTED_PLANS_FIELD_NUMBER: _ClassVar[int]
    scenario: _common_pb2.Source
    iterations: int
    seed: int
    engine: Engine
    emissions: Emissions
    areas: _common_pb2.Source
    closure: Closure
    baseline_day: _common_pb2.Source
    selected_plans: bool
    def __init__(self, scenario: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., engine: _Optional[_Union[Engine, str]] = ..., emissions: _Optional[_Union[Emissions, _Mapping]] = ..., areas: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., closure: _Optional[_Union[Closure, _Mapping]] = ..., baseline_day: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., selected_plans: _Optional[bool] = ...) -> None: ...

class MobilityServiceTrialResponse(_message.Message):
    __slots__ = ("day", "changes", "closure", "plans")
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    DAY_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CLOSURE_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    day: _common_pb2.Artifact
    changes: _containers.ScalarMap[str, float]
    closure: ClosureCheck
    plans: _common_pb2.Artifact
    def __init__(self, day: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., changes: _Optional[_Mapping[str, float]] = ..., closure: _Optional[_Union[ClosureCheck, _Mapping]] = ..., plans: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
