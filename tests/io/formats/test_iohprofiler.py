import io
import json

import ioh
import numpy as np
import pytest

import evogauge as eg

LOG = "evaluations raw_y sigma\n1 5 None\n3 2 1\n9 7 1\nevaluations raw_y sigma\n1 nan 1\n2 4 1\n"


def make_experiment(directory="a", log=LOG, lengths=(10, 0), name="ES", maximize=False, size="5"):
    scenario = {"dimension": 3, "path": "data_f1_S/d.dat", "runs": [{"evals": n} for n in lengths]}
    index = {
        "function_id": 1,
        "function_name": "S",
        "maximization": maximize,
        "algorithm": {"name": name},
        "experiment_attributes": [{"size": size}],
        "scenarios": [scenario],
    }
    return {
        f"{directory}/IOHprofiler_f1_S.json": json.dumps(index),
        f"{directory}/data_f1_S/d.dat": log,
    }


@pytest.mark.parametrize(
    ("maximize", "evaluations", "values"), [(False, [1, 3, 9], [5, 2, 2]), (True, [1, 9], [5, 7])]
)
@pytest.mark.parametrize("path", ["", "a/IOHprofiler_f1_S.json", "a/data_f1_S/d.dat"])
def test_iohprofiler_computes_running_best(write_files, path, maximize, evaluations, values):
    table = eg.read_runs(write_files(make_experiment(maximize=maximize)) / path)
    first, second = table.runs
    assert (first.evaluations.tolist(), first.values.ravel().tolist()) == (evaluations, values)
    assert (first.length, second.length, second.evaluations.tolist()) == (10, 2, [2])
    assert (first.info.maximize, first.info.dimension) == ((maximize,), 3)
    assert "left out 1 column: 'sigma'" in table.notes


def test_iohprofiler_reads_logger_output(tmp_path):
    name = 'my "ES" C:\\x'
    logger = ioh.logger.Analyzer(root=str(tmp_path), algorithm_name=name, store_positions=True)
    problem = ioh.get_problem(1, 1, 2)
    problem.attach_logger(logger)
    expected = []
    for points in np.random.default_rng(1).uniform(-5, 5, (3, 20, 2)):
        expected.append(min(problem(points)) - problem.optimum.y)
        problem.reset()
    logger.close()
    table = eg.read_runs(tmp_path)
    assert (table.algorithms, table.problems) == ((name,), ("Sphere_D2",))
    assert [run.values[-1, 0] for run in table.runs] == pytest.approx(expected, abs=1e-9)
    assert [run.length for run in table.runs] == [20] * 3


def test_iohprofiler_accepts_bare_nan_in_index(write_files):
    files = make_experiment()
    path = "a/IOHprofiler_f1_S.json"
    files[path] = files[path].replace('"evals": 10', '"evals": 10, "y": [-nan, inf]')
    assert len(eg.read_runs(write_files(files)).runs) == 2


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ("ES",)),
        ({"size": "9"}, ("ES size=5", "ES size=9")),
        ({"name": "algorithm_name"}, ("ES", "b")),
    ],
)
def test_iohprofiler_separates_variants_of_one_name(write_files, changes, expected):
    root = write_files(make_experiment() | make_experiment("b", **changes))
    assert eg.read_runs(root).algorithms == expected


def test_iohprofiler_omits_run_missing_from_index(write_files):
    table = eg.read_runs(write_files(make_experiment(lengths=[10], log=LOG + "3 1")))
    assert len(table.runs) == 1
    assert "1 unfinished run" in table.notes[0]


def test_iohprofiler_omits_penalised_rows(write_files):
    log = "evaluations raw_y violation penalty\n1 1 2 8\n2 5 0 0\n3 4 1 0\n"
    table = eg.read_runs(write_files(make_experiment(log=log, lengths=[3])))
    assert table.runs[0].values.ravel().tolist() == [5, 4]
    assert "1 infeasible point" in table.notes[0]


def test_iohprofiler_rejects_ambiguous_numbered_columns():
    text = "evaluations raw_y F2\n1 1 3\n2 3 1\n"
    with pytest.raises(eg.InputError) as error:
        eg.read_runs(io.StringIO(text))
    assert error.value.suggested_options[0] == {"objectives": ["raw_y", "F2"]}
    for objectives in (["raw_y", "f2"], [1, -1], ["2", "3"]):
        (run,) = eg.read_runs(io.StringIO(text), objectives=objectives).runs
        assert (run.is_cumulative, run.get_points().tolist()) == (True, [[1, 3], [3, 1]])


@pytest.mark.parametrize(("maximize", "expected"), [(False, [2, 4]), (True, [7, 4])])
def test_iohprofiler_bare_log_uses_direction_from_caller(maximize, expected):
    results = eg.stats.Results(eg.read_runs(io.StringIO(LOG)), maximize=maximize)
    assert results.samples.tolist() == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (make_experiment(lengths=[1, 2, 3]), "it has 2 runs, but .* lists 3"),
        (make_experiment(log=LOG + "3 1\n"), "line 8: found 2 cells, not 3"),
        (make_experiment(log=LOG + "1 1 1\n"), "line 8: the evaluation count"),
        (make_experiment(log="evaluations raw_y\n" + LOG, lengths=[1] * 3), "line 2: this header"),
        (make_experiment(maximize="yes"), "'maximization' is not true or false"),
        ({"a/IOHprofiler_f1_S.json": '{\n"version": '}, "line 2: invalid JSON"),
        ({"a/IOHprofiler_f1_S.json": "{}"}, "the key 'algorithm' is missing"),
    ],
)
def test_iohprofiler_rejects_invalid_experiment(write_files, changes, message):
    with pytest.raises(eg.InputError, match=message):
        eg.read_runs(write_files(make_experiment() | changes))


def test_iohprofiler_matches_reference_values(samples, expected_values):
    runs = [
        *eg.read_runs(samples / "ioh/single").runs,
        *eg.read_runs(samples / "ioh/maximized").runs,
        *eg.read_runs(samples / "ioh/multi", objectives=["raw_y", "F2"]).runs,
    ]
    for name, expected in expected_values["ioh"].items():
        file_runs = [run for run in runs if (samples / name).samefile(run.source)]
        assert [run.length for run in file_runs] == expected.get("evaluations", [2010] * 5)
        assert [len(run.values) for run in file_runs] == expected["row_counts"]
        if "ref" not in expected:
            final_values = [run.values[-1, 0] for run in file_runs]
            assert final_values == expected.get("best_errors", expected.get("best_values"))
            continue
        for budget, volumes in zip(expected["budgets"], expected["hypervolumes"], strict=True):
            actual = [eg.hypervolume(r.get_points(budget - 1), expected["ref"]) for r in file_runs]
            assert actual == pytest.approx(volumes, rel=1e-12)
