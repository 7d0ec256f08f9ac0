"""The homes of the whole population."""

import pytest

from tests.scenarios import CRS, SOUTH, WEST
from urbanloom.formats.source import Source
from urbanloom.mobility.demand.synthesis import synthesise


@pytest.fixture
def table(tmp_path):
    def table(name, text, **options):
        (tmp_path / name).write_text(text)
        return Source(tmp_path / name, **options)

    return table


def test_everyone_is_counted_however_small_the_simulated_share(grid):
    homes = synthesise(grid.read().roads, residents=20_000, sample_share=0.001).homes

    assert homes.crs == CRS
    assert homes["people"].sum() == pytest.approx(20_000)
    # Ages 0 to 64 have a weight of 1 each, and 65 to 89 have 12.5 together.
    assert homes["people"][homes["age"] < 3].sum() == pytest.approx(20_000 * 3 / 77.5, abs=4)
    assert homes["people"][homes["age"] >= 65].sum() == pytest.approx(20_000 * 12.5 / 77.5, abs=4)


def test_homes_lie_at_the_dwellings_in_proportion_to_their_size(grid, table):
    rows = ["x,y,use,weight"]
    for y in range(0, 1001, 200):
        rows.append(f"{WEST + 10},{SOUTH + y},house,1")
        rows.append(f"{WEST + 410},{SOUTH + y},apartments,3")
        rows.append(f"{WEST + 810},{SOUTH + y},office,50")
    buildings = table("buildings.csv", "\n".join(rows), crs=CRS)
    network = grid.read().roads
    homes = synthesise(network, buildings=buildings, residents=1000, sample_share=0.1).homes

    people_by_x = homes["people"].groupby(homes.geometry.x - WEST).sum()
    assert people_by_x.to_dict() == pytest.approx({10: 250, 410: 750})


def test_homes_meet_each_zones_totals_by_age(grid, table):
    areas = grid.areas(west=(-1, -1, 2.4, 6), east=(2.6, -1, 6, 6), lake=(7, 7, 8, 8))
    homes = synthesise(
        grid.read().roads,
        sample=table("sample.csv", "age,sex\n0,f\n12,m\n30,f\n70,m"),
        totals=[table("age.csv", "zone,0-15,16+\neast,300,100\nlake,0,0\nwest,100,900")],
        zones=Source(areas, column="area"),
        sample_share=0.05,
    ).homes

    side = (homes.geometry.x < WEST + 500).map({True: "west", False: "east"})
    assert homes["people"].groupby(side).sum().to_dict() == pytest.approx(
        {"west": 1000, "east": 400}
    )
    children = homes["people"][homes["age"] <= 15].groupby(side).sum()
    assert children.to_dict() == pytest.approx({"west": 100, "east": 300}, abs=2)
    assert set(homes["age"]) == {0, 12, 30, 70}
