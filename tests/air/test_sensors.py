import asyncio
import json
from itertools import islice

import nats
import numpy as np
import pandas as pd
import pytest

from tests.servers import Cluster
from urbanloom.client import Client
from urbanloom.errors import InputError

START = pd.Timestamp("2024-03-01", tz="UTC")


def colocation(path):
    """A sensor that settles in two days, answers to humidity, and drifts from its 60th day."""
    random, hours = np.random.default_rng(0), np.arange(100 * 24)
    truth, humidity = (
        30 + 15 * np.sin(hours / 3.8) + random.normal(0, 5, len(hours)),
        random.uniform(40, 90, len(hours)),
    )
    raw = (
        100
        + 2 * truth
        + 0.5 * humidity
        + 60 * (hours < 48)
        + 16 * (hours >= 60 * 24)
        + random.normal(0, 1, len(hours))
    )
    table = pd.DataFrame(
        {"time": START + pd.to_timedelta(hours, "h"), "raw": raw, "rh": humidity, "no2_ppb": truth}
    )
    table.assign(rh=table["rh"].mask(hours % 50 == 7)).to_csv(path, index=False)
    return {
        "readings": path,
        "channels": ["rh", "raw"],
        "reference_column": "no2_ppb",
        "train_until": START + pd.Timedelta(days=28),
    }


def test_warm_up_humidity_and_the_date_of_drift(city, fetch, tmp_path):
    done = city.call("air.Calibrate", **colocation(tmp_path / "beside.csv"))
    corrected = fetch(done.corrected)
    assert (done.method, done.warm_up_h, len(corrected)) == ("linear, all channels", 48, 2400)
    assert (corrected["value"] - corrected["reference"])[48:1440].abs().mean() < 0.6
    assert done.drift_since.ToDatetime() == pd.Timestamp("2024-04-30")
    assert done.drift_bias == pytest.approx(8, abs=0.5)
    assert done.meets_epa_targets


def reading(hour, level):
    values = {"raw": 100 + 2 * level + 30, "rh": 60}
    return {
        "network": "north",
        "sensor": "gate",
        "time": START + pd.Timedelta(hours=hour),
        "values": values,
    }


def publish(cluster, *bodies):
    async def send():
        async with await nats.connect(cluster.nats_url) as connection:
            for body in bodies:
                await connection.jetstream().publish("urbanloom.readings.north.gate", body.encode())

    asyncio.run(send())


def test_live_readings_alarm_once_through_repeats_and_a_restart(tmp_path):
    with Cluster(tmp_path) as cluster, Client(cluster.address) as client:
        server = cluster.serve("catalog", "air")
        calibration = client.call(
            "air.Calibrate", **colocation(tmp_path / "beside.csv")
        ).calibration.id
        sensor = {
            "network": "north",
            "name": "gate",
            "point": {"lat": 50, "lon": 4},
            "calibration": calibration,
            "limit": 100,
        }
        assert (
            client.call("air.RegisterSensor", sensor=sensor).subject
            == "urbanloom.readings.north.gate"
        )
        events = client.events("urbanloom.events.air.*.north", replay=True)
        first = [reading(0, 20), reading(2, 150), reading(3, 160), reading(4, 95)]
        assert client.send_readings(first) == 4
        passed = next(events)
        server.kill()
        again = [
            json.dumps(own, default=pd.Timestamp.isoformat)
            for own in (*first, reading(1, 10), reading(5, 120))
        ]
        publish(
            cluster,
            "not JSON",
            json.dumps({"time": "2999-01-01T00:00:00Z", "values": {"raw": 0}}),
            *again,
        )
        cluster.serve("catalog", "air")
        client.send_readings([*(reading(hour, 20) for hour in range(6, 24)), reading(24, 200)])
        heard = [passed, *islice(events, 2)]
        assert [(event.type, event.time.ToDatetime().hour) for event in heard] == [
            ("urbanloom.air.passed", 2),
            ("urbanloom.air.cleared", 6),
            ("urbanloom.air.passed", 0),
        ]
        assert (passed.subject, passed.data.figures["value"]) == ("gate", pytest.approx(150, abs=1))

        span = {"start": START, "end": START + pd.Timedelta(days=2)}
        exported = client.call(
            "air.ExportReadings", network="north", **span, name="city/inputs/sensors.csv"
        )
        hours = pd.read_csv(client.download(exported.readings.id, tmp_path / "hours.csv"))
        assert hours["raw_raw"].to_list()[:3] == [170, 150, 430]
        # The reference was in ppb, and means are in µg/m³.
        sites = client.call("air.Average", measurements="city/inputs/sensors.csv").sites
        assert pd.read_csv(client.download(sites.id, tmp_path / "sites.csv"))[
            "value"
        ].item() == pytest.approx(1.913 * 915 / 24, abs=0.3 * 1.913)
        with pytest.raises(InputError, match="1 to 64 letters"):
            client.send_readings([reading(1, 1) | {"sensor": "a.>"}])
