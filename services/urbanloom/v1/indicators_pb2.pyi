from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Indicator(_message.Message):
    __slots__ = ("name", "title", "step", "unit", "better", "today", "after", "change", "change_low", "change_high", "verdict", "basis")
    class Better(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        BETTER_UNSPECIFIED: _ClassVar[Indicator.Better]
        BETTER_LOWER: _ClassVar[Indicator.Better]
        BETTER_HIGHER: _ClassVar[Indicator.Better]
    BETTER_UNSPECIFIED: Indicator.Better
    BETTER_LOWER: Indicator.Better
    BETTER_HIGHER: Indicator.Better
    class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        VERDICT_UNSPECIFIED: _ClassVar[Indicator.Verdict]
        VERDICT_BETTER: _ClassVar[Indicator.Verdict]
        VERDICT_WORSE: _ClassVar[Indicator.Verdict]
        VERDICT_NO_CHANGE: _ClassVar[Indicator.Verdict]
        VERDICT_UNKNOWN: _ClassVar[Indicator.Verdict]
    VERDICT_UNSPECIFIED: Indicator.Verdict
    VERDICT_BETTER: Indicator.Verdict
    VERDICT_WORSE: Indicator.Verdict
    VERDICT_NO_CHANGE: Indicator.Verdict
    VERDICT_UNKNOWN: Indicator.Verdict
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    BETTER_FIELD_NUMBER: _ClassVar[int]
    TODAY_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    CHANGE_LOW_FIELD_NUMBER: _ClassVar[int]
    CHANGE_HIGH_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    step: str
    unit: str
    better: Indicator.Better
    today: float
    after: float
    change: float
    change_low: float
    change_high: float
    verdict: Indicator.Verdict
    basis: str
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., step: _Optional[str] = ..., unit: _Optional[str] = ..., better: _Optional[_Union[Indicator.Better, str]] = ..., today: _Optional[float] = ..., after: _Optional[float] = ..., change: _Optional[float] = ..., change_low: _Optional[float] = ..., change_high: _Optional[float] = ..., verdict: _Optional[_Union[Indicator.Verdict, str]] = ..., basis: _Optional[str] = ...) -> None: ...
