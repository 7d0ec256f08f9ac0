import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.servers import URBANLOOM, Cluster, free_port, is_gone, until, urbanloom
from tests.towns import point, way

COUNT = '[steps.count]\nrun = "toy.Count"\nto = {}\nsleep_s = 0.1\n'


def start_run(tmp_path, name, toml, **options):
    (tmp_path / f"{name}.toml").write_text(toml)
    (scratch := tmp_path / "tmp").mkdir(exist_ok=True)
    environment = {
        **os.environ,
        "URBANLOOM_HOME": str(tmp_path / "home"),
        "URBANLOOM_LEASE_S": "2",
        "TMPDIR": str(scratch),
    }
    command = [URBANLOOM, "run", f"{name}.toml"]
    return subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True, **options
    )


def in_mid_job(run, tmp_path):
    until(lambda: any((tmp_path / "home/store/checkpoints").glob("*")))
    return psutil.Process(run.pid).children(recursive=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_run_leaves_no_process_behind(tmp_path, stop):
    run = start_run(tmp_path, "long", COUNT.format(600), start_new_session=True)
    family = in_mid_job(run, tmp_path)
    assert "nats-server" in [process.name() for process in family]
    os.killpg(run.pid, stop)  # As a terminal does.
    stderr = run.communicate(timeout=30)[1]
    assert until(lambda: all(is_gone(process.pid) for process in family))
    if stop != signal.SIGKILL:
        assert (run.returncode, stderr.strip()) == (130, "Interrupted.")
        assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("victim", ["nats-server", "urbanloom.runtime.worker"])
def test_a_run_survives_a_killed_child(tmp_path, victim):
    run = start_run(tmp_path, "hurt", COUNT.format(20))
    next(
        process for process in in_mid_job(run, tmp_path) if victim in " ".join(process.cmdline())
    ).kill()
    stderr = run.communicate(timeout=60)[1]
    assert (run.returncode, "Traceback" in stderr) == (0, False)
    assert json.loads((tmp_path / "out/hurt/count/result.json").read_text())["total"] == 210


def test_two_runs_at_once_do_not_disturb_each_other(tmp_path):
    # The same study name, one step in common, and one that differs.
    tomls = {
        name: f'name = "same"\n{COUNT.format(15)}[steps.own]\nrun = "toy.Join"\nprefix = "{name}"'
        for name in ("left", "right")
    }
    runs = []
    for name, toml in tomls.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "home").symlink_to(tmp_path)
        runs.append(start_run(tmp_path / name, name, toml))
    assert [(run.communicate(timeout=60) and run.returncode) for run in runs] == [0, 0]
    for name in tomls:
        assert (tmp_path / name / "out/same/own/text.txt").read_text() == name
        assert (
            json.loads((tmp_path / name / "out/same/count/result.json").read_text())["total"] == 120
        )


def test_up_refuses_a_home_in_use_a_port_in_use_and_an_open_address(tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.up()
        for listen, home, message in [
            (f"127.0.0.1:{free_port()}", "home", "Another `urbanloom up` is using"),
            (cluster.address, "other", "it is in use"),
            ("0.0.0.0:50051", "other", "stays on loopback"),
        ]:
            done = urbanloom("up", "--listen", listen, home=tmp_path / home)
            assert (done.returncode, "Traceback" in done.stderr) == (1, False)
            assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["serve", "graph"], {}, "Set URBANLOOM_NATS_URL"),
        (["serve", "grahp"], {}, "Did you mean 'graph'"),
        (
            ["toy", "join"],
            {"URBANLOOM_WORKERS": "many"},
            "URBANLOOM_WORKERS must be a whole number",
        ),
        (["toy", "join"], {"URBANLOOM_ADDRESS": f"127.0.0.1:{free_port()}"}, "No platform answers"),
        (["toy", "join", "--keep", "few"], {}, "keep must be a whole number"),
        (["run", "nothing.toml"], {}, "Cannot read the study"),
    ],
)
def test_a_wrong_command_gets_one_line(tmp_path, arguments, variables, message):
    done = urbanloom(*arguments, home=tmp_path, cwd=tmp_path, **variables)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert message in line


def test_one_rpc_takes_its_options_and_help_from_the_protos(tmp_path, town):
    assert (
        "An OSM extract (pbf or XML)" in urbanloom("graph", "Build", "--help", home=tmp_path).stdout
    )
    built = urbanloom(
        "graph",
        "build",
        "--streets",
        town.osm([way((0, 0), (100, 0))]).path,
        home=tmp_path,
        cwd=tmp_path,
    )
    assert json.loads(built.stdout)["length_km"] == pytest.approx(0.1, rel=1e-3)
    origin = "[{{ lat = {lat}, lon = {lon} }}]".format(**point(0, 0))
    reach = urbanloom(
        "graph",
        "reach",
        "--graph",
        "out/build/graph.parquet",
        "--origins",
        origin,
        "--minutes",
        "9",
        "--walker",
        "adult",
        home=tmp_path,
        cwd=tmp_path,
    )
    assert json.loads(reach.stdout)["reaches"][0]["street_km"] == pytest.approx(0.1, rel=1e-3)


@pytest.fixture
def command(platform, tmp_path):
    def command(*arguments):
        return json.loads(
            urbanloom(
                *arguments, home=tmp_path, cwd=tmp_path, URBANLOOM_ADDRESS=platform.address
            ).stdout
        )

    return command


def test_one_rpc_leaves_no_study_on_a_running_platform(command):
    assert command("toy", "join", "--prefix", "007")["length"] == 3
    assert command("catalog", "list-studies") == {"names": []}


def test_the_catalogs_commands_print_the_requests_of_other_services(command):
    command(
        "catalog",
        "apply-study",
        "--name",
        "s",
        "--toml",
        '[steps.a]\nrun = "toy.Join"\nprefix = "x"',
    )
    assert '"prefix": "x"' in json.dumps(command("catalog", "wait-study", "--name", "s"))
    assert '"prefix": "x"' in json.dumps(
        command("catalog", "get-artifact", "--artifact", "s/a/text")
    )
    command("catalog", "delete-study", "--name", "s")


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "study.toml").write_text(COUNT.format(10))
    done = urbanloom(
        "run", "study.toml", home=tmp_path, cwd=tmp_path, TTY_COMPATIBLE="1", TERM="xterm"
    )
    assert "━" in done.stderr
    assert "%" in done.stderr


def test_help_and_the_client_load_no_heavy_library():
    def loaded_by(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not {"grpc", "rich", "numpy"} & loaded_by("urbanloom.cli.main")
    assert not {"nats", "numpy"} & loaded_by("urbanloom.client")
    assert "numpy" not in loaded_by("urbanloom.cli.serving")


def test_a_field_may_be_called_method(tmp_path):
    done = urbanloom(
        "air",
        "train",
        "--method",
        "escape",
        "--measurements",
        "none.csv",
        home=tmp_path,
        cwd=tmp_path,
    )
    assert "none.csv does not exist" in done.stderr
