from google.longrunning import operations_pb2 as _operations_pb2
from urbanloom.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FeatureSet(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FEATURE_SET_UNSPECIFIED: _ClassVar[FeatureSet]
    FEATURE_SET_CONTEXT: _ClassVar[FeatureSet]
    FEATURE_SET_THESIS: _ClassVar[FeatureSet]

class Classifier(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CLASSIFIER_UNSPECIFIED: _ClassVar[Classifier]
    CLASSIFIER_NETWORKS: _ClassVar[Classifier]
    CLASSIFIER_FOREST: _ClassVar[Classifier]
FEATURE_SET_UNSPECIFIED: FeatureSet
FEATURE_SET_CONTEXT: FeatureSet
FEATURE_SET_THESIS: FeatureSet
CLASSIFIER_UNSPECIFIED: Classifier
CLASSIFIER_NETWORKS: Classifier
CLASSIFIER_FOREST: Classifier

class LabelledImage(_message.Message):
    __slots__ = ("image", "labels")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    image: _common_pb2.Source
    labels: _common_pb2.Source
    def __init__(self, image: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., labels: _Optional[_Union[_common_pb2.Source, _Mapping]] = ...) -> None: ...

class PixelWindow(_message.Message):
    __slots__ = ("row", "column", "rows", "columns")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    row: int
    column: int
    rows: int
    columns: int
    def __init__(self, row: _Optional[int] = ..., column: _Optional[int] = ..., rows: _Optional[int] = ..., columns: _Optional[int] = ...) -> None: ...

class Outline(_message.Message):
    __slots__ = ("points", "name")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[_common_pb2.Point]
    name: str
    def __init__(self, points: _Optional[_Iterable[_Union[_common_pb2.Point, _Mapping]]] = ..., name: _Optional[str] = ...) -> None: ...

class LandcoverServiceSegmentRequest(_message.Message):
    __slots__ = ("image", "bands", "scale", "features", "write_objects")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    WRITE_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    image: _common_pb2.Source
    bands: _containers.RepeatedScalarFieldContainer[str]
    scale: float
    features: FeatureSet
    write_objects: bool
    def __init__(self, image: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., bands: _Optional[_Iterable[str]] = ..., scale: _Optional[float] = ..., features: _Optional[_Union[FeatureSet, str]] = ..., write_objects: _Optional[bool] = ...) -> None: ...

class LandcoverServiceSegmentResponse(_message.Message):
    __slots__ = ("segments", "objects", "scale", "counts", "bands")
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    segments: _common_pb2.Artifact
    objects: _common_pb2.Artifact
    scale: float
    counts: _containers.RepeatedScalarFieldContainer[int]
    bands: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, segments: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., objects: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., scale: _Optional[float] = ..., counts: _Optional[_Iterable[int]] = ..., bands: _Optional[_Iterable[str]] = ...) -> None: ...

class LandcoverServiceTrainRequest(_message.Message):
    __slots__ = ("examples", "table", "bands", "classes", "scale", "features", "classifier", "compare", "seed")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Codes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Codes, _Mapping]] = ...) -> None: ...
    EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    examples: _containers.RepeatedCompositeFieldContainer[LabelledImage]
    table: _common_pb2.Source
    bands: _containers.RepeatedScalarFieldContainer[str]
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    scale: float
    features: FeatureSet
    classifier: Classifier
    compare: bool
    seed: int
    def __init__(self, examples: _Optional[_Iterable[_Union[LabelledImage, _Mapping]]] = ..., table: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., bands: _Optional[_Iterable[str]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ..., scale: _Optional[float] = ..., features: _Optional[_Union[FeatureSet, str]] = ..., classifier: _Optional[_Union[Classifier, str]] = ..., compare: _Optional[bool] = ..., seed: _Optional[int] = ...) -> None: ...

class LandcoverServiceTrainResponse(_message.Message):
    __slots__ = ("model", "classes", "confusion", "importance", "comparison", "accuracy", "kappa", "mean_iou", "baseline_accuracy", "legend", "objects", "feature_count", "scale", "bands", "spatial_folds", "warnings")
    class LegendEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CONFUSION_FIELD_NUMBER: _ClassVar[int]
    IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    KAPPA_FIELD_NUMBER: _ClassVar[int]
    MEAN_IOU_FIELD_NUMBER: _ClassVar[int]
    BASELINE_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    LEGEND_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    FEATURE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    SPATIAL_FOLDS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Artifact
    classes: _common_pb2.Artifact
    confusion: _common_pb2.Artifact
    importance: _common_pb2.Artifact
    comparison: _common_pb2.Artifact
    accuracy: float
    kappa: float
    mean_iou: float
    baseline_accuracy: float
    legend: _containers.ScalarMap[str, int]
    objects: int
    feature_count: int
    scale: float
    bands: _containers.RepeatedScalarFieldContainer[str]
    spatial_folds: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., classes: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., confusion: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., importance: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., comparison: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., accuracy: _Optional[float] = ..., kappa: _Optional[float] = ..., mean_iou: _Optional[float] = ..., baseline_accuracy: _Optional[float] = ..., legend: _Optional[_Mapping[str, int]] = ..., objects: _Optional[int] = ..., feature_count: _Optional[int] = ..., scale: _Optional[float] = ..., bands: _Optional[_Iterable[str]] = ..., spatial_folds: _Optional[bool] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class LandcoverServiceClassifyRequest(_message.Message):
    __slots__ = ("model", "image", "table", "write_objects", "uncertain_count", "tile_px", "window")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    WRITE_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_COUNT_FIELD_NUMBER: _ClassVar[int]
    TILE_PX_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    model: _common_pb2.Source
    image: _common_pb2.Source
    table: _common_pb2.Source
    write_objects: bool
    uncertain_count: int
    tile_px: int
    window: PixelWindow
    def __init__(self, model: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., image: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., table: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., write_objects: _Optional[bool] = ..., uncertain_count: _Optional[int] = ..., tile_px: _Optional[int] = ..., window: _Optional[_Union[PixelWindow, _Mapping]] = ...) -> None: ...

class LandcoverServiceClassifyResponse(_message.Message):
    __slots__ = ("land_cover", "confidence", "objects", "uncertain", "preview", "table", "legend", "area_ha", "pixels", "mean_confidence", "unlike_share", "accuracy", "warnings")
    class LegendEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class AreaHaEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    LEGEND_FIELD_NUMBER: _ClassVar[int]
    AREA_HA_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    MEAN_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    UNLIKE_SHARE_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    land_cover: _common_pb2.Artifact
    confidence: _common_pb2.Artifact
    objects: _common_pb2.Artifact
    uncertain: _common_pb2.Artifact
    preview: _common_pb2.Artifact
    table: _common_pb2.Artifact
    legend: _containers.ScalarMap[str, int]
    area_ha: _containers.ScalarMap[str, float]
    pixels: int
    mean_confidence: float
    unlike_share: float
    accuracy: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, land_cover: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., confidence: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., objects: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., uncertain: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., preview: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., table: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., legend: _Optional[_Mapping[str, int]] = ..., area_ha: _Optional[_Mapping[str, float]] = ..., pixels: _Optional[int] = ..., mean_confidence: _Optional[float] = ..., unlike_share: _Optional[float] = ..., accuracy: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class LandcoverServiceAssessRequest(_message.Message):
    __slots__ = ("land_cover", "labels", "classes")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Codes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Codes, _Mapping]] = ...) -> None: ...
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    land_cover: _common_pb2.Source
    labels: _common_pb2.Source
    classes: _containers.MessageMap[str, _common_pb2.Codes]
    def __init__(self, land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., labels: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., classes: _Optional[_Mapping[str, _common_pb2.Codes]] = ...) -> None: ...

class LandcoverServiceAssessResponse(_message.Message):
    __slots__ = ("classes", "confusion", "accuracy", "kappa", "mean_iou", "baseline_accuracy", "adjusted_accuracy", "adjusted_accuracy_low", "adjusted_accuracy_high", "pixels", "warnings")
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CONFUSION_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    KAPPA_FIELD_NUMBER: _ClassVar[int]
    MEAN_IOU_FIELD_NUMBER: _ClassVar[int]
    BASELINE_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    ADJUSTED_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    ADJUSTED_ACCURACY_LOW_FIELD_NUMBER: _ClassVar[int]
    ADJUSTED_ACCURACY_HIGH_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    classes: _common_pb2.Artifact
    confusion: _common_pb2.Artifact
    accuracy: float
    kappa: float
    mean_iou: float
    baseline_accuracy: float
    adjusted_accuracy: float
    adjusted_accuracy_low: float
    adjusted_accuracy_high: float
    pixels: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, classes: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., confusion: _Optional[_Union[_common_pb2.Artifact, _Mapping]] = ..., accuracy: _Optional[float] = ..., kappa: _Optional[float] = ..., mean_iou: _Optional[float] = ..., baseline_accuracy: _Optional[float] = ..., adjusted_accuracy: _Optional[float] = ..., adjusted_accuracy_low: _Optional[float] = ..., adjusted_accuracy_high: _Optional[float] = ..., pixels: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class LandcoverServiceSummariseRequest(_message.Message):
    __slots__ = ("land_cover", "areas", "outlines")
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    OUTLINES_FIELD_NUMBER: _ClassVar[int]
    land_cover: _common_pb2.Source
    areas: _common_pb2.Source
    outlines: _containers.RepeatedCompositeFieldContainer[Outline]
    def __init__(self, land_cover: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., areas: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., outlines: _Optional[_Iterable[_Union[Outline, _Mapping]]] = ...) -> None: ...

class AreaCover(_message.Message):
    __slots__ = ("name", "shares", "mapped_ha", "area_ha")
    class SharesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    MAPPED_HA_FIELD_NUMBER: _ClassVar[int]
    AREA_HA_FIELD_NUMBER: _ClassVar[int]
    name: str
    shares: _containers.ScalarMap[str, float]
    mapped_ha: float
    area_ha: float
    def __init__(self, name: _Optional[str] = ..., shares: _Optional[_Mapping[str, float]] = ..., mapped_ha: _Optional[float] = ..., area_ha: _Optional[float] = ...) -> None: ...

class LandcoverServiceSummariseResponse(_message.Message):
    __slots__ = ("areas", "land_cover_id")
    AREAS_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_ID_FIELD_NUMBER: _ClassVar[int]
    areas: _containers.RepeatedCompositeFieldContainer[AreaCover]
    land_cover_id: str
    def __init__(self, areas: _Optional[_Iterable[_Union[AreaCover, _Mapping]]] = ..., land_cover_id: _Optional[str] = ...) -> None: ...
