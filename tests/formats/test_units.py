import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from urbanloom.errors import InputError
from urbanloom.formats import units
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.runtime.context import Context
from urbanloom.schema.requests import make_request
from urbanloom.v1.graph_pb2 import GraphServiceAnnotateRequest

RAIN = units.Quantity("rain", "mm", 0, 500)


def table_of(tmp_path, text, **keys):
    (tmp_path / "t.csv").write_text(text)
    return read_table(Source(tmp_path / "t.csv", **keys))


@pytest.mark.parametrize(
    ("value", "spellings", "quantity", "expected"),
    [
        (
            50,
            ["°F", "F", "deg F", "degrees Fahrenheit", "[degF]", "ºF", "℉"],
            units.TEMPERATURE,
            10,
        ),
        (283.15, ["K", "Kelvin", "degrees_K", ""], units.TEMPERATURE, 10),
        (10, ["C", "degrees Celsius", "degree_C", "", "1", "-"], units.TEMPERATURE, 10),
        (
            40,
            ["ug.m-3", "ugm-3 (FIDAS)", "µg/m³", "Micrograms/cubic meter (LC)"],
            units.CONCENTRATION,
            40,
        ),
        (4e-8, ["kg m**-3", "kg m-3"], units.CONCENTRATION, 40),
        (10, ["mph"], units.WIND_SPEED, 4.4704),
        (36, ["km/h", "kph", "km h-1"], units.WIND_SPEED, 10),
        (100, ["ft", "feet", "US survey foot"], units.HEIGHT, 30.48),
        (0.5, ["1", "(0 - 1)"], units.RELATIVE_HUMIDITY, 50),
        (2, ["kg m-2", "mm"], RAIN, 2),
        (55, ["dB(A)", "dBA"], units.SOUND_LEVEL, 55),
    ],
)
def test_spellings(value, spellings, quantity, expected):
    for spelling in spellings:
        converted = units.convert(
            Source(Path("f")), np.array([value], "float32"), quantity, spelling
        )
        assert converted[0] == pytest.approx(expected, rel=1e-5), spelling
        assert converted.dtype == "float32"


@pytest.mark.parametrize(
    ("gas", "factor"), [("no2", 1.9125), ("o3", 1.9957), ("so2", 2.6609), ("co", 1.1642)]
)
def test_gases_convert_by_the_factors_that_defra_publishes(gas, factor):
    assert units.conversion("ppb", "µg/m³", gas)[0] == pytest.approx(factor, rel=2e-3)
    assert units.conversion("mg/m³", "ppm", gas)[0] == pytest.approx(1 / factor, rel=2e-3)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("site,no2_ppb\nA,25\n", {}),
        ("site,NO2 (ppm)\nA,0.025\n", {}),
        ("site,NO2 in ppb\nA,25\n", {}),
        ("site,no2\n,ppb\nA,25\n", {}),
        ("site,no2,unit\nA,25,ppb\nB,47.82,ug/m3\n", {}),
        ("site,o3,status,unit,no2,status,unit\nA,1,R,ugm-3,25,R,ppb\n", {}),
        ("site,no2\nA,25\n", {"unit": "ppb"}),
        ("site,no2_ugm3\nA,250\n", {"unit": "ppb", "scale": 0.1}),
        ("site,no2_ppb\nA,25\n", {"scale": 1.913}),
    ],
)
def test_a_columns_unit_is_found_wherever_it_is_stated(tmp_path, text, keys):
    assert table_of(tmp_path, text, **keys).quantity("no2", units.CONCENTRATION) == pytest.approx(
        47.82, abs=0.02
    )


def test_a_letter_that_ends_a_name_is_no_unit(tmp_path):
    table = table_of(tmp_path, "station_f,temp_f,temp_in\n20,68,20\n")
    assert [table.quantity(name, units.TEMPERATURE)[0] for name in table.frame] == pytest.approx(
        [20] * 3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "site,value\nA,30\nB,9999\n",
            r'row 3: 9999 µg/m³ is not possible .* missing = \["9999"\]',
        ),
        ("site,value,unit\nA,30,bananas\n", "'bananas' is not a known unit"),
        ("site,value,unit\nA,30,m3/ug\n", "cannot be converted to µg/m³"),
        ("site,value,unit\nA,30,°C\n", "cannot be converted to µg/m³"),
        ("site,value,unit\nA,30,ppb\n", "does not say of which gas"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text).quantity("value", units.CONCENTRATION)


def test_each_input_carries_the_unit_of_its_own_field():
    class Local(Context):
        load = None

        def _fetch(self, artifact_id):
            return Path(artifact_id)

    request = make_request(GraphServiceAnnotateRequest, {"graph": "a", "noise": "a", "heat": "a"})
    context = Local()
    context.begin(request)
    inputs = context.inputs(request, "graph", "noise", "heat")
    assert [source.declared_unit for source in inputs.values()] == ["", "dB", "°C"]


@pytest.mark.slow
def test_the_library_is_not_loaded_for_another_spelling_of_the_same_unit():
    program = (
        "import sys; from urbanloom.formats import units; units.conversion('ug.m-3', 'µg/m³');"
        "sys.exit('pint' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    ("header", "quantity", "expected"),
    [
        ("NO2ppb", units.CONCENTRATION, 78.44),
        ("NO2 (ppb, annual mean)", units.CONCENTRATION, 78.44),
        ("NO2 1h average [pphm]", units.CONCENTRATION, 784.4),
        ("no2_mean", units.CONCENTRATION, 41),
        ("TempF", units.AIR_TEMPERATURE, 5),
        ("AirT_F_Avg", units.AIR_TEMPERATURE, 5),
        ("Temp °F (2 m)", units.AIR_TEMPERATURE, 5),
        ("Temperature (0.1 °C)", units.AIR_TEMPERATURE, 4.1),
        ("Temperature (0.1 m)", units.AIR_TEMPERATURE, 41),
        ("temp_filled", units.AIR_TEMPERATURE, 41),
        ("TA_F", units.AIR_TEMPERATURE, 41),
        ("Rain [1/10 mm]", RAIN, 4.1),
    ],
)
def test_a_unit_counts_wherever_it_stands_in_a_header(tmp_path, header, quantity, expected):
    table = table_of(tmp_path, f'site,"{header}"\nA,41\n')
    assert table.quantity(header, quantity)[0] == pytest.approx(expected, rel=1e-3)


def test_tenths_are_not_scaled_twice(tmp_path):
    table = table_of(tmp_path, "site,T (0.1 °C)\nA,41\n", scale=0.1)
    assert table.quantity("T", units.AIR_TEMPERATURE)[0] == pytest.approx(4.1)
