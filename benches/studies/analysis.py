"""What importing the package costs, and what `loo` costs beside the fit."""

import compileall
import subprocess
import sys
from functools import partial

import bayesfast as bf
from benches.data import regression
from benches.markdown import duration, verdict
from benches.timing import best_time

TITLE = "Importing the package, and leave-one-out in closed form"
MOST_IMPORT_SECONDS, MOST_FITS = 0.1, 3
EXTRAS = {"arviz", "arviz_stats", "dask", "matplotlib", "pyarrow"}
IMPORT = """
import sys, time, sklearn.base
before, start = set(sys.modules), time.perf_counter()
import bayesfast
print(time.perf_counter() - start, *{name.split(".")[0] for name in set(sys.modules) - before})
"""


def table() -> list[list[str]]:
    header = ["Task", "Time", "Beside", "Target"]
    return [
        header,
        _import_line(),
        *map(_loo_line, (bf.BayesianLinearRegression, bf.BayesianRidge)),
    ]


def _import_line() -> list[str]:
    compileall.compile_dir(bf.__path__[0], quiet=1)  # as installing does
    command = [sys.executable, "-c", IMPORT]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(5)]
    seconds, extras = min(float(run[0]) for run in runs), sorted(EXTRAS.intersection(runs[0]))
    met = seconds < MOST_IMPORT_SECONDS and not extras
    return [
        "`import bayesfast`, after `sklearn.base`",
        duration(seconds),
        f"extras imported: {', '.join(extras) or 'none'}",
        verdict(f"under {duration(MOST_IMPORT_SECONDS)}, no extra", met),
    ]


def _loo_line(estimator: type) -> list[str]:
    data, model = regression(1_000_000, 50), estimator()
    fit = best_time(partial(model.fit, data.X, data.y))
    loo = best_time(lambda: model.loo(data.X, data.y).elpd)
    return [
        f"`{estimator.__name__}.loo`, 1,000,000×50",
        duration(loo),
        f"{loo / fit:.2f}× the fit of {duration(fit)}",
        verdict(f"at most {MOST_FITS}×", loo <= MOST_FITS * fit),
    ]
