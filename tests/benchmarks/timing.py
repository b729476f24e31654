"""What the benchmarks share."""

import time

import pandas as pd


def seconds(job, budget=2.0, most=25, clock=time.perf_counter):
    """The median time of repeated runs, after a first one. A run longer than the budget is timed only once."""
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        start = clock()
        job()
        times.append(clock() - start)
    return pd.Series(times[1:] or times).median()


def r_function(source):
    import rpy2.robjects

    return rpy2.robjects.r(source)


def show(rows):
    print(
        pd.DataFrame(rows if isinstance(rows, pd.DataFrame) else list(rows)).to_string(
            index=False, float_format="{:.4g}".format
        ),
        end="\n\n",
        flush=True,
    )
