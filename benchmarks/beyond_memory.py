"""The headline expression on generated Dask arrays that are far larger than the workers' memory."""

import argparse
import threading
import time
from contextlib import contextmanager, suppress

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster

from prpy import fisherc, pcam, prdataset, testc

FEATURES, CLASSES, CHUNK_ROWS = 100, 8, 50_000


def chunk(labels, seed, block_id):
    """Overlapping classes in features of falling variance. Each chunk is made anew whenever it is read."""
    X = np.random.default_rng([seed, block_id[0]]).random((len(labels), FEATURES))
    X[np.arange(len(labels)), labels] += 0.7
    X *= 0.97 ** np.arange(FEATURES)
    return X


def generated(gigabytes, seed):
    rows = round(gigabytes * 1e9 / 8 / FEATURES)
    y = da.random.default_rng(seed).integers(CLASSES, size=rows, chunks=CHUNK_ROWS)
    return prdataset(y.map_blocks(chunk, seed, new_axis=1, chunks=(y.chunks[0], FEATURES), meta=np.empty((0, 0))), y)


@contextmanager
def peak_memory(pids):
    """The largest resident size of each process, in gigabytes, sampled every 20 ms."""
    processes, peaks, done = list(map(psutil.Process, pids)), [0.0] * len(pids), threading.Event()

    def watch():
        while not done.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                peaks[:] = [max(peak, p.memory_info().rss / 1e9) for peak, p in zip(peaks, processes, strict=True)]

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def headline(gigabytes):
    """The error, and the seconds for training and for testing."""
    start = time.perf_counter()
    W = generated(gigabytes, seed=1) * (pcam(0.95) * fisherc)
    middle = time.perf_counter()
    return generated(gigabytes, seed=2) * W * testc, middle - start, time.perf_counter() - middle


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.beyond_memory", description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=8, help="of the training set, and again of the test set")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    options = {"threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=arguments.workers, **options) as cluster, Client(cluster) as client:
        headline(0.1)  # the workers load their kernels
        workers = client.run(lambda: psutil.Process().pid)
        with peak_memory([psutil.Process().pid, *workers.values()]) as peaks:
            error, training, testing = headline(arguments.gigabytes)
        restarted = client.run(lambda: psutil.Process().pid) != workers
    print(f"pcam(0.95) * fisherc on {arguments.gigabytes:g} GB, {arguments.workers} workers of 1 GB: error {error}")
    print(f"training {training:.1f} s, testing {testing:.1f} s{', but a worker was restarted' * restarted}")
    print(f"peak memory: {peaks[0]:.2f} GB in the client, {max(peaks[1:]):.2f} GB in a worker")


if __name__ == "__main__":
    main()
