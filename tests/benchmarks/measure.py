import statistics
import time


def seconds(work, repeats=1):
    """The median time."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def faster(what, ours, peer, theirs, target=None, unit="s"):
    """Ours should take at most 1/target of the peer's."""
    verdict = "" if target is None else f" (target {target:,g}: {'met' if theirs / ours >= target else 'MISSED'})"
    return f"{what}: {_show(ours, unit)}; {peer}: {_show(theirs, unit)}; {theirs / ours:,.1f} times less{verdict}"


def within(what, ours, floor, theirs, target, unit="s"):
    """Ours should take at most `target` times the floor."""
    verdict = "met" if ours / theirs <= target else "MISSED"
    ratio = f"{ours / theirs:,.1f} times (limit {target}: {verdict})"
    return f"{what}: {_show(ours, unit)}; {floor}: {_show(theirs, unit)}; {ratio}"


def _show(value, unit):
    return f"{value * 1000:.3g} ms" if unit == "s" and value < 1 else f"{value:,.1f} {unit}"
