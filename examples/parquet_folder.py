"""Fit a folder of Parquet files a batch at a time. Each file holds the trips of one city."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import bayesfast as bf

TRIPS = 100_000
EXTRA_MINUTES = {"Bergen": 0.0, "Lyon": 2.0, "Porto": 5.0}


def write_trips(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for city, extra in EXTRA_MINUTES.items():
        km, rain = rng.gamma(2.0, 3.0, TRIPS), rng.random(TRIPS) < 0.3
        minutes = 4 + extra + 2.5 * km + 3 * rain + rng.normal(0, 2, TRIPS)
        late = rng.logistic(size=TRIPS) < -2 + 0.1 * km + 0.8 * rain
        trips = {"city": [city] * TRIPS, "km": km, "rain": rain, "minutes": minutes, "late": late}
        pq.write_table(pa.table(trips), folder / f"{city}.parquet")


def main() -> None:
    columns = ["city", "km", "rain"]
    with TemporaryDirectory() as folder:
        write_trips(Path(folder))

        print("Minutes of a trip, in one pass")
        batches = bf.parquet_batches(folder, "minutes", columns)
        print(bf.BayesianLinearRegression().fit_batches(batches).posterior_.summary())

        print("\nLog-odds of being late, in a few passes")
        batches = bf.parquet_batches(folder, "late", columns)
        print(bf.BayesianLogisticRegression().fit_batches(batches).posterior_.summary())


if __name__ == "__main__":
    main()
