import numpy as np
import pytest

from urbanloom.mobility.results.indicators import sampling_margins


def test_the_samples_margin_holds_the_whole_populations_change_nineteen_times_in_twenty():
    random = np.random.default_rng(0)
    is_affected = random.random(20_000) < 0.1
    detour_km = np.where(is_affected, random.normal(0.5, 2, 20_000), 0)
    share = 0.2

    held = []
    for _ in range(1000):
        sampled_km = random.choice(detour_km, 4000, replace=False) / share
        margins = sampling_margins([1000, 0, 200, 1, 0], np.tile(sampled_km, (3, 1)), share)
        held.append(abs(sampled_km.sum() - detour_km.sum()) <= margins[0])
    assert 0.93 <= np.mean(held) <= 0.97
    assert margins[2] == pytest.approx(margins[0] * 200 / 1000)
