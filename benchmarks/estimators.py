"""Time every public estimator, on frames and arrays, from one row to 100,000.

Then the single steps against their peers, and the time to import, compile and start.
Name estimators to time only those.
"""

import argparse
import os
import warnings

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone

from . import startup, steps
from ._estimator_inputs import forms, inputs
from ._estimators import ESTIMATORS, instance
from ._timing import best_seconds, seconds, verdict

SIZES = 100, 1_000, 10_000, 100_000
METHODS = "fit_resample", "transform", "predict"
PARAMS = {"Windower": {"length": 4, "step": 2}, "Trimmer": {"start": 1}}
PARAMS["TunedEnsembleRegressor"] = {"random_state": 0}  # or each size may draw another kind
MOST_GROWTH = 15  # at ten times the rows, with room for sorting and for leaving the CPU's cache
TICK_S = 0.01  # of os.times
BRIEF_S = 3  # a call under this is repeated: memory is slow the first time that it is used


def timed_once(call):
    """Return a call's seconds, and those that it did not spend in the operating system."""
    before = os.times().system
    whole = seconds(call)
    return whole, whole - (os.times().system - before) * (whole > 10 * TICK_S)


def timed(call, name):
    first = timed_once(call)
    # Cached would answer a second call from its store.
    return first if first[0] > BRIEF_S or name == "Cached" else min(first, timed_once(call))


def measure(cls, form, budget):
    """Return the seconds of each method at each size, until the next would pass the budget.

    Also return each method's growth at the last tenfold size. That leaves out the system's time,
    since a virtual machine can take longer to hand over fresh gigabytes than the work does.
    """
    found, own = {}, {method: [] for method in ("fit", *METHODS)}
    for n_rows in SIZES:
        X, y, params = inputs(cls, form, n_rows)
        model = instance(cls, **params, **PARAMS.get(cls.__name__, {}))
        calls = {"fit": lambda X, y, model=model: model.fit(X, y)}
        for method in filter(lambda name: hasattr(model, name), METHODS):
            apply = getattr(model, method)
            calls[method] = apply if method == "fit_resample" else lambda X, _, f=apply: f(X)
        for method, call in calls.items():
            if n_rows == SIZES[0]:
                call(X, y)  # compiles
            found[method, n_rows], busy = timed(lambda c=call, X=X, y=y: c(X, y), cls.__name__)
            own[method].append(busy)
            if n_rows == SIZES[0] and method != "fit":
                found[method, 1] = best_seconds(lambda c=call, X=X[:1], y=y[:1]: c(X, y))
        if n_rows == SIZES[0]:
            found["fit", 1] = fit_one_row(clone(model), X[:1], y[:1])
        if 10 * max(found[method, n_rows] for method in calls) > budget:
            break
    table = pd.Series(found).unstack().reindex(list(calls), columns=[1, *SIZES])
    return table, {name: t[-1] / t[-2] if len(t) > 1 else np.nan for name, t in own.items()}


def fit_one_row(model, X, y):
    try:
        return best_seconds(lambda: model.fit(X, y), 2)
    except ValueError:  # one row has one class, and one subject
        return np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="estimators; by default all")
    parser.add_argument(
        "--budget", type=float, default=20, help="seconds that one call may be expected to take"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    print(f"{'Milliseconds, by rows':48}" + "".join(f"{n:>10,}" for n in (1, *SIZES)) + "  growth")
    worst = {}
    for cls in ESTIMATORS:
        for form in forms(cls) if cls.__name__ in (arguments.names or [cls.__name__]) else ():
            table, growth = measure(cls, form, arguments.budget)
            for method, times in table.iterrows():
                name = f"{cls.__name__}.{method}, {form}"
                worst[name] = growth[method]
                cells = "".join(f"{1e3 * t:10.1f}" for t in times).replace("nan", "  -")
                print(f"{name:48}{cells}{worst[name]:8.1f}", flush=True)
    steep = {name: round(ratio) for name, ratio in worst.items() if ratio > MOST_GROWTH}
    verdict(
        f"at most {MOST_GROWTH} times the time at ten times the rows", steep or "all", not steep
    )
    if not arguments.names:
        steps.main()
        startup.main()


if __name__ == "__main__":
    main()
