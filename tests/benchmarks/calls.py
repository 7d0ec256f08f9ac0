"""Every method through every interface, on a usual input and on one ten times its size."""

import json
import os
import time
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import chain

from google.longrunning.operations_proto_pb2 import ListOperationsRequest

from tests.benchmarks.measure import Meter, seconds
from tests.benchmarks.metropolis import START, UNTIMED_STEPS, steps
from tests.servers import Cluster, urbanloom
from urbanloom.cli.methods import command_name
from urbanloom.client import Client
from urbanloom.schema.requests import make_request
from urbanloom.schema.services import find_method, services
from urbanloom.v1 import catalog_pb2 as catalog

SIZES = (1, 10)
COLUMNS = ("gRPC", "MB", "client adds", "command", "its MB")
NO_COMMAND = ("", "")


def run(shared, folder):
    rows = defaultdict(list)
    warm = folder / "warm"
    warm.mkdir()
    list(Timer(warm, 1, commands=False).everything(steps(warm, shared, 1)))  # Compiles the kernels.
    for size in SIZES:
        inputs = folder / str(size)
        inputs.mkdir()
        for name, cells in Timer(inputs, size).everything(steps(inputs, shared, size)):
            rows[name].append(cells)

    yield "| call |" + "".join(f" {column} | at 10 times |" for column in COLUMNS)
    yield "|---" * (1 + 2 * len(COLUMNS)) + "|"
    for name, sizes in rows.items():
        cells = chain.from_iterable(zip(*sizes, strict=False))
        yield f"| {name} | {' | '.join(cells)} |"

    for service in services().values():
        untimed = {f"`{method.name}`" for method in service.methods} - rows.keys()
        assert service.name == "toy" or not untimed, untimed


class Timer:
    def __init__(self, folder, size, *, commands=True):
        self.folder = folder
        self.size = size
        self.commands = commands
        self.responses = {}

    def everything(self, steps):
        with (
            Cluster(self.folder, URBANLOOM_LEASE_S="10") as cluster,
            Client(cluster.address) as self.client,
        ):
            self.server = cluster.up()
            self.address = cluster.address
            for name, (method, fields) in steps.items():
                if name in UNTIMED_STEPS:
                    self.responses[name] = self.client.call(method, **self.resolved(fields))
                else:
                    yield f"`{method}`", self.model(name, method, fields)
            study = "\n".join(
                f"[steps.{name}]\nrun = {toml(method)}\n"
                + "".join(f"{k} = {toml(v)}\n" for k, v in fields.items())
                for name, (method, fields) in steps.items()
                if find_method(method, streamed=name == "grid").is_job
            )
            (self.folder / "all.toml").write_text(study)
            yield from self.live()
        run = ["run", self.folder / "all.toml", "--out", self.folder / "study"]
        yield "All jobs as one study, from earlier results", ["", "", "", *self.command(*run)]
        yield (
            "All jobs as one study, from nothing",
            ["", "", "", *self.command(*run[:-1], self.folder / "cold", home="new")],
        )

    def model(self, name, method, fields):
        """The client adds uploads.

        A command starts a platform, and asks a query anew or reports a known job.
        """
        found = find_method(method, streamed=name == "grid")
        fields = self.resolved(fields)
        began = time.perf_counter()
        request = self.client.with_inputs(make_request(found.request, fields))
        client_s = time.perf_counter() - began
        stub = self.client._connection.stub(found.descriptor)

        def call():
            answer = stub(request) if found.is_unary else sum(1 for _ in stub(request))
            if found.is_job:
                self.operation = answer.name
                answer = self.client.wait(answer.name)
            self.responses[name] = answer

        with Meter(self.server.pid) as meter:
            grpc_s = seconds(call)
        if name == "today":
            self.lay_out_as_matsim(self.responses[name])

        grpc = show(grpc_s) if found.is_job else f"{show(seconds(call, 5))} ({show(grpc_s)})"
        command = NO_COMMAND
        if found.is_unary:
            command = self.command(*self.words(method, fields), "--out", self.folder / "out" / name)
        return [grpc, grown(meter), show(client_s), *command]

    def live(self):
        """The methods that work on the platform's state. They have no start and no report."""
        client = self.client
        study = {"name": "all"}
        path = self.folder / "bytes"
        path.write_bytes(os.urandom(50 * 2**20 * self.size))
        sensor = {"network": "n", "name": "s", "point": {"lat": 41, "lon": -9}, "limit": 100}
        sensor["calibration"] = self.responses["sensor"].calibration.id
        times = [START + timedelta(minutes=minute) for minute in range(1000 * self.size)]
        readings = [
            {"network": "n", "sensor": "s", "time": at, "values": {"raw": 160}} for at in times
        ]
        many = "".join(
            f'[steps.s{n}]\nrun = "toy.Join"\nprefix = "{n}"\n' for n in range(10 * self.size)
        )
        events = client.events(replay=True)
        name = "all/inputs/bytes"

        def plain(method, **fields):
            return lambda: client.send(getattr(catalog, f"CatalogService{method}Request")(**fields))

        calls = {
            "air.RegisterSensor": lambda: client.call("air.RegisterSensor", sensor=sensor),
            "air.SendReadings": lambda: client.send_readings(readings),
            "air.ExportReadings": lambda: client.call(
                "air.ExportReadings", network="n", start=START, end=times[-1]
            ),
            "catalog.Upload": lambda: client.upload(path, name),
            "catalog.Download": lambda: client.download(name, path),
            "catalog.GetArtifact": plain("GetArtifact", artifact=name),
            "catalog.ApplyStudy": plain("ApplyStudy", toml=many, **study),
            "catalog.WaitStudy": plain("WaitStudy", **study),
            "catalog.GetStudy": plain("GetStudy", **study),
            "catalog.ListStudies": plain("ListStudies"),
            "catalog.ListHistory": plain("ListHistory", **study),
            "catalog.WatchEvents": lambda: [next(events) for _ in range(30 * self.size)],
            "catalog.DeleteStudy": plain("DeleteStudy", **study),
            "catalog.CleanUp": plain("CleanUp"),
            "GetOperation": lambda: client.operation(self.operation),
            "WaitOperation": lambda: client.wait(self.operation),
            "CancelOperation": lambda: client.cancel(self.operation),
            "ListOperations": lambda: client._operations("ListOperations", ListOperationsRequest()),
        }
        cells = {}
        for method, call in calls.items():
            with Meter(self.server.pid) as meter:
                spent_s = seconds(call)
            cells[method] = [show(spent_s), grown(meter), ""]

        # Other bytes and steps, so that no command finds its work done.
        path.write_bytes(os.urandom(path.stat().st_size))
        commands = {
            "catalog.Upload": ["upload", path, "--name", name, "--new"],
            "catalog.Download": ["download", name, path],
        } | {
            method: self.words(method, fields)
            for method, fields in {
                "air.RegisterSensor": {"sensor": sensor | {"name": "other"}},
                "air.ExportReadings": {"network": "n", "start": START, "end": times[-1]},
                "catalog.GetArtifact": {"artifact": name},
                "catalog.ApplyStudy": {
                    "toml": many.replace('prefix = "', 'prefix = "other'),
                    **study,
                },
                **{f"catalog.{rpc}": study for rpc in ("WaitStudy", "GetStudy", "ListHistory")},
                "catalog.ListStudies": {},
                "catalog.DeleteStudy": study,
                "catalog.CleanUp": {},
            }.items()
        }
        typed = {
            method: self.command(*words, URBANLOOM_ADDRESS=self.address)
            for method, words in commands.items()
        }
        for method, row in cells.items():
            yield f"`{method}`", [*row, *typed.get(method, NO_COMMAND)]

    def words(self, method, fields):
        service, name = method.split(".")
        words = [service, command_name(name)]
        for key, value in fields.items():
            words += [
                f"--{key.replace('_', '-')}",
                value if isinstance(value, str) else toml(value).strip('"'),
            ]
        return words

    def lay_out_as_matsim(self, simulated):
        folder = self.folder / "matsim"
        self.client.download(simulated.scenario.id, folder)
        self.client.download(simulated.events.id, folder / "events.xml.gz")
        for path in list(folder.iterdir()):
            path.rename(path.with_name(f"output_{path.name}"))

    def resolved(self, value):
        if isinstance(value, dict):
            return {key: self.resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        if isinstance(value, str) and value.startswith("@"):
            step, output = value[1:].split(".")
            return getattr(self.responses[step], output).id
        return value

    def command(self, *words, home="home", **variables):
        """Its time, and the memory that it and its children take."""
        if not self.commands:
            return NO_COMMAND
        with Meter(os.getpid()) as meter:
            began = time.perf_counter()
            done = urbanloom(*words, home=self.folder / home, timeout_s=900, **variables)
            spent_s = time.perf_counter() - began
        assert done.returncode == 0, done.stderr
        return show(spent_s), grown(meter)


def grown(meter):
    return f"{max(meter.grown_mb, 0):,.0f}"


def toml(value):
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {toml(item)}' for key, item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return value.isoformat() if isinstance(value, datetime) else json.dumps(value, default=str)


def show(spent_s):
    return f"{spent_s * 1000:.0f} ms" if spent_s < 1 else f"{spent_s:.1f} s"
