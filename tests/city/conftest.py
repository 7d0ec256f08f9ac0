import pytest

from tests.city.extracts import Extract


@pytest.fixture
def osm(tmp_path):
    return Extract(tmp_path / "town.osm")
