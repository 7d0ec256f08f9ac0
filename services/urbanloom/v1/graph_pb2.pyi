from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import changes_pb2 as _changes_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from urbanloom.v1 import walking_pb2 as _walking_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GraphServiceBuildRequest(_message.Message):
    __slots__ = ("streets", "terrain", "area", "min_terrain_share")
    STREETS_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    MIN_TERRAIN_SHARE_FIELD_NUMBER: _ClassVar[int]
    streets: _common_pb2.Source
    terrain: _common_pb2.Source
    area: _common_pb2.Source
    min_terrain_share: float
    def __init__(self, streets: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., terrain: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., area: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., min_terrain_share: _Optional[float] = ...) -> None: ...

class GraphServiceBuildResponse(_message.Message):
    __slots__ = ("graph", "barriers", "segments", "length_km", "dropped_km", "missing_nodes", "terrain_share", "terrain_cell_m", "flights", "flights_estimated", "barriers_on_terrain_alone", "warnings", "data_check")
    class DroppedKmEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BARRIERS_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    LENGTH_KM_FIELD_NUMBER: _ClassVar[int]
    DROPPED_KM_FIELD_NUMBER: _ClassVar[int]
    MISSING_NODES_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_SHARE_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_CELL_M_FIELD_NUMBER: _ClassVar[int]
    FLIGHTS_FIELD_NUMBER: _ClassVar[int]
    FLIGHTS_ESTIMATED_FIELD_NUMBER: _ClassVar[int]
    BARRIERS_ON_TERRAIN_ALONE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Artifact
    barriers: _common_pb2.Artifact
    segments: int
    length_km: float
    dropped_km: _containers.ScalarMap[str, float]
    missing_nodes: int
    terrain_share: float
    terrain_cell_m: float
    flights: int
    flights_estimated: int
    barriers_on_terrain_alone: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    data_check: _common_pb2.Artifact
    def __init__(self, graph: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., barriers: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., segments: _Optional[int] = ..., length_km: _Optional[float] = ..., dropped_km: _Optional[_Mapping[str, float]] = ..., missing_nodes: _Optional[int] = ..., terrain_share: _Optional[float] = ..., terrain_cell_m: _Optional[float] = ..., flights: _Optional[int] = ..., flights_estimated: _Optional[int] = ..., barriers_on_terrain_alone: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class GraphServiceAnnotateRequest(_message.Message):
    __slots__ = ("graph", "noise", "air", "heat", "max_line_distance_m", "max_station_distance_m")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    AIR_FIELD_NUMBER: _ClassVar[int]
    HEAT_FIELD_NUMBER: _ClassVar[int]
    MAX_LINE_DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    MAX_STATION_DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    noise: _common_pb2.Source
    air: _common_pb2.Source
    heat: _common_pb2.Source
    max_line_distance_m: float
    max_station_distance_m: float
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., noise: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., air: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., heat: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., max_line_distance_m: _Optional[float] = ..., max_station_distance_m: _Optional[float] = ...) -> None: ...

class GraphServiceAnnotateResponse(_message.Message):
    __slots__ = ("graph", "coverage", "data_check")
    class Coverage(_message.Message):
        __slots__ = ("method", "share", "mean", "gap_level")
        METHOD_FIELD_NUMBER: _ClassVar[int]
        SHARE_FIELD_NUMBER: _ClassVar[int]
        MEAN_FIELD_NUMBER: _ClassVar[int]
        GAP_LEVEL_FIELD_NUMBER: _ClassVar[int]
        method: str
        share: float
        mean: float
        gap_level: float
        def __init__(self, method: _Optional[str] = ..., share: _Optional[float] = ..., mean: _Optional[float] = ..., gap_level: _Optional[float] = ...) -> None: ...
    class CoverageEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: GraphServiceAnnotateResponse.Coverage
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[GraphServiceAnnotateResponse.Coverage, _Mapping]] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Artifact
    coverage: _containers.MessageMap[str, GraphServiceAnnotateResponse.Coverage]
    data_check: _common_pb2.Artifact
    def __init__(self, graph: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., coverage: _Optional[_Mapping[str, GraphServiceAnnotateResponse.Coverage]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class GraphServiceExportRequest(_message.Message):
    __slots__ = ("graph", "walker")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    walker: _walking_pb2.Walker
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ...) -> None: ...

class GraphServiceExportResponse(_message.Message):
    __slots__ = ("network", "streets")
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    STREETS_FIELD_NUMBER: _ClassVar[int]
    network: _common_pb2.Artifact
    streets: _common_pb2.Artifact
    def __init__(self, network: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., streets: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...

class GraphServiceRouteRequest(_message.Message):
    __slots__ = ("graph", "trips", "walker", "weights", "plan", "catalogue", "max_snap_m", "legs")
    class Trip(_message.Message):
        __slots__ = ("origin", "destination")
        ORIGIN_FIELD_NUMBER: _ClassVar[int]
        DESTINATION_FIELD_NUMBER: _ClassVar[int]
        origin: _common_pb2.Point
        destination: _common_pb2.Point
        def __init__(self, origin: _Optional[_Union[_common_pb2.Point, _Mapping]] = ..., destination: _Optional[_Union[_common_pb2.Point, _Mapping]] = ...) -> None: ...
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
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    CATALOGUE_FIELD_NUMBER: _ClassVar[int]
    MAX_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    LEGS_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    trips: _containers.RepeatedCompositeFieldContainer[GraphServiceRouteRequest.Trip]
    walker: _walking_pb2.Walker
    weights: _containers.ScalarMap[str, float]
    plan: _common_pb2.Source
    catalogue: _containers.MessageMap[str, _walking_pb2.AssetTerms]
    max_snap_m: float
    legs: bool
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., trips: _Optional[_Iterable[_Union[GraphServiceRouteRequest.Trip, _Mapping]]] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ..., weights: _Optional[_Mapping[str, float]] = ..., plan: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., catalogue: _Optional[_Mapping[str, _walking_pb2.AssetTerms]] = ..., max_snap_m: _Optional[float] = ..., legs: _Optional[bool] = ...) -> None: ...

class GraphServiceRouteResponse(_message.Message):
    __slots__ = ("routes", "graph_id")
    class Leg(_message.Message):
        __slots__ = ("name", "osm_id", "highway", "kind", "structure", "length_m")
        NAME_FIELD_NUMBER: _ClassVar[int]
        OSM_ID_FIELD_NUMBER: _ClassVar[int]
        HIGHWAY_FIELD_NUMBER: _ClassVar[int]
        KIND_FIELD_NUMBER: _ClassVar[int]
        STRUCTURE_FIELD_NUMBER: _ClassVar[int]
        LENGTH_M_FIELD_NUMBER: _ClassVar[int]
        name: str
        osm_id: str
        highway: str
        kind: str
        structure: str
        length_m: float
        def __init__(self, name: _Optional[str] = ..., osm_id: _Optional[str] = ..., highway: _Optional[str] = ..., kind: _Optional[str] = ..., structure: _Optional[str] = ..., length_m: _Optional[float] = ...) -> None: ...
    class Route(_message.Message):
        __slots__ = ("reachable", "walk", "length_m", "wkt", "legs")
        REACHABLE_FIELD_NUMBER: _ClassVar[int]
        WALK_FIELD_NUMBER: _ClassVar[int]
        LENGTH_M_FIELD_NUMBER: _ClassVar[int]
        WKT_FIELD_NUMBER: _ClassVar[int]
        LEGS_FIELD_NUMBER: _ClassVar[int]
        reachable: bool
        walk: _walking_pb2.Walk
        length_m: float
        wkt: str
        legs: _containers.RepeatedCompositeFieldContainer[GraphServiceRouteResponse.Leg]
        def __init__(self, reachable: _Optional[bool] = ..., walk: _Optional[_Union[_walking_pb2.Walk, _Mapping]] = ..., length_m: _Optional[float] = ..., wkt: _Optional[str] = ..., legs: _Optional[_Iterable[_Union[GraphServiceRouteResponse.Leg, _Mapping]]] = ...) -> None: ...
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    routes: _containers.RepeatedCompositeFieldContainer[GraphServiceRouteResponse.Route]
    graph_id: str
    def __init__(self, routes: _Optional[_Iterable[_Union[GraphServiceRouteResponse.Route, _Mapping]]] = ..., graph_id: _Optional[str] = ...) -> None: ...

class GraphServiceReachRequest(_message.Message):
    __slots__ = ("graph", "origins", "minutes", "destinations", "walker", "plan", "catalogue", "max_snap_m")
    class CatalogueEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _walking_pb2.AssetTerms
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_walking_pb2.AssetTerms, _Mapping]] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    MINUTES_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    WALKER_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    CATALOGUE_FIELD_NUMBER: _ClassVar[int]
    MAX_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    graph: _common_pb2.Source
    origins: _containers.RepeatedCompositeFieldContainer[_common_pb2.Point]
    minutes: float
    destinations: _common_pb2.Source
    walker: _walking_pb2.Walker
    plan: _common_pb2.Source
    catalogue: _containers.MessageMap[str, _walking_pb2.AssetTerms]
    max_snap_m: float
    def __init__(self, graph: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., origins: _Optional[_Iterable[_Union[_common_pb2.Point, _Mapping]]] = ..., minutes: _Optional[float] = ..., destinations: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., walker: _Optional[_Union[_walking_pb2.Walker, _Mapping]] = ..., plan: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., catalogue: _Optional[_Mapping[str, _walking_pb2.AssetTerms]] = ..., max_snap_m: _Optional[float] = ...) -> None: ...

class GraphServiceReachResponse(_message.Message):
    __slots__ = ("reaches", "graph_id")
    class Reached(_message.Message):
        __slots__ = ("name", "walk_s")
        NAME_FIELD_NUMBER: _ClassVar[int]
        WALK_S_FIELD_NUMBER: _ClassVar[int]
        name: str
        walk_s: float
        def __init__(self, name: _Optional[str] = ..., walk_s: _Optional[float] = ...) -> None: ...
    class Reach(_message.Message):
        __slots__ = ("street_km", "wkt", "destinations", "weight")
        STREET_KM_FIELD_NUMBER: _ClassVar[int]
        WKT_FIELD_NUMBER: _ClassVar[int]
        DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
        WEIGHT_FIELD_NUMBER: _ClassVar[int]
        street_km: float
        wkt: str
        destinations: _containers.RepeatedCompositeFieldContainer[GraphServiceReachResponse.Reached]
        weight: float
        def __init__(self, street_km: _Optional[float] = ..., wkt: _Optional[str] = ..., destinations: _Optional[_Iterable[_Union[GraphServiceReachResponse.Reached, _Mapping]]] = ..., weight: _Optional[float] = ...) -> None: ...
    REACHES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    reaches: _containers.RepeatedCompositeFieldContainer[GraphServiceReachResponse.Reach]
    graph_id: str
    def __init__(self, reaches: _Optional[_Iterable[_Union[GraphServiceReachResponse.Reach, _Mapping]]] = ..., graph_id: _Optional[str] = ...) -> None: ...

class GraphServiceFindPlacesRequest(_message.Message):
    __slots__ = ("osm", "most_origins")
    OSM_FIELD_NUMBER: _ClassVar[int]
    MOST_ORIGINS_FIELD_NUMBER: _ClassVar[int]
    osm: _common_pb2.Source
    most_origins: int
    def __init__(self, osm: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., most_origins: _Optional[int] = ...) -> None: ...

class GraphServiceFindPlacesResponse(_message.Message):
    __slots__ = ("origins", "destinations", "origin_count", "destination_count", "warnings", "data_check")
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_COUNT_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_COUNT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DATA_CHECK_FIELD_NUMBER: _ClassVar[int]
    origins: _common_pb2.Artifact
    destinations: _common_pb2.Artifact
    origin_count: int
    destination_count: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    data_check: _common_pb2.Artifact
    def __init__(self, origins: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., destinations: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., origin_count: _Optional[int] = ..., destination_count: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., data_check: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ...) -> None: ...
