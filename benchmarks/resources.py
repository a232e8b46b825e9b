"""Cold starts, peak memory and growth with size. Run: python -m benchmarks.resources

Each case runs in a new process. Peak memory is read from Linux's /proc.
"""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CASES = [  # table, times the rows, times the columns
    ("breast_cancer", 1, 1),
    ("satlog", 1, 1),
    *(
        (name, *size)
        for name in ("diabetes_shape", "heart_shape")
        for size in [(1, 1), (10, 1), (1, 10)]
    ),
    ("1,000,000 x 50", 1, 1),
    ("200 x 20,000", 1, 1),
]


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def imports():
    start = time.perf_counter()
    import tfs_toolkit as tfs

    middle = time.perf_counter()
    tfs.TargetFocusedSelector()
    end = time.perf_counter()
    return f"import: {middle - start:.3f} s; loading the selector: {end - middle:.1f} s"


def measure(name, rows, columns):
    import tfs_toolkit as tfs
    from benchmarks.tables import SHAPES, load, survey

    selector = tfs.TargetFocusedSelector(max_features=20, progress=False, random_state=0)
    if name in SHAPES:
        (X, y), focus = survey([rows * size for size in SHAPES[name]], 550 * columns), 0
    else:
        X, y, focus = load(name)
    size = X.memory_usage().sum() / 2**20
    before = megabytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak from making the table
    times, peaks = [], []
    for _ in range(4):
        start = time.perf_counter()
        selector.set_params(focus=focus).fit(X, y)
        times.append(time.perf_counter() - start)
        peaks.append(megabytes("VmHWM") - before)
    peak = peaks[0]
    return (
        f"{name} {len(X):,} x {X.shape[1]:,}: first fit {times[0]:.2f} s, warm "
        f"{sorted(times[1:])[1]:.2f} s; table {size:,.0f} MB, peak beyond it "
        f"{peak:,.0f} MB ({peak / size:.1f}x)"
    )


if __name__ == "__main__":
    for job in [(imports,), *((measure, *case) for case in CASES)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(*job).result(), flush=True)
