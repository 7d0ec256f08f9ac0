"""The command line and the client take changes in the flat form that a study uses."""

import pytest
from click.testing import CliRunner

from tests.servers import urbanloom
from urbanloom.cli.main import main
from urbanloom.errors import InputError

EXPECTED = "speed_limit the zone {'kmh': 30.0} from 0\nclose High Street {} from 7\n"


def test_the_client_uploads_a_changes_file(client, tmp_path):
    (tmp_path / "zone.txt").write_text("the zone")
    changes = [
        {"kind": "speed_limit", "file": tmp_path / "zone.txt", "kmh": 30},
        {"kind": "close", "streets": "High Street", "start_hour": 7},
    ]
    done = client.call("toy.Alter", changes=changes)
    assert client.download(done.lines.id, tmp_path / "lines").read_text() == EXPECTED
    with pytest.raises(InputError, match=r"kind build.*close, speed_limit"):
        client.call("toy.Alter", changes={"kind": "build", "file": tmp_path / "zone.txt"})


def test_a_command_takes_changes_and_explain_shows_them(platform, tmp_path):
    def command(*arguments):
        done = urbanloom(
            *arguments, home=tmp_path, cwd=tmp_path, URBANLOOM_ADDRESS=platform.address
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "zone.txt").write_text("the zone")
    slow = '{ kind = "speed_limit", file = "zone.txt", kmh = 30 }'
    closed = '{ kind = "close", streets = ["High Street"], start_hour = 7 }'
    command("toy", "alter", "--changes", f"[{slow}, {closed}]")
    assert (tmp_path / "out/alter/lines.txt").read_text() == EXPECTED

    explained = command("explain", "out/alter/lines.txt")
    assert '{"kind": "speed_limit", "place": "zone.txt", "settings": {"kmh": 30.0}}' in explained
    assert "changes: zone.txt (file-" in explained


def test_the_help_describes_only_the_kinds_that_a_method_takes():
    shown = " ".join(CliRunner().invoke(main, ["toy", "alter", "--help"]).output.split())
    assert "Kinds: close, speed_limit." in shown
    assert "kmh = NUMBER (required): The limit in km/h." in shown
    assert "one_way" not in shown
