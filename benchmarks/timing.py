"""The benchmarks' stopwatch."""

import time

import numpy as np


def seconds(function, *arguments, repeats=1, warm=False, **options):
    """The median time of a call."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return np.median(times[warm:])
