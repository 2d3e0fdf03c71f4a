import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import evogauge as eg

INF = np.inf
POINTS = [[1.5, 2250.25], [-3.0, 0.125], [4.0, 1e-9]]


def read_content(content, *arguments, **options):
    file_bytes = content.encode() if isinstance(content, str) else content
    return eg.read_fronts(io.BytesIO(file_bytes), *arguments, **options)


def read_sets(*arguments, **options):
    return [points.tolist() for points in read_content(*arguments, **options)]


def save_to_bytes(save, *arrays, **named_arrays):
    stream = io.BytesIO()
    save(stream, *arrays, **named_arrays)
    return stream.getvalue()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("prefix", ["", "\ufeff"])
@pytest.mark.parametrize(
    "text",
    [
        "1.5 2250.25\n-3 .125\n+4. 1E-9",
        "  1.5\t\t2250.25 \n-3   0.125\n4\t1e-9\n\n\n",
        "1.5 2250.25 # best\n-3 0.125\n4 1.0D-09\n",
        "1.5,2250.25\n-3,0.125\n4,1e-9\n",
        "1.5, 2250.25,\n\u22123, 0.125,\n4, 1e-9,\n,,\n",
        "1,5;2250,25\n-3;0,125\n4;1,0E-9\n",
        "1,5\t2.250,25\n-3\t0,125\n4\t1e-9\n",
        "1,5;2\u00a0250,25\n-3;0,125\n4;1e-9\n",
        '"1,5","2250,25"\n"-3","0,125"\n"4","1e-9"\n',
        '1.5,"2,250.25"\n-3,0.125\n4,1e-9\n',
        "f1 f2\n1.5 2250.25\n-3 0.125\n4 1e-9\n",
        "Final front\nf1,f2\n1.5,2250.25\n\n-3,0.125\n4,1e-9\n",
        "Front of May, 2024\n\n1.5 2250.25\n-3 0.125\n4 1e-9\n",
        "sep=;\nCoût ; Durée\n1,5 ; 2250,25\n-3;0,125\n;\n4;1e-9\n",
        "Exported,2024-05-01\nPoints,3\n\ncost,time\n1.5,2250.25\n-3,0.125\n4,1e-9\n",
        "total cost\trun time\n1.5\t2250.25\n-3\t0.125\n4\t1e-9\n",
        '"total cost" "run time"\n1.5 2250.25\n-3 0.125\n4 1e-9\n',
        '"V1" "V2"\n"1" 1.5 2250.25\n"2" -3 0.125\n"3" 4 1e-9\n',
        ",0,1\n0,1.5,2250.25\n1,-3,0.125\n2,4,1e-9\n",
        ",cost,time\n0,1.5,2250.25\n1,-3,0.125\n2,4,1e-9\n",
        "#,cost,time\n1,1.5,2250.25\n2,-3,0.125\n3,4,1e-9\n",
        "# id,cost,time\n1,1.5,2250.25\n2,-3,0.125\n3,4,1e-9\n",
        "# first run\n1.5 2250.25\n-3 0.125\n4 1e-9\n",
        "x1,x2,F1,F2\n9,9,1.5,2250.25\n8,8,-3,0.125\n7,7,4,1e-9\n",
        'cost,time,notes\n1.5,2250.25,"two\nlines; ""a"", b"\n-3,0.125\n4,1e-9,\n',
        "cost,time,tour\n1.5,2250.25,a 1 2 3 4 5\n-3,0.125,b 2 1 3 4 5\n4,1e-9,c 3 2 1 4 5\n",
    ],
)
def test_read_fronts_accepts_common_spellings(text, prefix, line_end):
    assert read_sets(prefix + text.replace("\n", line_end)) == [POINTS]


def test_read_fronts_splits_integers_at_commas():
    assert read_sets("1,2\n3,1\n") == [[[1, 2], [3, 1]]]
    assert read_sets("0,1\n1,0\n") == [[[0, 1], [1, 0]]]


@pytest.mark.parametrize(
    "text",
    [
        "#\n1 2\n3 1\n#\n2 2\n#\n",
        "\n1 2\n3 1\n\n \n\t\n2 2",
        "# a, b; c\n1\t2\n3\t1\n# run 2\n\n#more\n2\t2\n",
    ],
)
def test_read_fronts_splits_sets_at_blank_lines_and_comments(text):
    assert read_sets(text) == [[[1, 2], [3, 1]], [[2, 2]]]
    assert read_content(text).labels == (("1",), ("2",))
    assert read_sets(text, blank_lines="ignore") == [[[1, 2], [3, 1], [2, 2]]]


def test_read_fronts_reports_a_blank_line_under_a_header():
    fronts = read_content("a,b\n1,2\n\n2,1\n")
    assert len(fronts) == 1
    assert "line 4" in fronts.notes[0]


def test_read_fronts_keeps_labels_in_order_of_appearance():
    fronts = read_content(
        "Algorithm,f1,PROBLEM,f2,Run,notes\n"
        "B,1,1.10,2,1.0,\nAé,3,1.1,4,2,x\nB,5,1.10,6,1,\nAe\u0301 ,7,1.1,8,2,\nB,,1.1,,1,crashed\n"
    )
    assert fronts.group_by == ("Algorithm", "PROBLEM", "Run")
    assert fronts.labels == (("B", "1.10", "1"), ("Aé", "1.1", "2"), ("B", "1.1", "1"))
    assert [points.tolist() for points in fronts] == [[[1, 2], [5, 6]], [[3, 4], [7, 8]], []]
    assert fronts[2].shape == (0, 2)
    assert fronts.skipped == ((6, "no values: an empty set"),)
    assert fronts.notes == ("left out 1 column: 'notes'",)
    assert repr(fronts) == "<Fronts: 3 sets, 4 points, 2 objectives; 1 line skipped>"


def test_read_fronts_selects_columns_by_name_or_index():
    text = "run,a,b\n1,1,2\n2,3,4\n"
    assert read_sets(text, ["B", 1]) == [[[2, 1]], [[4, 3]]]
    assert read_sets(text, "a", []) == [[[1], [3]]]
    assert read_sets("1 2 7\n3 4 8\n5 6 7\n", group_by=-1) == [[[1, 2], [5, 6]], [[3, 4]]]
    assert read_sets("A,1,2\nB,3,4\n", group_by="1") == [[[1, 2]], [[3, 4]]]


def test_read_fronts_does_not_pool_unnamed_labels():
    with pytest.raises(ValueError, match="column '1', with 'A' and 'B', may identify sets"):
        read_content("A,1,2\nA,2,1\nB,3,4\n", [1, 2])


def test_read_fronts_interprets_fractions_under_a_role_name_as_an_objective():
    assert read_sets("cost,rep\n1,0.5\n2,0.25\n") == [[[1, 0.5], [2, 0.25]]]


def test_read_fronts_keeps_finite_complete_optuna_trials():
    fronts = read_content(
        ",number,values_0,values_1,params_solver,params_x,state\n"
        '0,0,1,2,"sgd, momentum",0.5,COMPLETE\n1,1,,,adam,0.5,FAIL\n2,2,inf,1,adam,0.5,COMPLETE\n'
        "3,3,0,0,adam,0.5,PRUNED\n4,4,2,1,adam,0.5,COMPLETE\n"
    )
    assert [points.tolist() for points in fronts] == [[[1, 2], [2, 1]]]
    assert fronts.skipped == ((3, "state FAIL"), (4, "an infinite value"), (5, "state PRUNED"))
    assert fronts.info.needs_direction
    assert read_sets("number,value,params_x,state\n0,3,0.5,COMPLETE\n1,2,0.5,INCOMPLETE\n") == [
        [[3]]
    ]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,2\n\n2,1\n", {"blank_lines": "split"}, [[[1, 2]], [[2, 1]]]),
        ("1;2\n#\n2;1\n", {"blank_lines": "ignore"}, [[[1, 2], [2, 1]]]),
        ("a,b\n1,2\na,b\n2,1\n", {"blank_lines": "split"}, [[[1, 2]], [[2, 1]]]),
        ("0,5\n0,25\n", {"decimal": ","}, [[[0.5], [0.25]]]),
        ("cost\n1,5\n2,5\n", {"decimal": ","}, [[[1.5], [2.5]]]),
        ("a,evaluations\n1,20\n", {"objectives": ["a", "evaluations"]}, [[[1, 20]]]),
        ("1,5 2,5\n", {"decimal": ","}, [[[1.5, 2.5]]]),
        ("1,5\n2,05\n", {"decimal": ","}, [[[1.5], [2.05]]]),
        ("1,5\n2,05\n", {"delimiter": ","}, [[[1, 5], [2, 5]]]),
        ("1\n" * 20 + "1,5\n", {"decimal": ","}, [[[1]] * 20 + [[1.5]]]),
        ("1,234\t5\n", {"decimal": "."}, [[[1234, 5]]]),
        ("1,234\t5\n", {"decimal": ","}, [[[1.234, 5]]]),
        ("1.234;987\n", {"decimal": ","}, [[[1234, 987]]]),
        ("1.234;0,5\n", {"decimal": ","}, [[[1234, 0.5]]]),
        ("0,1\n0.5,0.25\n", {"header": True}, [[[0.5, 0.25]]]),
        ("0,1\n4280,10231\n", {"header": False}, [[[0, 1], [4280, 10231]]]),
        ("a,b\n1,2\nSource: us\n", {"skip_footer": 1}, [[[1, 2]]]),
        ("1 2\n3 4\nSource: our lab\n", {"skip_footer": 1}, [[[1, 2], [3, 4]]]),
        ("id,a\n1,2\nTotal,7\n", {"skip_footer": 1}, [[[2]]]),
        ("v,a\nx,1\nx,2\ny,3\n", {"group_by": ["v"]}, [[[1], [2]], [[3]]]),
        ("v,a\nx,1\nx,2\ny,3\n", {"group_by": []}, [[[1], [2], [3]]]),
        ("# run a\n1 2\n2 3\n", {"group_by": ["run"]}, [[[2]], [[3]]]),
        ("# run a\n1 2\n2 3\n", {"header": False}, [[[1, 2], [2, 3]]]),
        ("f1,f2,w\n1,2,3\n", {"objectives": ["f1", "f2"]}, [[[1, 2]]]),
        ("p1,p2,cost,mass\n1,2,3,4\n", {"objectives": ["cost", "mass"]}, [[[3, 4]]]),
        ("a,b,pop\n1,2,9\n2,1,9\n3,0,9\n", {"objectives": ["a", "b"]}, [[[1, 2], [2, 1], [3, 0]]]),
        ("a,,b\n1,2,3\n", {"objectives": ["a", "b"]}, [[[1, 3]]]),
        ("a,b,rank\n1,2,3\n", {"objectives": ["a", "b"]}, [[[1, 2]]]),
        ("0.5 2 1\n" * 4 + "1.5 1 2\n" * 4, {"group_by": ["3"]}, [[[0.5, 2]] * 4, [[1.5, 1]] * 4]),
        (save_to_bytes(np.savez, X=[[9, 9]], F=[[1, 2]]), {"sheet": "F"}, [[[1, 2]]]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_read_fronts_suggests_working_options(text, options, expected):
    with pytest.raises(eg.InputError) as error:
        read_content(text)
    assert options in error.value.suggested_options
    assert read_sets(text, **options) == expected
    assert all(read_sets(text, **suggestion) for suggestion in error.value.suggested_options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_read_fronts_needs_the_name_of_another_encoding(encoding):
    file_bytes = "é,b\n1,2".encode(encoding)
    with pytest.raises(eg.InputError, match="pass encoding="):
        read_content(file_bytes)
    assert read_sets(file_bytes, encoding=encoding) == [[[1, 2]]]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,feasible\n1,2,TRUE\n0,0,false\n",
        "a,b,infeasible\n1,2,0\n0,0,1\n",
        "a,b,CV\n1,2,0\n0,0,0.25\n",
        "a,b,constraint_violation\n1,2,-1\n0,0,3\n",
    ],
)
def test_read_fronts_drops_infeasible_rows(text):
    assert read_sets(text) == [[[1, 2]]]
    assert read_content(text).skipped == ((3, "infeasible"),)


def test_read_runs_joins_a_varying_size_to_the_problem():
    text = "method,problem,M,D,f1,f2,f3\nA,p,2,9,1,2,\nA,p,2,9,2,1,\nA,p,3,9,1,2,3\n"
    runs = eg.read_runs(io.StringIO(text))
    assert runs.problems == ("p 2", "p 3")
    assert [points.tolist() for points in runs.values] == [[[1, 2], [2, 1]], [[1, 2, 3]]]


def test_read_fronts_pools_a_log_of_single_evaluations():
    assert read_sets("evaluations,a,b\n1,3,1\n2,1,3\n3,2,2\n") == [[[3, 1], [1, 3], [2, 2]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n3\n", "line 2: the row has 1 cell, not 2"),
        ("1 2\n\n1 2 3\n", "line 3: the row has 3 cells"),
        ("1 2\nnan nan\n", "line 2: column '1' holds 'nan', which is not a number"),
        ("1 2\n3 4x\n", "line 2: column '2' holds '4x'"),
        ("1 oops\n3 4\n5 6\n", "line 1: column '2' holds 'oops'"),
        ("oops 2\n3 4\n5 6\n", "line 1: column '1' holds 'oops'"),
        ("1 2\nnext run\n3 4\n", "line 2: column '1' holds 'next'"),
        ("1,,3\n4,5,6\n7,8,9\n", "line 1: column '2' is empty"),
        ("a\tb\tc\n1\t\t3\n4\t5\t6\n", "line 2: column 'b' is empty"),
        ("a,b\nn/a,failed\n1,2\n", "line 2: column 'a' holds 'n/a'"),
        ("a,b\n\nn/a,-\n1,2\n", "line 3: column 'a' holds 'n/a'"),
        ("a,b\n1,2\n#DIV/0!,3\n", "line 3: column 'a' holds '#DIV/0!'"),
        ("1 2\n#N/A 3\n", "line 2: column '1' holds '#N/A'"),
        ("a,b\n1,2%\n3,4%\n", "line 2: column 'b' holds '2%'"),
        ("a;b\n1;10\u00b2\n", "line 2: column 'b' holds '10\u00b2'"),
        ("1 000\t2 000\n", "holds '1 000'"),
        ("1 0x10\n", "holds '0x10'"),
        ("1 2\n3 E1\n", "line 2: column '2' holds 'E1'"),
        ("1 --2\n", "holds '--2'"),
        ("1 1_000\n", "holds '1_000'"),
        ("f1,f2\n1,5,2,5\n", "line 2: the row has 4 cells, not 2"),
        ("run,a\n1,5,3\n2,4,4\n", "line 2: the row has 3 cells, not 2"),
        ("run;a;b\n1 2 3\n", "line 1: the line may be a header"),
        ("1.5;2\n1,5;2\n", "line 2: column '1' holds '1,5'"),
        ("run,a\n1,2\n,3\n", "line 3: column 'run' is empty"),
        ("run,a,b\n1,2,3\n1,,\n", "line 3: column 'a' is empty"),
        ("a,b,feasible\n1,2,maybe\n", "line 2: column 'feasible' must be True or False"),
        ("run,a\nx,1\n#2,3\n", "line 3: the line may be a comment or a row"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quotation mark is not closed"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,"z"\n', "line 2: a quotation mark is not closed"),
        ('a,c\n1,"x\ny"\nz,\n2,\n', "line 4: column 'a'"),
        ("id,metric,value\n1,a,2\n1,b,3\n2,a,4\n", "pivot the table"),
        ("method,run,a\nDE,1,2\nDE,2,3\nde,1,4\n", "line 4: 'DE' and 'de' may be spellings of one"),
        ("a,b\nx,y\n", "no objective is among"),
        ("1 " * 256, "objective count 256 exceeds the maximum of 255"),
        (gzip.compress(b"1 2\n" * 99)[:-9], "compressed data is corrupt"),
        (save_to_bytes(np.save, [[1]]) * 2, "more data follows the array"),
        (save_to_bytes(np.save, [1.0, 2.0]), "shape (2,)"),
        (save_to_bytes(np.save, [[1.0, np.nan]]), "row 0 has NaN"),
        (save_to_bytes(np.save, np.array([[1, None]])), "not object"),
        (save_to_bytes(np.save, [[1j]]), "not complex128"),
        (save_to_bytes(np.savez, [[1, 2]], [[1]]), "arr_1: it has 1 objective"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_read_fronts_names_the_line_and_cause(text, cause):
    with pytest.raises(eg.InputError, match=re.escape(cause)):
        read_content(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objectives": "c"}, "no column 'c'; the columns are 'a' and 'b'"),
        ({"objectives": 2}, "no column 2"),
        ({"objectives": []}, "no objective"),
        ({"objectives": ["a", "A"]}, "twice"),
        ({"objectives": "a", "group_by": "a"}, "more than once"),
        ({"decimal": ";"}, "decimal must be"),
        ({"decimal": ",", "delimiter": ","}, "holds '1.5'"),
        ({"delimiter": "ab"}, "delimiter must be"),
        ({"header": 0}, "header must be True or False"),
        ({"skip_lines": -1}, "skip_lines must be"),
        ({"blank_lines": True}, "blank_lines must be"),
        ({"encoding": "zip"}, "unknown encoding 'zip'"),
    ],
)
def test_read_fronts_rejects_invalid_options(options, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read_content("a,b\n1.5,2\n", **options)


def test_read_fronts_rejects_unknown_options():
    with pytest.raises(TypeError, match="sep"):
        read_content("1 2", sep=" ")


@pytest.mark.parametrize("text", ["", "\n \n", "# nothing\n", "f1,f2\n"])
def test_read_fronts_returns_no_sets_without_points(text):
    assert read_sets(text) == []


def test_read_fronts_parses_infinities_and_extremes():
    text = "inf -Infinity\n\u221e 1e999\n1e-999 5e-324\n"
    assert read_sets(text) == [[[INF, -INF], [INF, INF], [0, 5e-324]]]


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress, bz2.compress])
def test_read_fronts_selects_the_format_by_signature(tmp_path, compress):
    path = tmp_path / "front.dat"
    for file_bytes in (
        save_to_bytes(np.savetxt, POINTS),
        save_to_bytes(np.save, POINTS),
        save_to_bytes(np.savez, POINTS),
    ):
        path.write_bytes(compress(file_bytes))
        assert eg.read_fronts(path)[0].tolist() == POINTS


def test_read_fronts_keeps_the_sets_of_numpy_files():
    layers = np.arange(12, dtype=">i4").reshape(2, 3, 2)
    assert read_sets(save_to_bytes(np.save, np.asfortranarray(layers))) == layers.tolist()
    assert read_sets(save_to_bytes(np.save, layers), ["2"]) == layers[..., 1:].tolist()
    fronts = read_content(
        save_to_bytes(np.savez_compressed, best=layers[0], runs=layers, none=np.empty((0, 2)))
    )
    assert fronts.labels == (("best",), ("runs 1",), ("runs 2",), ("none",))
    assert list(map(len, fronts)) == [3, 3, 3, 0]


def test_read_fronts_rejects_other_archives():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("front.txt", "1 2")
    with pytest.raises(ValueError, match="unpack it"):
        read_content(stream.getvalue())


def test_input_error_starts_with_the_file_name(tmp_path):
    path = tmp_path / "run 1.txt"
    path.write_text("1 2\n3\n")
    with pytest.raises(ValueError, match=r"run 1\.txt: line 2"):
        eg.read_fronts(path)


@pytest.mark.parametrize("note", ["Source: our lab", "```", "Exported 2024-01-02,,", "end"])
def test_read_fronts_does_not_interpret_a_note_as_an_empty_run(note):
    rows = "run,a,b\n1,2,3\n2,,\n3,1,4\n"
    assert list(map(len, read_content(rows + "4\n"))) == [1, 0, 1, 0]
    for text in (f"{rows}{note}\n", f"{rows}{note}\n4,1,1\n"):
        with pytest.raises(ValueError, match=r"line 5: .*may be a note or a run without points"):
            read_content(text)
    assert len(read_content(f"{rows}{note}\n", skip_footer=1)) == 3
    assert len(read_content(f"{rows}{note}\n", skip_footer=0)) == 4


@pytest.mark.parametrize(
    "text",
    [
        '"mass" "drag"\n"5" 1 3\n"2" 3 1\n',
        "# Columns: x1, x2, f1, f2\n# seed 4\n.1 .2 1 3\n.3 .4 3 1\n",
        "% x1 x2 f1 f2\n.1 .2 1 3\n.3 .4 3 1\n",
        "name,f1,f2\na,1,3\nb,3,1\nIdeal,1,1\n",
        "mass,drag,total_violation\n1,3,0\n3,1,0\n0,0,0.5\n",
        "mass,drag,status\n1,3,feasible\n3,1,feasible\n0,0,infeasible\n",
        "mass,drag,valid\n1,3,True\n3,1,True\n0,0,False\n",
        "number,values_0,values_1,user_attrs_feasible\n0,1,3,Y\n1,3,1,Y\n2,0,0,N\n",
    ],
)
def test_read_fronts_keeps_only_feasible_objective_values(text):
    assert read_sets(text) == [[[1, 3], [3, 1]]]


@pytest.mark.parametrize(
    "text",
    [
        "# nvar=2 nobj=2\n.1 .2 1.5 3\n.3 .4 3 1.5\n",
        "2 2\n1.5 3\n3 1.5\n",
        *(f"mass,drag,{name}\n1.5,3,-1\n3,1.5,-2\n" for name in ("x1", "g", "mass_std", "job_id")),
    ],
)
def test_read_fronts_suggests_skipping_auxiliary_numbers(text):
    with pytest.raises(eg.InputError) as error:
        read_sets(text)
    assert read_sets(text, **error.value.suggested_options[0]) == [[[1.5, 3], [3, 1.5]]]


@pytest.mark.parametrize("column", [[100] * 3, [True, True, False]])
def test_hypervolume_rejects_setting_column(column):
    frame = pd.DataFrame({"mass": [1, 2, 3], "drag": [3, 2, 1], "extra": column})
    with pytest.raises(eg.InputError, match=r"column 'extra'.* may"):
        eg.hypervolume(frame, ref=4)


@pytest.mark.parametrize(
    "text",
    [
        '"mass","drag"\n"7",1.5,3\n"2",3,1.5\n',
        "mass\tdrag\n1\t1.5\t3\n2\t3\t1.5\n",
        "mass;drag\nfirst;1,5;3\nsecond;3;1,5\n",
        "mass,drag\nkg,N\n1.5,3\n3,1.5\n",
        "mass drag\n[kg] [-]\n1.5 3\n3 1.5\n",
        "run,mass,drag\n,$,-\n1,1.5,3\n1,3,1.5\n",
        "Experiment 3, final run\nf1,f2\n1.5,3\n3,1.5\n",
    ],
)
def test_read_fronts_skips_row_names_and_units(text):
    assert read_sets(text) == [[[1.5, 3], [3, 1.5]]]


def test_read_fronts_suggests_both_readings_of_a_second_text_row():
    text = "mass,drag\nstone,furlong\n1.5,3\n3,1.5\n"
    with pytest.raises(eg.InputError, match=r"line 2: .*units") as error:
        read_content(text)
    names = [read_content(text, **option).objectives for option in error.value.suggested_options]
    assert names == [("mass", "drag"), ("stone", "furlong")]


@pytest.mark.parametrize("objectives", ["mass,drag", "f1,f2"])
@pytest.mark.parametrize("constraints", ["g1,g2", "G[0],G[1]", "constraint_a,constraint_b"])
def test_read_fronts_suggestion_drops_rows_that_violate_constraints(objectives, constraints):
    text = f"{objectives},{constraints}\n1.5,3,-1,0\n0,0,-1,0.5\n3,1.5,-2,-0.5\n"
    for options in ({}, {"objectives": objectives.split(",")}):
        with pytest.raises(eg.InputError) as error:
            read_content(text, **options)
        suggestion = options | error.value.suggested_options[0]
        assert read_sets(text, **suggestion) == [[[1.5, 3], [3, 1.5]]]
    assert len(read_content(text, objectives=[0, 1], constraints=[])[0]) == 3


@pytest.mark.parametrize(
    "text",
    [
        "   1.0e+03 *\n\n    1.5000    3.0000\n    3.0000    1.5000\n",
        "F =\n\n   1.0e+03 *\n\n    1.5000    3.0000    2.0000\n    3.0000    1.5000    2.0000\n",
        "f1,1.5,2.5,3.5\nf2,3.5,2.5,1.5\n",
    ],
)
def test_read_fronts_suggests_nothing_for_scaled_or_transposed_numbers(text):
    with pytest.raises(eg.InputError) as error:
        read_content(text)
    assert not error.value.suggested_options


@pytest.mark.parametrize("header", ["mass,drag", "f1,f2"])
def test_read_fronts_rejects_an_empty_objective(header):
    with pytest.raises(eg.InputError, match=r"line 2: .* is empty"):
        read_content(f"{header}\n1,\n2,\n")
