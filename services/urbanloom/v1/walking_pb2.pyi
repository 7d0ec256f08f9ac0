from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Walker(_message.Message):
    __slots__ = ("preset", "top_speed_ms", "steep_deg", "barrier_factor", "takes_steps")
    class Preset(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        PRESET_UNSPECIFIED: _ClassVar[Walker.Preset]
        PRESET_OLDER: _ClassVar[Walker.Preset]
        PRESET_ADULT: _ClassVar[Walker.Preset]
        PRESET_WHEELCHAIR: _ClassVar[Walker.Preset]
    PRESET_UNSPECIFIED: Walker.Preset
    PRESET_OLDER: Walker.Preset
    PRESET_ADULT: Walker.Preset
    PRESET_WHEELCHAIR: Walker.Preset
    PRESET_FIELD_NUMBER: _ClassVar[int]
    TOP_SPEED_MS_FIELD_NUMBER: _ClassVar[int]
    STEEP_DEG_FIELD_NUMBER: _ClassVar[int]
    BARRIER_FACTOR_FIELD_NUMBER: _ClassVar[int]
    TAKES_STEPS_FIELD_NUMBER: _ClassVar[int]
    preset: Walker.Preset
    top_speed_ms: float
    steep_deg: float
    barrier_factor: float
    takes_steps: bool
    def __init__(self, preset: _Optional[_Union[Walker.Preset, str]] = ..., top_speed_ms: _Optional[float] = ..., steep_deg: _Optional[float] = ..., barrier_factor: _Optional[float] = ..., takes_steps: _Optional[bool] = ...) -> None: ...

class AssetTerms(_message.Message):
    __slots__ = ("fixed_eur", "per_m_eur", "max_length_m", "running_eur_per_year", "running_share_per_year", "speed_ms", "wait_s", "min_deg", "max_deg", "min_rise_m", "leaves", "cooling_c")
    FIXED_EUR_FIELD_NUMBER: _ClassVar[int]
    PER_M_EUR_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    RUNNING_EUR_PER_YEAR_FIELD_NUMBER: _ClassVar[int]
    RUNNING_SHARE_PER_YEAR_FIELD_NUMBER: _ClassVar[int]
    SPEED_MS_FIELD_NUMBER: _ClassVar[int]
    WAIT_S_FIELD_NUMBER: _ClassVar[int]
    MIN_DEG_FIELD_NUMBER: _ClassVar[int]
    MAX_DEG_FIELD_NUMBER: _ClassVar[int]
    MIN_RISE_M_FIELD_NUMBER: _ClassVar[int]
    LEAVES_FIELD_NUMBER: _ClassVar[int]
    COOLING_C_FIELD_NUMBER: _ClassVar[int]
    fixed_eur: float
    per_m_eur: float
    max_length_m: float
    running_eur_per_year: float
    running_share_per_year: float
    speed_ms: float
    wait_s: float
    min_deg: float
    max_deg: float
    min_rise_m: float
    leaves: float
    cooling_c: float
    def __init__(self, fixed_eur: _Optional[float] = ..., per_m_eur: _Optional[float] = ..., max_length_m: _Optional[float] = ..., running_eur_per_year: _Optional[float] = ..., running_share_per_year: _Optional[float] = ..., speed_ms: _Optional[float] = ..., wait_s: _Optional[float] = ..., min_deg: _Optional[float] = ..., max_deg: _Optional[float] = ..., min_rise_m: _Optional[float] = ..., leaves: _Optional[float] = ..., cooling_c: _Optional[float] = ...) -> None: ...

class Walk(_message.Message):
    __slots__ = ("effort_s", "walk_s", "barrier_m", "noise", "air", "heat")
    EFFORT_S_FIELD_NUMBER: _ClassVar[int]
    WALK_S_FIELD_NUMBER: _ClassVar[int]
    BARRIER_M_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    AIR_FIELD_NUMBER: _ClassVar[int]
    HEAT_FIELD_NUMBER: _ClassVar[int]
    effort_s: float
    walk_s: float
    barrier_m: float
    noise: float
    air: float
    heat: float
    def __init__(self, effort_s: _Optional[float] = ..., walk_s: _Optional[float] = ..., barrier_m: _Optional[float] = ..., noise: _Optional[float] = ..., air: _Optional[float] = ..., heat: _Optional[float] = ...) -> None: ...
