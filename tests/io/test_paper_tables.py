"""Tables of results as papers, PlatEMO and pandas lay them out."""

import io

import numpy as np
import pandas as pd
import pytest

import evogauge as eg

ALGORITHMS, PROBLEMS = ("DE", "GA", "PSO"), ("F1", "F2", "F3", "F4", "F5")
RUNS = np.random.default_rng(1).uniform(1, 9, (5, 3, 4)).round(2)
MEANS = RUNS.mean(axis=2).round(4)
WIDE = pd.DataFrame(MEANS, pd.Index(PROBLEMS, name="Function"), ALGORITHMS)
LONG = pd.Series(
    RUNS.ravel(),
    pd.MultiIndex.from_product(
        [PROBLEMS, ALGORITHMS, range(4)], names=["problem", "algorithm", "run"]
    ),
    name="error",
)
GROUPS = LONG.groupby(["problem", "algorithm"])


def format_rows(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def read_source(source, **options):
    return eg.stats.read_results(
        io.StringIO(source) if isinstance(source, str) else source, **options
    )


def assert_means(source, **options):
    results = read_source(source, **options)
    assert (results.algorithms, results.problems) == (ALGORITHMS, PROBLEMS)
    np.testing.assert_allclose(results.values, MEANS)


def assert_first_suggestion_gives_means(source):
    with pytest.raises(eg.InputError) as error:
        read_source(source)
    assert_means(source, **error.value.suggested_options[0])


@pytest.mark.parametrize(
    "template",
    [
        "{0:.4e}-",
        "{0:.4e} + (0.3)",
        "{0} (0.3) + (2)",
        "**{0}** (0.3)",
        "{0}% ± 0.3%",
        "{0} ± 0.3 ab",
        "{0} [0.1, 9.9]",
        "{0}\uff080.3\uff09",
        "{1:.3f} \u00d7 10⁻¹",
        "{1:.3f}\u00d710^-1",
        "{1:.3f}E\N{EN DASH}01 (0.3)",
    ],
)
def test_read_results_uses_mean_from_cell(template):
    assert_means(WIDE.map(lambda mean: template.format(mean, 10 * mean)).to_csv())


@pytest.mark.parametrize("cell", ["95%", "1.5-", "1.5²", "1.5 \u00d7 102"])
def test_read_results_rejects_ambiguous_cell(cell):
    with pytest.raises(eg.InputError, match="not a number"):
        read_source(f"problem,DE,GA\nF1,0.5,0.7\nF2,0.4,{cell}\n")


@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
@pytest.mark.parametrize(
    "statistics",
    ["Mean,S.D.", "Ave,Std,Rank", "Mean,SD,p-value,Time", "Mean error,Std error", "Median,MAD"],
)
def test_read_results_selects_mean_among_statistics(layout, statistics):
    names = statistics.split(",")
    cube = MEANS[:, :, None] + np.arange(len(names))
    if layout == "columns":
        upper = [cell for name in ALGORITHMS for cell in [name, *[""] * (len(names) - 1)]]
        rows = [["Function", *upper], ["", *names * 3]]
        rows += [[problem, *block.flat] for problem, block in zip(PROBLEMS, cube, strict=True)]
    else:
        is_long = layout == "long"
        labels = ALGORITHMS if is_long else names
        rows = [["Function", "Method", *names] if is_long else ["Function", "Index", *ALGORITHMS]]
        for problem, block in zip(PROBLEMS, cube, strict=True):
            for index, values in enumerate(block if is_long else block.T):
                rows.append(["" if index else problem, labels[index], *values])
    assert_means(format_rows(rows))


def test_read_results_fills_merged_rows_of_platemo():
    results = read_source(
        "Problem,N,M,DE,GA\nDTLZ1,100,3,1 (0.1) +,2 (0.1)\n,100,5,3 (0.1) -,4 (0.1)\n"
        "DTLZ2,100,3,5 (0.1) =,6 (0.1)\n,100,5,7 (0.1) +,8 (0.1)\n+/-/=,,,2/1/1,\n"
    )
    assert results.problems == ("DTLZ1 3", "DTLZ1 5", "DTLZ2 3", "DTLZ2 5")
    assert results.values.ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    "text",
    [
        "problem,run,DE,GA\nF1,1,1,2\n,2,3,4\n,1,5,6\nF3,1,7,8\n",
        "problem,DE,GA,PSO\nF1,1,0,2\nF2,,1,4\nF3,5,0,6\nF4,,2,8\n",
    ],
)
def test_read_results_rejects_empty_cells_that_are_not_merged(text):
    with pytest.raises(eg.InputError, match="is empty"):
        read_source(text)


@pytest.mark.parametrize(
    "source",
    [
        GROUPS.describe().to_csv(),
        GROUPS.agg(["mean", "std"]).unstack().to_csv(),
        LONG.to_frame().groupby(["problem", "algorithm"]).agg(["mean", "std"]).to_csv(),
        LONG.to_frame().unstack("algorithm").to_csv(),
        LONG.unstack(["problem", "algorithm"]),
        LONG.unstack(["algorithm", "run"]),
        WIDE.to_string(),
        WIDE.to_csv(sep="|").replace("\n", "\n---|---|---|---\n", 1),
        WIDE.assign(D=30, FE=10_000).to_csv(),
        WIDE.join(WIDE.add_suffix("_time") + 1).to_csv(),
        WIDE.to_csv() + "+,3,2,\n-,0,1,\n=,2,2,\n",
        WIDE.to_csv() + format_rows([["Final rank", *WIDE.rank(axis=1).mean().rank()]]),
        WIDE.to_csv() + format_rows([["#Best", *(WIDE.rank(axis=1) == 1).sum()]]),
    ],
    ids=range(13),
)
def test_read_results_reads_exported_layout(source):
    assert_means(source)


@pytest.mark.parametrize("names", [("M", "MSE"), ("Ba", "Base"), ("KMeans", "Wave")])
def test_read_results_keeps_names_that_contain_statistics(names):
    assert read_source(format_rows([["problem", *names], ["F1", 1.5, 2]])).algorithms == names


@pytest.mark.parametrize(
    "footer",
    [
        "Win,3,2,1\nTie,0,1,0\nLoss,2,2,4\n",
        "Better (+),3,2,7\n",
        "Time (s),12.3,44.1,9.8\n",
        format_rows([["AR", *WIDE.rank(axis=1).mean().round(2)]]),
    ],
)
def test_read_results_suggests_skipping_footer(footer):
    assert_first_suggestion_gives_means(WIDE.to_csv() + footer)


@pytest.mark.parametrize("name", ["fmin", "f*", "Gap (%)", "Max FEs", "Instances", "p"])
def test_read_results_suggests_skipping_setting(name):
    assert_first_suggestion_gives_means(WIDE.assign(**{name: [3, 1, 4, 1, 5]}).to_csv())


@pytest.mark.parametrize("suffixes", [("IGD", "HV"), ("F1", "F2"), ("run1", "run2")])
def test_read_results_rejects_columns_with_two_labels(suffixes):
    frame = pd.concat([WIDE.add_suffix(f"_{suffix}") for suffix in suffixes], axis=1)
    with pytest.raises(eg.InputError, match=r"several measures|two labels"):
        read_source(frame.to_csv())


@pytest.mark.parametrize(
    "sheets",
    [
        {"mean": WIDE, "std": WIDE + 1},
        {
            **{a: pd.DataFrame(RUNS[:, i].T, columns=PROBLEMS) for i, a in enumerate(ALGORITHMS)},
            "Summary": WIDE + 1,
        },
    ],
)
def test_read_results_skips_sheets_of_statistics(sheets, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "results.xlsx") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name)
    assert_means(path)


@pytest.mark.parametrize("statistics", ["mean", "sum", "min", "max", "min max mean"])
@pytest.mark.parametrize("position", [0, 2, None])
@pytest.mark.parametrize("number_format", ["%.4f", None])
@pytest.mark.parametrize("axis", [0, 1])
def test_read_results_detects_summaries_with_unknown_names(
    statistics, position, number_format, axis
):
    frame = WIDE.T if axis else WIDE
    summaries = frame.agg(statistics.split()).rename(lambda name: name[::-1] + "o")
    position = len(frame) if position is None else position
    frame = pd.concat([frame[:position], summaries, frame[position:]])
    frame = (frame.T if axis else frame).rename_axis("Function")
    assert_first_suggestion_gives_means(frame.to_csv(float_format=number_format))


def test_read_results_detects_a_mean_in_scientific_notation():
    frame = 1e6 * WIDE
    with pytest.raises(eg.InputError, match="'Z' may be a summary"):
        read_source(frame.assign(Z=frame.mean(axis=1)).to_csv(float_format="%.2e"))


def test_read_results_detects_a_summary_among_the_runs_of_each_cell():
    runs = LONG.unstack("run").rename(columns="s{}".format)
    long_frame = runs.assign(pooled=runs.mean(axis=1)).stack().rename("error")
    with pytest.raises(eg.InputError, match="'pooled' may be a summary"):
        read_source(long_frame.to_csv())


def test_read_results_accepts_tables_without_summaries():
    generator = np.random.default_rng(2)
    for _ in range(100):
        shape = generator.integers(2, 12), generator.integers(2, 6)
        rows, columns = np.indices(shape)
        noise = generator.lognormal(0, 2, shape) * 10.0 ** generator.integers(4, size=(shape[0], 1))
        for values in (noise.round(2), 10.5 + rows + columns, generator.integers(3, size=shape)):
            frame = pd.DataFrame(values).add_prefix("F", axis=0).add_prefix("A")
            assert read_source(frame).values.tolist() == values.tolist()


def test_read_results_detects_a_minimum_that_equals_one_algorithm():
    frame = WIDE.assign(DE=WIDE.DE - 10)
    with pytest.raises(eg.InputError, match="'Oracle' may be a summary"):
        read_source(frame.assign(Oracle=frame.min(axis=1)))
