"""Time prpy and its peers on the same arrays, in the same run. The ratios furthest below their goals come first."""

import argparse
import gc
import pkgutil
import statistics
import sys
import threading
import time
import warnings
from importlib import import_module
from numbers import Real

import psutil

from benchmarks import jobs
from prpy.formats.display import text_table

HEADER = ["job", "prpy", "fastest peer", "its time", "ratio", "goal", "", "error", "peer's", "MB", "peer's"]


def all_jobs():
    modules = [import_module(f"{jobs.__name__}.{module.name}") for module in pkgutil.iter_modules(jobs.__path__)]
    return [job for module in modules for job in module.JOBS]


def warm_up(run, data):
    """The score of a first call, if it gives one, and how long that took."""
    start = time.perf_counter()
    result = run(data)
    return result if isinstance(result, Real) else None, time.perf_counter() - start


def call_times(run, data, seconds, rehearse):
    """The times of as many calls as fit in that long, and of at least one."""
    time.sleep(0.1)  # the idle threads of the contender before go on spinning for a while
    if rehearse:  # memory that lay unused meanwhile may have gone back to the system, and is then slow to touch
        run(data)
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        run(data)
        times.append(time.perf_counter() - start)
    return times


def peak_megabytes(run, data):
    """How far one call raises the resident memory, sampled every millisecond."""
    gc.collect()
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch():
        while not done.wait(0.001):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        run(data)
    finally:
        done.set()
        watcher.join()
    return (max(samples) - samples[0]) / 1e6


def measure(job, rounds):
    """The ratio over its goal, and the job's row of the table. The contenders take turns; each gets its median."""
    data, contenders = job.data(), {"prpy": job.ours, **job.peers}
    errors, first = {}, {}
    for name, run in contenders.items():
        errors[name], first[name] = warm_up(run, data)
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        best = min(min(times[name], default=first[name]) for name in job.peers)
        for name, run in contenders.items():
            if name == "prpy" or min(times[name], default=0) < min(2 * best, 1):  # a slow peer is timed once
                times[name] += call_times(run, data, 0.1, rehearse=min(times[name], default=first[name]) < 2)
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    peer = min(job.peers, key=medians.get)
    ratio = medians[peer] / medians["prpy"]
    row = [job.name, duration(medians["prpy"]), peer, duration(medians[peer]), f"{ratio:.1f}x", f"{job.goal:g}x"]
    row.append("" if ratio >= job.goal else "MISSED")
    row += [f"{errors[name]:.4g}" if errors[name] is not None else "" for name in ("prpy", peer)]
    return ratio / job.goal, row + [f"{peak_megabytes(contenders[name], data):.0f}" for name in ("prpy", peer)]


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs whose name holds one of these")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--list", action="store_true", help="name the jobs and stop")
    arguments = parser.parse_args()
    chosen = [job for job in all_jobs() if any(word in job.name for word in arguments.words or [""])]
    if arguments.list or not chosen:
        sys.exit("\n".join(job.name for job in chosen or all_jobs()))
    warnings.simplefilter("ignore")
    results = []
    for job in chosen:
        if sys.stderr.isatty():
            print(f"timing {job.name}", file=sys.stderr)
        results.append(measure(job, arguments.rounds))
    print(text_table(HEADER, [row for _, row in sorted(results)]))


if __name__ == "__main__":
    main()
