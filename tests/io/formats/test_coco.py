import io

import numpy as np
import pytest

import evogauge as eg

HEADER = "% f evaluations | g evaluations | best noise-free fitness - Fopt (1.0e+00) | ...\n"


def format_runs(*runs):
    return "".join(
        HEADER + "".join(f"{n} 0 {error} 9 9 0.1 0.2\n" for n, error in run) for run in runs
    )


def make_experiment(
    directory="a", algorithm="BFGS", runs="1:20|1.0e-01, 2:30|2.0e+00", suite="bbob"
):
    return {
        f"{directory}/exp_f1.info": (
            f"suite = '{suite}', funcId = 1, DIM = 2, Precision = 1e-8, algId = '{algorithm}'\r\n"
            f"% a comment, with funcId = 9\r\ndata_f1\\exp_f1_DIM2.dat, {runs}"
        ),
        f"{directory}/data_f1/exp_f1_DIM2.dat": format_runs([(1, 9), (4, 0.125)], [(1, 2)]),
        f"{directory}/data_f1/exp_f1_DIM2.tdat": format_runs(
            [(1, 9), (2, 8), (20, 0.11)], [(1, 2), (30, 2)]
        ),
    }


def get_trajectories(table):
    return [(r.evaluations.tolist(), r.values.ravel().tolist(), r.length) for r in table.runs]


def test_coco_reads_lengths_from_index_and_final_errors_from_tdat(write_files):
    root = write_files(make_experiment(algorithm="BFGS, restarted") | {"a/notes.txt": ""})
    table = eg.read_runs(root)
    assert (table.algorithms, table.problems) == (("BFGS, restarted",), ("f1_D2",))
    assert get_trajectories(table) == [([1, 4, 20], [9, 0.125, 0.11], 20), ([1], [2], 30)]
    assert table.info["f1_D2"].dimension == 2
    assert table.notes == ("left out 1 file: a/notes.txt",)
    assert get_trajectories(eg.read_runs(root / "a/exp_f1.info")) == get_trajectories(table)
    assert eg.read_runs(root, sheet="tdat").runs[0].evaluations.tolist() == [1, 2, 4, 20]


def test_coco_omits_unfinished_run(write_files):
    table = eg.read_runs(write_files(make_experiment(runs="1:20|1.0e-01, 2")))
    assert len(table.runs) == 1
    assert "1 unfinished run" in table.notes[0]


def test_coco_joins_entries_that_name_one_file(write_files):
    files = make_experiment(runs="1:20|1.0e-01\n")
    files["a/exp_f1.info"] += files["a/exp_f1.info"].replace("1:20", "2:30")
    assert [run.length for run in eg.read_runs(write_files(files)).runs] == [20, 30]


@pytest.mark.parametrize(
    ("algorithm", "runs", "expected"),
    [
        ("BFGS", "1:20|1, 2:30|2", ("a", "b")),
        ("BFGS", "3:20|1, 4:30|2", ("BFGS",)),
        ("ALG", "1:20|1, 2:30|2", ("BFGS", "b")),
    ],
)
def test_coco_pools_directories_only_if_they_are_batches(write_files, algorithm, runs, expected):
    root = write_files(make_experiment() | make_experiment("b", algorithm, runs))
    assert eg.read_runs(root).algorithms == expected


def test_coco_reads_bare_data_file():
    table = eg.read_runs(io.StringIO(format_runs([(1, 9), (4, 1)], [(1, 2)])))
    assert [run.values[-1, 0] for run in table.runs] == [1, 2]
    assert "read its .info file" in table.notes[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (make_experiment(suite="bbob-biobj"), "line 1: .*bi-objective"),
        (make_experiment(suite="bbob-constrained"), "constrained COCO suite"),
        (make_experiment(runs="1:20|1, 2:3|1, 3:4|1"), "it has 2 runs, but .* lists 3"),
        (make_experiment(runs="1:20|1, other.dat"), "line 3: its data file .* does not exist"),
        (make_experiment(runs="1:x|1"), "line 3: '1:x|1' is neither"),
        ({"a/data_f1/exp_f1_DIM2.dat": HEADER * 2 + "1 0 2"}, "line 3: found 3 cells, not 5"),
        ({"a/data_f1/exp_f1_DIM2.dat": format_runs([(1, "1,5")], [])}, "line 2: column 3 holds"),
        (
            {"a/data_f1/exp_f1_DIM2.dat": format_runs([(5, 2), (1, 1)], [])},
            "line 3: the evaluation",
        ),
    ],
)
def test_coco_rejects_invalid_experiment(write_files, changes, message):
    with pytest.raises(eg.InputError, match=message):
        eg.read_runs(write_files(make_experiment() | changes))


def test_coco_matches_reference_values(samples, expected_values):
    runs = eg.read_runs(samples / "coco").runs
    for name, expected in expected_values["coco"].items():
        file_runs = [run for run in runs if (samples / name).samefile(run.source)]
        assert [run.length for run in file_runs] == expected["evaluations"]
        assert [run.values[-1, 0] for run in file_runs] == expected["best_errors_with_tdat"]
        # The .tdat file adds a point where its final error is better.
        is_better = np.less(expected["best_errors_with_tdat"], expected["best_errors"])
        assert [len(run.values) for run in file_runs] == list(is_better + expected["row_counts"])


ARCHIVE = (
    "% instance = 4, name = x\n% function evaluation | 2 objectives | 2 variables\n"
    "1\t3\t3\t0\t0\t\n5\t1\t2\t0\t0\t\n% evaluations = 9\n"
)


def test_coco_archive_returns_cumulative_fronts(write_files):
    name = "archive/bbob-biobj_f03_d02_nondom_all.adat"
    table = eg.read_runs(write_files({f"A/{name}": ARCHIVE, f"B/{name}": ARCHIVE, "A/x.info": ""}))
    assert (table.algorithms, table.problems) == (("A", "B"), ("f3_i4_D2",))
    run = table.runs[0]
    assert (run.evaluations.tolist(), run.length) == ([1, 5], 9)
    assert (run.get_points(0).tolist(), run.get_points().tolist()) == ([[3, 3]], [[3, 3], [1, 2]])
    assert table.notes == ("left out 1 file: A/x.info", "left out the variables, from column 4")


def test_coco_archive_has_no_snapshots_if_rows_are_not_in_time_order():
    (run,) = eg.read_runs(io.StringIO("% instance = 1\n7 1 3\n2 3 1\n")).runs
    assert (run.evaluations, run.values.tolist()) == (None, [[1, 3], [3, 1]])


def test_coco_archive_rejects_rows_without_evaluation_count():
    with pytest.raises(eg.InputError, match="line 2: column 1 is not an evaluation count"):
        eg.read_runs(io.StringIO("% instance = 1\n0.5 1 3\n"))
