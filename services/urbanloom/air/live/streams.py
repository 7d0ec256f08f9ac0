"""The two streams that air.proto declares: raw readings, and a record for each sensor."""

from urbanloom.runtime.platform import Platform
from urbanloom.runtime.state import Records
from urbanloom.v1.air_pb2 import SensorRecord

READINGS = "READINGS"
SENSORS = "SENSORS"


def sensor_records(platform: Platform, network: str) -> Records[SensorRecord]:
    """The records of a network's sensors, by the sensor's name."""
    return Records(platform.bus, network, SensorRecord, SENSORS)
