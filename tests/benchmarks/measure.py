import statistics
import threading
import time
from contextlib import suppress

import psutil


def seconds(work, repeats=1):
    """The median time."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


class Meter:
    """The CPU time and memory of a process and its children while a block lasts."""

    def __init__(self, pid):
        self._process = psutil.Process(pid)
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self):
        self._first_s, self._first_mb = self._read()
        self.cpu_s = 0
        self.peak_mb = self._first_mb
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._watcher.join()
        self.grown_mb = self.peak_mb - self._first_mb

    def _watch(self):
        is_last = False
        while not is_last:
            is_last = self._done.wait(0.1)
            with suppress(psutil.Error):
                cpu_s, held_mb = self._read()
                self.cpu_s = cpu_s - self._first_s
                self.peak_mb = max(self.peak_mb, held_mb)

    def _read(self):
        family = [self._process, *self._process.children(recursive=True)]
        cpu_s = sum(sum(process.cpu_times()[:4]) for process in family)
        held_mb = sum(process.memory_info().rss for process in family) / 2**20
        return cpu_s, held_mb


def faster(what, ours, peer, theirs, target=None, unit="s"):
    """Ours should take at most 1/target of the peer's."""
    verdict = ""
    if target is not None:
        verdict = f" (target {target:,g}: {'met' if theirs / ours >= target else 'MISSED'})"
    both = f"{what}: {_show(ours, unit)}; {peer}: {_show(theirs, unit)}"
    return f"{both}; {theirs / ours:,.1f} times less{verdict}"


def within(what, ours, floor, theirs, target, unit="s"):
    """Ours should take at most `target` times the floor."""
    verdict = "met" if ours / theirs <= target else "MISSED"
    ratio = f"{ours / theirs:,.1f} times (limit {target}: {verdict})"
    return f"{what}: {_show(ours, unit)}; {floor}: {_show(theirs, unit)}; {ratio}"


def _show(value, unit):
    return f"{value * 1000:.3g} ms" if unit == "s" and value < 1 else f"{value:,.1f} {unit}"
