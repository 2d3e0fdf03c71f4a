import io

import pytest

import evogauge as eg

HEADER = "# Problem = pond\n# Variables = 1\n# Objectives = 2\n"
VERSION_5 = (
    "# Version=5\n# NumberOfVariables=2\n# NumberOfObjectives=2\n# NumberOfConstraints=1\n"
    '# Objective.1.Definition=Minimize("cost")\n# Objective.2.Definition=Maximize\n'
)


def read_text(text, **options):
    return eg.read_runs(io.StringIO(text), **options)


def format_entries(*evaluations):
    return "".join(f"//NFE={n}\n0.5 {k} 1\n#\n" for k, n in enumerate(evaluations))


@pytest.mark.parametrize(
    ("evaluations", "options", "expected"),
    [
        ([100, 200, 300], {}, [[0, 1, 2]]),
        ([100, 200, 200], {}, [[0, 2]]),
        ([100, 200, 101, 203], {}, [[0, 1], [2, 3]]),
        ([1000, 1003, 1010], {}, [[0], [1], [2]]),
        ([1000, 1003], {"sets": "snapshots"}, [[0, 1]]),
        ([100, 200], {"sets": "runs"}, [[0], [1]]),
    ],
)
def test_moeaframework_distinguishes_runs_from_snapshots(evaluations, options, expected):
    table = read_text(HEADER + format_entries(*evaluations), **options)
    assert [run.values[:, 0].tolist() for run in table.runs] == expected
    assert table.runs[-1].length == evaluations[-1]
    assert table.problems == ("pond",)


def test_moeaframework_rejects_irregular_evaluation_counts():
    with pytest.raises(eg.InputError, match="may be runs or snapshots; pass sets='runs'"):
        read_text(HEADER + format_entries(500, 2000, 800))


def test_moeaframework_reads_empty_entry_as_failed_run():
    assert read_text(HEADER + "1 2\n#\n//\n#\n").failed.tolist() == [False, True]


def test_moeaframework_omits_entry_without_closing_line():
    text = HEADER + format_entries(100) + "//NFE=200\n0.5 7 1\n"
    assert "the entry at line 7" in read_text(text).notes[0]
    assert (len(read_text(text)), len(read_text(text, skip_footer=0))) == (1, 2)


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (None, [0]),
        ("LessThanOrEqual(1.0,1.0E-10)", [-1, 0, 1]),
        ('LessThan("load",1.0,1.0E-10)', [-1, 0]),
        ("GreaterThan(0.0,1.0E-10)", [1, 2]),
        ("GreaterThanOrEqual(0.5,0.6)", [0, 1, 2]),
        ("NotEqual(0.0,1.0E-10)", [-1, 1, 2]),
        ("Between(0.0,1.0,1.0E-10)", [0, 1]),
        ("Outside(0.0,1.0,1.0E-10)", [-1, 2]),
    ],
)
@pytest.mark.parametrize("variables", ["", "0110 2,0,1 "])
def test_moeaframework_applies_constraint_definition(definition, expected, variables):
    header = VERSION_5 + (f"# Constraint.1.Definition={definition}\n" if definition else "")
    table = read_text(header + "".join(f"{variables}{k} 5 {k}\n" for k in (-1, 0, 1, 2)) + "#\n")
    (run,) = table.runs
    assert run.values[:, 0].tolist() == expected
    assert (run.info.objectives[0], run.info.maximize) == ("cost", (False, True))
    assert f"left out {4 - len(expected)} infeasible point" in table.notes[-1]


@pytest.mark.parametrize(("value", "expected"), [(5, (False, True)), (-5, None)])
def test_moeaframework_flags_ambiguous_directions_of_negated_reference_set(value, expected):
    assert read_text(f"{VERSION_5}1 {value}\n").runs[0].info.maximize == expected


@pytest.mark.parametrize(
    "header",
    [
        "# First 1 are the decision variables, last 2 are the objective values\n",
        "# BORG version: 1.9\n# Problem: ./a.out\n# Number of variables: 1\n"
        "# Number of objectives: 2\n# Number of constraints: 4\n",
    ],
)
def test_moeaframework_reads_borg_headers(header):
    assert read_text(header + "0.5 1 3\n").runs[0].values.tolist() == [[1, 3]]


def test_moeaframework_needs_objectives_without_header():
    with pytest.raises(eg.InputError, match=r"which of the 3 columns .*; pass objectives="):
        read_text(format_entries(100, 200))
    (run,) = read_text(format_entries(100, 200), objectives=[-2, -1]).runs
    assert (run.evaluations.tolist(), run.get_points().tolist()) == ([100, 200], [[1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no solutions"),
        (HEADER.replace("2", "9" * 12) + "//\n#\n", "column count 9+ exceeds"),
        (HEADER + "1 2 3 4\n#\n", "line 4: found 4 cells, but the header declares"),
        (HEADER + "1 2 3\n\n1 2\n#\n", "line 6: found 2 cells, not 3"),
        (HEADER + "1 2 3\n#\n//a=b\n1 2 3,5\n#\n", "line 7: column 3 holds '3,5'"),
        (HEADER + "1 2 NaN\n#\n", "line 4: an objective value is NaN"),
        (HEADER + "//NFE=many\n1 2 3\n#\n", "line 4: this entry's NFE"),
        (VERSION_5 + "# Constraint.1.Definition=my.Rule(1)\n1 2 3\n", "unknown definition"),
    ],
)
def test_moeaframework_rejects_invalid_file(text, message):
    with pytest.raises(eg.InputError, match=message):
        read_text(text)


def test_moeaframework_matches_reference_values(samples, expected_values):
    for name, expected in expected_values["moeaframework"].items():
        table = eg.read_runs(samples / name)
        (run,) = table.runs
        assert list(run.snapshot_sizes) == expected.get("point_counts", [99])
        assert list(run.info.maximize) == expected.get("maximize", [False] * 4)
        assert "evaluations" not in expected or list(run.evaluations) == expected["evaluations"]
        volumes = [
            eg.hypervolume(p, expected["ref"], maximize=run.info.maximize) for p in table.values
        ]
        assert volumes == pytest.approx(expected.get("hypervolumes") or [expected["hypervolume"]])
