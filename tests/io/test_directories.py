import pytest

import evogauge as eg

FIRST_TEXT, SECOND_TEXT = "1 1\n", "2 2\n"
TWO_SETS = f"{FIRST_TEXT}\n{SECOND_TEXT}"


@pytest.fixture
def write_tree(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


def get_final_points(table):
    return {(r.algorithm, r.problem, r.run): r.get_points().tolist() for r in table.runs}


def test_read_runs_sorts_naturally_and_reports_unused_files(write_tree):
    hidden_files = ["A/p/.DS_Store", "A/p/Thumbs.db", "A/p/run2.txt~", "__MACOSX/A/p/x"]
    report = ["report/.evogauge-report", "report/tables/a.csv"]
    files = {
        "A/p/run10.txt": FIRST_TEXT,
        "A/p/Run2.txt": "f1;f2\r\n2,0;2,0\r\n",
        "A/p/run3.txt": "",
    }
    other_files = dict.fromkeys([*hidden_files, *report, "A/p/plot.png", "README.md"], "x")
    table = eg.read_runs(write_tree(files | other_files))
    assert list(get_final_points(table).items()) == [
        (("A", "p", "Run2"), [[2, 2]]),
        (("A", "p", "run3"), []),
        (("A", "p", "run10"), [[1, 1]]),
    ]
    assert table.notes == ("left out 2 files: 'A/p/plot.png' and 'README.md'",)


def test_read_runs_reads_a_jmetal_study(write_tree):
    other_files = ["VAR0.csv", "HV", "TIME.0", "BEST_HV_FUN.csv"]
    files = {f"data/NSGAII/DTLZ2/{name}": "0.5,0.5,0.5\n" for name in other_files}
    files |= {"data/NSGAII/DTLZ2/FUN0.csv": "1.0,1.0\n", "data/NSGAII/DTLZ2/FUN1.csv": "2.0,2.0\n"}
    root = write_tree(files | {"R/HV.Boxplot.R": "", "true/DTLZ2.2D.csv": "0.0,1.0"})
    assert get_final_points(eg.read_runs(root)) == {
        ("NSGAII", "DTLZ2", "FUN0"): [[1, 1]],
        ("NSGAII", "DTLZ2", "FUN1"): [[2, 2]],
    }


@pytest.mark.parametrize(
    ("names", "pattern", "problem", "runs"),
    [
        ("A/run1.txt A/run2.txt", None, "P1", "run1 run2"),
        ("A/p/1/FUN.tsv A/p/2/FUN.tsv A/p/1/VAR.tsv", None, "p", "1 2"),
        ("A/p/seed_1/front.txt A/p/seed_2/front.txt", None, "p", "seed_1 seed_2"),
        ("A/p/A_p_1.txt A/p/A_p_2.txt", None, "p", "1 2"),
        ("A/p/front_1.txt A/p/front_2.txt", None, "p", "1 2"),
        ("A/seed1/zdt1.txt A/seed2/zdt1.txt", None, "zdt1", "seed1 seed2"),
        ("seed1/A/p.txt seed2/A/p.txt", None, "p", "seed1 seed2"),
        ("A/p10_run1.txt A/p10_run2.txt", None, "p10", "run1 run2"),
        ("zdt1/A/run1.txt zdt1/A/run2.txt", None, "zdt1", "run1 run2"),
        ("A/pe\u0301/r1 A/pe\u0301/r2", None, "p\xe9", "r1 r2"),
        ("A/p/x1.txt A/p/x2.txt A/p/true.txt", "x*", "p", "x1 x2"),
        ("A/p/r1.log A/p/r2.log", "*.log", "p", "r1 r2"),
        (
            "A/seed_1/p.csv A/seed_2/p.csv A/x.csv",
            "{algorithm}/seed_{run}/{problem}.csv",
            "p",
            "1 2",
        ),
        ("A_p_D5_1.txt A_p_D5_2.txt", "{algorithm}_{problem}_D{dimension}_{run}", "p 5", "1 2"),
        ("x/A/A-1.dat y/A/A-2.dat", "*/{algorithm}/{algorithm}-{run}", "P1", "1 2"),
    ],
)
def test_read_runs_derives_labels_from_paths(write_tree, names, pattern, problem, runs):
    root = write_tree(dict(zip(names.split(), [FIRST_TEXT, SECOND_TEXT, "9 9 9"], strict=False)))
    first_run, second_run = runs.split()
    expected = {("A", problem, first_run): [[1, 1]], ("A", problem, second_run): [[2, 2]]}
    assert get_final_points(eg.read_runs(root, pattern=pattern)) == expected


@pytest.mark.parametrize(
    "files", [{"A/p.dat": TWO_SETS}, {"A/p/all.csv": "seed,a,b\n1,1,1\n2,2,2"}]
)
def test_read_runs_interprets_the_sets_of_a_problems_file_as_runs(write_tree, files):
    expected = {("A", "p", "1"): [[1, 1]], ("A", "p", "2"): [[2, 2]]}
    assert get_final_points(eg.read_runs(write_tree(files), kind="fronts")) == expected


@pytest.mark.parametrize(
    ("files", "options", "axis", "evaluations"),
    [
        (
            {"A/p/run1_gen10.txt": FIRST_TEXT, "A/p/run1_gen9.txt": SECOND_TEXT},
            {},
            "generations",
            [9, 10],
        ),
        (
            {"A/p/run1/eval99.txt": FIRST_TEXT, "A/p/run1/eval8.txt": SECOND_TEXT},
            {},
            "evaluations",
            [8, 99],
        ),
        (
            {"A/p/run1/100.txt": FIRST_TEXT, "A/p/run1/20.txt": SECOND_TEXT},
            {},
            "snapshots",
            [20, 100],
        ),
        ({"A/p/run1.csv": "evaluations,a,b\n5,2,2\n8,1,1"}, {}, "evaluations", [5, 8]),
        (
            {"A/p/run1.txt": f"{SECOND_TEXT}\n{FIRST_TEXT}"},
            {"sets": "snapshots"},
            "snapshots",
            [1, 2],
        ),
    ],
)
def test_read_runs_keeps_snapshots_within_one_run(write_tree, files, options, axis, evaluations):
    table = eg.read_runs(write_tree(files), **options)
    assert get_final_points(table) == {("A", "p", "run1"): [[1, 1]]}
    assert (table.axis, table.runs[0].evaluations.tolist()) == (axis, evaluations)


@pytest.mark.parametrize(
    ("files", "message", "expected_run_count"),
    [
        (
            {"A/p/run1.txt": FIRST_TEXT, "A/p/pareto.txt": FIRST_TEXT},
            "'A/p/pareto.txt' is not laid out",
            1,
        ),
        (
            {"A/p/F1.txt": FIRST_TEXT, "A/p/F2.txt": FIRST_TEXT, "A/p/X1.txt": FIRST_TEXT},
            "not laid out",
            2,
        ),
        ({"A/p/1.txt": TWO_SETS, "A/p/2.txt": FIRST_TEXT}, "has 2 sets", 3),
        ({"A/front1.txt": FIRST_TEXT}, "a run or a problem", 1),
        ({f"top/{a}/p/run{run}.txt": FIRST_TEXT for a in "AB" for run in "12"}, "not laid out", 4),
        ({f"{a}/p/D{d}/run1.txt": FIRST_TEXT for a in "AB" for d in "25"}, "not laid out", 4),
        ({"A/p/1.csv": "a,b\n1,2", "B/p/1.csv": "b,a\n1,2"}, "another order", 2),
        ({f"{a}_zdt1_{run}.txt": FIRST_TEXT for a in "AB" for run in "12"}, "several fields", 4),
    ],
)
def test_read_runs_suggests_options_for_ambiguous_trees(
    write_tree, files, message, expected_run_count
):
    root = write_tree(files)
    with pytest.raises(eg.InputError, match=message) as error:
        eg.read_runs(root)
    assert len(eg.read_runs(root, **error.value.suggested_options[0]).runs) == expected_run_count


@pytest.mark.parametrize(
    ("files", "pattern", "message"),
    [
        ({"README.md": ""}, None, "no run files"),
        (
            {"A/p/run1.txt": FIRST_TEXT, "A/p/run1.csv": FIRST_TEXT},
            None,
            "appears more than once, also in",
        ),
        ({"A/p/1.txt": FIRST_TEXT, "B/p/1.txt": "1 2 3"}, None, "has 3 objectives"),
        ({"A/p/1.txt": FIRST_TEXT, "A/p/run2/.keep": ""}, None, "directory is empty"),
        ({"A_B_p.txt": FIRST_TEXT}, "{algorithm}_{problem}", "matches the pattern as"),
        ({"A/1.txt": FIRST_TEXT}, "{solver}/{run}", "the fields are algorithm"),
        ({"A/1.txt": FIRST_TEXT}, "{algorithm}/x{run}", "matches none"),
    ],
)
def test_read_runs_rejects_invalid_trees(write_tree, files, pattern, message):
    with pytest.raises(eg.InputError, match=message):
        eg.read_runs(write_tree(files), pattern=pattern)


@pytest.mark.parametrize(
    "files",
    [
        {"F1.csv": "DE,GA\n1,5\n2,6", "F2.csv": "DE,GA\n3,7\n4,8"},
        {"DE.csv": "F1,F2\n1,3\n2,4", "GA.csv": "F1,F2\n5,7\n6,8"},
        {"DE.csv": "run,F1,F2\n1,1,3\n2,2,4", "GA.csv": "run,F1,F2\n1,5,7\n2,6,8"},
        {"x_DE.csv": "problem,r1,r2\nF1,1,2\nF2,3,4", "x_GA.csv": "problem,r1,r2\nF1,5,6\nF2,7,8"},
        {"run1.csv": "problem,DE,GA\nF1,1,5\nF2,3,7", "run2.csv": "problem,DE,GA\nF1,2,6\nF2,4,8"},
        {"DE/F1.txt": "1\n2", "DE/F2.txt": "3\n4", "GA/F1.txt": "5\n6", "GA/F2.txt": "7\n8"},
        {
            "DE.csv": "problem,seed,error\nF1,1,1\nF1,2,2\nF2,1,3\nF2,2,4",
            "GA.csv": "problem,seed,error\nF1,1,5\nF1,2,6\nF2,1,7\nF2,2,8",
        },
        {
            "a.csv": "algorithm,problem,run,value\nDE,F1,1,1\nDE,F1,2,2\nGA,F1,1,5\nGA,F1,2,6",
            "b.csv": "algorithm,problem,run,value\nDE,F2,1,3\nDE,F2,2,4\nGA,F2,1,7\nGA,F2,2,8",
        },
    ],
    ids=lambda files: next(iter(files.values()))[:12],
)
def test_read_results_joins_split_files(write_tree, files):
    results = eg.stats.read_results(write_tree(files))
    assert (results.algorithms, results.problems) == (("DE", "GA"), ("F1", "F2"))
    assert results.samples.tolist() == [1, 2, 5, 6, 3, 4, 7, 8]


def test_read_results_rejects_unrecognized_file_names(write_tree):
    root = write_tree({"iris.csv": "DE,GA\n1,5\n2,6", "wine.csv": "DE,GA\n3,7\n4,8"})
    with pytest.raises(eg.InputError, match="may name problems") as error:
        eg.stats.read_results(root)
    assert eg.stats.read_results(root, **error.value.suggested_options[0]).problems == (
        "iris",
        "wine",
    )


@pytest.mark.parametrize("problems", [("ZDT1", "ZDT2"), ("beam", "truss")])
@pytest.mark.parametrize(
    "layout",
    [
        "{problem}/{algorithm}/{run}.txt",
        "{run}/{algorithm}/{problem}.txt",
        "{algorithm}/job{run}/{problem}.txt",
        "{algorithm}/{problem}_{run}.txt",
        "{algorithm}/run{run}_{problem}.txt",
        "{algorithm}/{algorithm}_{problem}_seed{run}.txt",
        "{algorithm}_seed{run}/{problem}.txt",
        "{algorithm}-{problem}-{run}.txt",
        "results/{algorithm}/{problem}/run{run}.txt",
        "problem={problem}/algorithm={algorithm}/seed={run}.txt",
    ],
)
def test_read_runs_reads_layout_or_suggests_its_template_first(write_tree, layout, problems):
    algorithms = ("MOEAD", "NSGAII")
    root = write_tree(
        {
            layout.format(algorithm=algorithm, problem=problem, run=run): FIRST_TEXT
            for algorithm in algorithms
            for problem in problems
            for run in (1, 2, 3)
        }
    )
    try:
        table = eg.read_runs(root)
    except eg.InputError as error:
        table = eg.read_runs(root, **error.suggested_options[0])
    assert (table.algorithms, table.problems, len(table)) == (algorithms, problems, 12)


@pytest.mark.parametrize("separator", "_-")
def test_read_runs_does_not_pool_problems_in_directory_names(write_tree, separator):
    directories = [f"{a}{separator}{p}" for a in ("ant", "bee") for p in ("beam", "truss")]
    root = write_tree({f"{name}/run{run}.txt": FIRST_TEXT for name in directories for run in "12"})
    with pytest.raises(eg.InputError, match="several fields") as error:
        eg.read_runs(root)
    first, *_, last = (eg.read_runs(root, **option) for option in error.value.suggested_options)
    assert (first.algorithms, first.problems) == (("ant", "bee"), ("beam", "truss"))
    assert last.algorithms == tuple(directories)
