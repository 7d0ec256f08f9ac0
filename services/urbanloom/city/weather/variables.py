"""The quantities that weather is read in. Every format gives a table with some of these columns."""

from dataclasses import replace

from urbanloom.formats.units import AIR_TEMPERATURE, RELATIVE_HUMIDITY, Quantity

_WIND_COMPONENT = Quantity("a component of the wind", "m/s", -80, 80)
QUANTITIES = {
    "temperature_c": AIR_TEMPERATURE,
    "dew_point_c": replace(AIR_TEMPERATURE, name="a dew point"),
    "relative_humidity_pct": RELATIVE_HUMIDITY,
    "humidity_gkg": Quantity("a specific humidity", "g/kg", 0, 50),
    "pressure_hpa": Quantity("an air pressure", "hPa", 400, 1100),
    "wind_u_ms": _WIND_COMPONENT,
    "wind_v_ms": _WIND_COMPONENT,
    "wind_ms": Quantity("a wind speed", "m/s", 0, 80),
    "wind_kmh": Quantity("a wind speed", "km/h", 0, 290),
    "wind_direction": Quantity("a direction", "degree", 0, 360),
    # Rain and sunshine come as totals since the row before, or as rates.
    "rain_mm": Quantity("rain", "mm", -0.1, 400),
    "rain_mm_h": Quantity("a rate of rain", "mm/h", -0.1, 400),
    "radiation_jm2": Quantity("a sum of sunshine", "J/m2", -1e5, 5e7),
    "radiation_wm2": Quantity("sunshine", "W/m2", -20, 1500),
}
# The column that a variable goes into when its unit shows a rate where a total is usual, or a
# total where a rate is usual.
OTHER_KIND = {"rain_mm": "rain_mm_h", "radiation_wm2": "radiation_jm2"}
