"""Reading large files, beside the bare library call that parses them."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import evogauge as eg
from bench.harness import Case, Group

ROW_COUNT = 500_000
MAX_TIME_RATIO = 1.3


def has_same_values(source, frame):
    """Compare sums, since a reader may reorder the rows."""
    if isinstance(frame, pd.DataFrame):
        frame = frame.select_dtypes(float).to_numpy()
    return np.isclose(eg.read_runs(source).data.sum(), frame.sum(), rtol=1e-9)


def generate_cases(rng, directory):
    points, rows = rng.random((ROW_COUNT, 3)), np.arange(ROW_COUNT)
    algorithms = np.array(["NSGA-II", "MOEA/D", "RVEA", "SMS-EMOA", "IBEA"])[rows * 5 // ROW_COUNT]
    fronts = {
        "algorithm": algorithms,
        "problem": np.strings.add("F", (rows // 5000 % 20).astype(str)),
    }
    fronts |= {"run": rows // 200 % 25, "f1": points[:, 0], "f2": points[:, 1], "f3": points[:, 2]}
    results = {
        "algorithm": algorithms,
        "problem": np.strings.add("F", (rows // 100 % 1000).astype(str)),
    }
    results |= {"run": rows % 100, "error": points[:, 0]}
    wide_frame = pd.DataFrame(points.reshape(-1, 50)).add_prefix("A").add_prefix("F", axis=0)

    np.savetxt(path := directory / "points.txt", points)
    yield Case(
        "points",
        partial(eg.read_fronts, path),
        {"loadtxt": partial(np.loadtxt, path)},
        has_same_values,
    )
    peers = {"read_csv": partial(pd.read_csv, path, sep=" ", header=None)}
    yield Case("points, beside pandas", partial(eg.read_fronts, path), peers, has_same_values)
    for name, frame, kind in (
        ("labelled fronts", pd.DataFrame(fronts), "fronts"),
        ("long results", pd.DataFrame(results), "results"),
        ("wide results", wide_frame.reset_index(names="problem"), "results"),
    ):
        frame.to_csv(path := directory / f"{name}.csv", index=False)
        read_file = partial(eg.read_runs, path, kind=kind)
        yield Case(name, read_file, {"read_csv": partial(pd.read_csv, path)}, has_same_values)
    pd.DataFrame(fronts)[::50].to_excel(path := directory / "fronts.xlsx", index=False)
    peers = {"read_excel": partial(pd.read_excel, path)}
    yield Case("workbook", partial(eg.read_fronts, path), peers, has_same_values)


def generate_groups(rng):
    with tempfile.TemporaryDirectory() as directory:
        speedup = 1 / MAX_TIME_RATIO
        yield Group("large files", generate_cases(rng, Path(directory)), speedup, speedup)
