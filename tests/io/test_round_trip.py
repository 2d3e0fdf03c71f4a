"""Writes known runs in many styles, and expects the same runs back."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

import evogauge as eg
from evogauge.io import source
from evogauge.io.formats import table

SEEDS = range(40)


def format_table(rows, generator):
    """Return CSV text with a random separator, letter case, title, empty rows and line end."""
    delimiter = generator.choice([",", ";", "\t", " "])
    mark = generator.choice([".", ","]) if delimiter in ";\t" else "."
    header, *body = rows
    set_case = generator.choice([str.lower, str.upper, str.title])
    names = [set_case(name) if name.islower() else name for name in header]
    lines = ["Results of the final experiment in May", ""][: generator.integers(3)]
    for row in [names, *body]:
        cells = [
            repr(cell).replace(".", mark) if type(cell) is float else str(cell) for cell in row
        ]
        lines.append(delimiter.join(cells))
        lines += [generator.choice(["", delimiter * (len(row) - 1)])] * (generator.random() < 0.1)
    return generator.choice(["\n", "\r\n"]).join(lines)


@pytest.fixture(params=["in memory", "by path"])
def make_source(request, tmp_path, monkeypatch):
    """Return a function that makes a source, which counts as large from 300 bytes."""
    monkeypatch.setattr(source, "SAMPLE_SIZE", 300)
    monkeypatch.setattr(table, "SAMPLE_SIZE", 300)

    def make(text):
        (path := tmp_path / "table.csv").write_bytes(text.encode())
        return path if request.param == "by path" else io.BytesIO(text.encode())

    return make


@pytest.mark.parametrize("seed", SEEDS)
def test_read_fronts_recovers_labelled_sets(seed, make_source):
    generator = np.random.default_rng(seed)
    keys = itertools.product(["DE/best/1", "GA"], ["F1", "F10"], "12")
    expected = {
        key: generator.normal(0, 1e3, (generator.integers(1, 4), 2)).tolist() for key in keys
    }
    rows = [[*key, *point] for key, points in expected.items() for point in points]
    text = format_table([["algorithm", "problem", "run", "cost", "mass"], *rows], generator)
    fronts = eg.read_fronts(make_source(text))
    assert dict(zip(fronts.labels, map(np.ndarray.tolist, fronts), strict=True)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_read_results_recovers_wide_and_long_tables(seed, make_source):
    generator = np.random.default_rng(seed)
    values = generator.lognormal(0, 5, (4, 3, 2))
    algorithms, problems = ("DE/best/1", "Rank-based", "GA"), ("F1", "F2", "OneMax", "F10")
    wide_rows = [
        [p, run, *values[i, :, run].tolist()] for i, p in enumerate(problems) for run in (0, 1)
    ]
    long_rows = [
        [row[0], row[1], name, row[2 + i]] for row in wide_rows for i, name in enumerate(algorithms)
    ]
    for rows in (
        [["problem", "run", *algorithms], *wide_rows],
        [["problem", "seed", "method", "error"], *long_rows],
    ):
        text = format_table(rows, generator)
        for item in (make_source(text), pd.DataFrame(rows[1:], columns=rows[0])):
            results = eg.stats.read_results(item)
            assert (results.algorithms, results.problems) == (algorithms, problems)
            assert results.samples.tolist() == values.ravel().tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_read_fronts_rejects_a_damaged_cell(seed, make_source):
    generator = np.random.default_rng(seed)
    rows = generator.random((30, 3)).tolist()
    row = generator.integers(1, len(rows))
    rows[row][generator.integers(3)] = generator.choice(["nan", "1.5x", "-", "#N/A", "2%", "1e"])
    text = format_table([["cost", "mass", "drag"], *rows], generator)
    with pytest.raises(eg.InputError, match="not a number") as error:
        eg.read_fronts(make_source(text))
    cell = next(cell for cell in rows[row] if type(cell) is float)
    assert repr(cell)[2:] in text.splitlines()[error.value.line - 1]


@pytest.mark.parametrize("separator", ["\n", "#\n", "# next set\n", "\n\n"])
@pytest.mark.parametrize("late_gap", [" ", "  ", "\t"])
def test_read_fronts_recovers_bare_sets(separator, late_gap, make_source):
    sets = np.random.default_rng(0).normal(size=(3, 20, 2)).tolist()
    separators = [" ", " ", late_gap]
    blocks = (
        "".join(f"{x!r}{gap}{y!r}\n" for x, y in s) for s, gap in zip(sets, separators, strict=True)
    )
    assert [
        points.tolist() for points in eg.read_fronts(make_source(separator.join(blocks)))
    ] == sets


@pytest.mark.parametrize(
    "late_row",
    [
        "# note",
        "#F9,1,2,3",
        "F9,1,2",
        "F9,1,2,3,4",
        "F9,1,2,3,",
        "F9, 1,2,3",
        '"F\n9",1,2,3',
        ",,,",
    ],
)
def test_read_results_treats_large_and_small_files_alike(late_row, make_source, monkeypatch):
    values = np.random.default_rng(0).random((60, 3))
    text = pd.DataFrame(values, columns=[*"ABC"]).add_prefix("P", axis=0).to_csv() + late_row

    def read_result_or_error():
        try:
            results = eg.stats.read_results(make_source(text))
        except eg.InputError as error:
            return error.reason, error.line
        return results.problems, results.values.tolist()

    actual = read_result_or_error()
    monkeypatch.undo()
    assert actual == read_result_or_error()
