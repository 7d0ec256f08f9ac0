import os
import signal
import subprocess
import time
from pathlib import Path

from toy import toy_pb2 as pb
from urbanloom.errors import InputError
from urbanloom.runtime.declarations import server_file

loads = []
warm_ups = []


def warm_up():
    warm_ups.append(os.getpid())


def recite(request, query):
    path = server_file("URBANLOOM_TOY_MOTTO")
    return pb.ToyServiceReciteResponse(
        motto=path.read_text() if path else "", is_warm=bool(warm_ups)
    )


def join(request, job):
    texts = [job.input(source).path.read_text() for source in request.texts]
    time.sleep(request.sleep_s)
    if "bad" in texts:
        raise InputError("That text is bad.")
    text = request.prefix + "".join(texts)
    text = text[: request.keep] if request.HasField("keep") else text
    path = job.folder / "text.txt"
    path.write_text(text)
    return pb.ToyServiceJoinResponse(text=job.keep(path), length=len(text))


def count(request, job):
    start, total = map(int, (job.restore() or b"0 0").split())
    for number in range(start + 1, request.to + 1):
        time.sleep(request.sleep_s)
        total += number
        job.save(b"%d %d" % (number, total))
        job.progress(number / request.to, f"pid {os.getpid()}")
    return pb.ToyServiceCountResponse(total=total, resumed_at=start)


def branch(request, job):
    if not request.depth:
        if request.bad_leaf == request.path:
            raise InputError(f"Leaf {request.path} is bad.")
        time.sleep(request.sleep_s)
        return pb.ToyServiceBranchResponse(leaves=[request.path])
    children = [pb.ToyServiceBranchRequest() for _ in range(request.width)]
    for index, child in enumerate(children):
        child.CopyFrom(request)
        child.depth = request.depth - 1
        child.path = f"{request.path}/{index}"
    return pb.ToyServiceBranchResponse(
        leaves=[leaf for child in job.map(children) for leaf in child.leaves]
    )


def build(request, job):
    for name in request.names:
        path = job.folder / "folder" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    return pb.ToyServiceBuildResponse(folder=job.keep(job.folder / "folder"))


def fail(request, job):
    hoard = []
    while request.way == request.WAY_EAT_MEMORY and len(hoard) < 100:
        hoard.append(b"x" * 20_000_000)
        time.sleep(0.01)
    if request.way == request.WAY_ASK_TOO_MUCH:
        hoard.append(bytearray(2**60))
    if request.way == request.WAY_SEGFAULT:
        os.kill(os.getpid(), signal.SIGSEGV)
    if request.way == request.WAY_HANG_WITH_CHILD:
        child = subprocess.Popen(["sleep", "120"])
        job.progress(0.5, f"pid {child.pid}")
        child.wait()
    raise KeyError("/a/secret/path")


def _read(source):
    loads.append(source.name)
    return source.path.read_text()


def peek(request, query):
    text = query.load(request.text, _read)
    return pb.ToyServicePeekResponse(text=text, text_id=request.text.file, loads=len(loads))


def _load_slowly(source):
    time.sleep(float(source.path.read_text()))


def ponder(request, query):
    if request.note:
        with Path(request.note).open("a") as note:
            print(os.getpid(), file=note)
    if request.segfault:
        os.kill(os.getpid(), signal.SIGSEGV)
    if request.HasField("model"):
        query.load(request.model, _load_slowly)
    hoard = b"x" * (request.hold_mb * 2**20)
    until = time.monotonic() + request.busy_s
    while time.monotonic() < until:
        hash(hoard)
    return pb.ToyServicePonderResponse(pid=os.getpid())


def pour(request, query):
    for _ in range(request.megabytes):
        yield pb.ToyServicePourResponse(data=bytes(2**20), pid=os.getpid())


def alter(request, job):
    lines = []
    for change in job.changes(request.changes):
        place = change.place.path.read_text() if change.place else ", ".join(change.streets)
        start_hour = change.start_hour or 0
        lines.append(f"{change.kind} {place} {dict(change.settings)} from {start_hour:g}\n")
    path = job.folder / "lines.txt"
    path.write_text("".join(lines))
    return pb.ToyServiceAlterResponse(lines=job.keep(path))
