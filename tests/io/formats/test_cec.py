import numpy as np
import pytest
import scipy.io

import evogauge as eg


def make_errors(run_count, checkpoint_count):
    """Return errors with a row per run, which fall along the rows only."""
    steps = np.random.default_rng(1).uniform(0.1, 1, (run_count, checkpoint_count))
    return steps.cumsum(axis=1)[:, ::-1]


def get_errors(table):
    return np.array([run.values.ravel() for run in table.runs])


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("delimiter", ["\t", ",", "  "])
def test_cec_reads_2017_matrix_in_either_orientation(tmp_path, is_transposed, delimiter):
    errors, path = make_errors(51, 14), tmp_path / "my_DE_3_30.txt"
    np.savetxt(path, errors if is_transposed else errors.T, delimiter=delimiter)
    table = eg.read_runs(path)
    assert (table.algorithms, table.problems) == (("my_DE",), ("F3_D30",))
    assert np.array_equal(get_errors(table), errors)
    assert table.runs[0].evaluations[[0, 3, 4, -1]].tolist() == [3000, 15_000, 30_000, 300_000]


def test_cec_reads_last_row_of_2022_as_evaluations(tmp_path):
    errors, lengths = 1e6 * make_errors(30, 16), np.full(30, 200_000)
    errors[0, -3:], lengths[0] = [5e-9, 1e-8, 1e-8], 70_000
    np.savetxt(tmp_path / "DE_1_10.txt", np.vstack([errors.T, lengths]))
    success, failure = eg.read_runs(tmp_path).runs[:2]
    assert failure.evaluations[[0, 1, 5, -1]].tolist() == [200, 316, 2000, 200_000]
    assert (failure.values[-1, 0], failure.length) == (errors[1, -1], 200_000)
    assert (success.evaluations[success.values.argmin()], success.length) == (70_000, 70_000)
    assert success.values[-4:].ravel().tolist() == [0] * 4


def test_cec_infers_orientation_for_each_entrant_from_all_its_files(tmp_path):
    errors = make_errors(4, 3)
    for name, matrix in {"A_1": errors.T, "A_2": np.zeros((3, 4)), "B_1": errors}.items():
        np.savetxt(tmp_path / f"{name}_10.txt", matrix)
    (tmp_path / "readme.md").touch()
    table = eg.read_runs(tmp_path)
    assert np.array_equal(get_errors(table), np.vstack([errors, np.zeros((4, 3)), errors]))
    assert (table.axis, table.notes[-1]) == ("snapshots", "left out 1 file: readme.md")


def test_cec_requires_orientation_if_ambiguous(tmp_path):
    np.savetxt(tmp_path / "A_1_10.txt", [[9.5, 8.5, 7.5], [6.5, 5.5, 4.5], [3.5, 2.5, 1.5]])
    with pytest.raises(eg.InputError, match="pass runs_in='columns' or runs_in='rows'"):
        eg.read_runs(tmp_path)
    assert get_errors(eg.read_runs(tmp_path, runs_in="rows"))[:, -1].tolist() == [7.5, 4.5, 1.5]


def test_cec_rejects_rising_errors(tmp_path):
    np.savetxt(tmp_path / "A_1_10.txt", make_errors(5, 4).T)
    with pytest.raises(eg.InputError, match=r"values rise .* in rows; pass runs_in='columns'"):
        eg.read_runs(tmp_path, runs_in="rows")
    np.savetxt(tmp_path / "A_2_10.txt", make_errors(5, 4).T[::-1])
    with pytest.raises(eg.InputError, match=r"A_2_10\.txt: the values rise"):
        eg.read_runs(tmp_path)


def test_cec_does_not_claim_front_with_similar_name(tmp_path):
    np.savetxt(tmp_path / "A_1_10.txt", np.random.default_rng(1).random((25, 14)))
    assert eg.read_fronts(tmp_path / "A_1_10.txt")[0].shape == (25, 14)


def test_cec_reads_igd_of_2024(tmp_path):
    values = np.random.default_rng(1).random((500, 30))
    scipy.io.savemat(tmp_path / "my_EA_MaOP1.mat", {"output": values})
    for path in (tmp_path, tmp_path / "my_EA_MaOP1.mat"):
        table = eg.read_runs(path)
        assert (table.algorithms, table.problems) == (("my_EA",), ("MaOP1",))
        assert np.array_equal(get_errors(table), values.T)
        assert table.runs[0].evaluations[[0, -1]].tolist() == [200, 100_000]


def test_cec_matches_reference_values(samples, expected_values):
    ((name, expected),) = expected_values["cec"].items()
    runs = eg.read_runs(samples / name).runs
    assert [run.values[-1, 0] for run in runs] == expected["final_errors"]
    assert [run.length for run in runs] == expected["last_column"]


@pytest.mark.parametrize(
    ("first_row", "message"),
    [
        ("#DIV/0!\t8", "line 1: column 1 holds '#DIV/0!'"),
        ("run1\trun2", "line 1: .*; pass skip_lines=1$"),
        ("7,5\t8,5", "line 1: .*; pass decimal=','"),
    ],
)
def test_cec_rejects_cell_that_is_no_number(write_files, first_row, message):
    root = write_files({"A_1_10.txt": f"{first_row}\n4.5\t5.5\n2.5\t3.5\n"})
    with pytest.raises(eg.InputError, match=message):
        eg.read_runs(root, format="cec")


@pytest.mark.parametrize("shape", [(4, 3), (51, 14)])
def test_cec_claims_lone_matrix_with_blank_line_quotes_or_title(tmp_path, shape):
    errors, path = make_errors(*shape), tmp_path / "A_1_10.txt"
    first, *others = (",".join(f'"{value}"' for value in row) + "\n" for row in errors.T)
    path.write_text("".join([first, "\n", *others]))
    assert np.array_equal(get_errors(eg.read_runs(path)), errors)
    path.write_text("".join(["Errors of 2024\n\n", first, *others]))
    with pytest.raises(eg.InputError, match="pass skip_lines=2"):
        eg.read_runs(path)
