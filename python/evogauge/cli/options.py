"""Options that several subcommands share, and their spelling in error messages."""

import argparse
import re
import shlex
from types import EllipsisType
from typing import Any

lazy from evogauge import io, render, stats

_FLAGS = {"format": "--input-format"}
_DIRECTION = re.compile("(?:(.+)=)?(min|max)(?:imi[sz]e)?", re.IGNORECASE)
_RESULT_COLUMNS = {
    "algorithm_column": "the algorithms' names",
    "problem_column": "the problems' names",
    "run_column": "the runs' numbers",
    "value_columns": "the results",
}


def parse_point(text: str) -> float | list[float]:
    """Parse an option such as ``--ref``: numbers between commas, or one for all objectives."""
    if ";" in text:
        cells = text.replace(",", ".").split(";")
    else:
        cells = text.split(",") if "," in text else text.split()
    try:
        values = [float(cell) for cell in cells or [text]]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a point; write one like 1.1,1.1,2, with decimal points"
        ) from None
    return values[0] if len(values) == 1 else values


def parse_names(text: str) -> list[str]:
    """Parse names between commas. A comma within a name is written with a backslash before it."""
    names = (name.replace(r"\,", ",").strip() for name in re.split(r"(?<!\\),", text))
    return [name for name in names if name]


def _parse_directions(text: str) -> list[bool] | dict[str, bool]:
    matches = [match for name in parse_names(text) if (match := _DIRECTION.fullmatch(name))]
    if len(matches) < len(parse_names(text)) or len({bool(match[1]) for match in matches}) != 1:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a list like min,max or cost=min,yield=max"
        )
    flags = [match[2].lower() == "max" for match in matches]
    return {m[1]: flag for m, flag in zip(matches, flags, strict=True)} if matches[0][1] else flags


def format_flag(name: str, value: object) -> str:
    """Return a keyword argument of the library as command-line text."""
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if name == "maximize" and isinstance(value, bool | EllipsisType):
        flags = {True: "--maximize", False: "--minimize"}
        return flags.get(value, "--minimize, --maximize or --directions NAME=min,NAME=max")  # type: ignore[arg-type]
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    if isinstance(value, EllipsisType):
        return flag
    if isinstance(value, list | tuple):
        # At the command line, columns are numbered from 1.
        keys = (key + 1 if isinstance(key, int) else key for key in value)
        value = ",".join(str(key).replace(",", r"\,") for key in keys)
    text = shlex.quote(str(value))
    return f"{flag}{'=' if text.startswith('-') else ' '}{text}"


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def add_output_options(parser: argparse.ArgumentParser, *, report: bool = True) -> None:
    """Add the options of `output.print_document`, and with `report` that of `write_report`."""
    group = parser.add_argument_group("output")
    add = group.add_mutually_exclusive_group().add_argument
    add("--format", choices=render.SUFFIXES.values(), default="text", help="default: text")
    add("--json", dest="format", action="store_const", const="json", help="as --format json")
    add = group.add_argument
    add("--table", metavar="KEY", help="print only this table, such as ranks, pairs or problems")
    add("--digits", type=int, metavar="N", help="significant digits in tables of results")
    add("--column-order", type=parse_names, metavar="A,B,...", help="of the algorithms in them")
    if report:
        add(
            "--report",
            metavar="DIR",
            help="also write a web page, LaTeX, PDF figures and CSV there",
        )


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: every CPU")


def add_direction_options(parser: argparse.ArgumentParser, *, per_objective: bool = True) -> None:
    """Set ``maximize`` to a bool, a list of them, a dict by objective name, or None."""
    add = parser.add_mutually_exclusive_group().add_argument
    for stem, value, word in (("--minimi", False, "lower"), ("--maximi", True, "higher")):
        flags = f"{stem}ze", f"{stem}se"
        add(*flags, dest="maximize", action="store_const", const=value, help=f"{word} is better")
    if per_objective:
        add(
            "--directions",
            dest="maximize",
            type=_parse_directions,
            metavar="min,max,...",
            help="one direction per objective, in turn or by name: cost=min,yield=max",
        )


def add_compare_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `get_compare_options` collects."""
    add = parser.add_argument_group("tests").add_argument
    add("--aggregate", choices=("mean", "median"), help="of each cell's runs; default: mean")
    add("--floor", type=float, metavar="X", help="errors below this count as 0, such as 1e-8")
    add("--alpha", type=float, help="the family-wise level; default: 0.05")
    add("--control", metavar="NAME", help="test the others against this one; default: all pairs")
    add("--test", choices=stats.POSTHOC_TESTS, help="of pairs across problems; default: wilcoxon")
    adjustments = f"{', '.join(stats.ADJUSTMENTS)}; default: holm"
    add("--adjust", choices=stats.ADJUSTMENTS, metavar="METHOD", help=adjustments)
    add("--zeros", choices=stats.ZERO_RULES, help="in Wilcoxon's test; default: pratt")
    add("--method", choices=stats.PVALUE_METHODS, help="of the p-values of pairs; default: auto")
    add("--rope", type=float, metavar="X", help="differences up to this size do not matter")
    add(
        "--per-problem-test",
        choices=stats.PER_PROBLEM_TESTS,
        help="of the runs on each problem; default: robust_rank_sum",
    )
    add("--per-problem-adjust", choices=stats.ADJUSTMENTS, metavar="METHOD", help="of those tests")
    boolean_action = argparse.BooleanOptionalAction
    add("--match-runs", action=boolean_action, help="compare equal numbers of runs; default: yes")
    add(
        "--merge-copies",
        action=boolean_action,
        help="count exact copies of a run once; default: yes",
    )
    add("--preset", choices=("garcia2007",), help="the tests and tables of García et al. (2007)")


def get_compare_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `stats.compare` that the user gave."""
    names = stats.CompareOptions.__optional_keys__
    return {
        name: value
        for name, value in vars(arguments).items()
        if name in names and value is not None
    }


def add_read_options(
    parser: argparse.ArgumentParser,
    *,
    fronts: bool = False,
    results: bool = False,
    runs: bool = False,
) -> None:
    """Add the options that `get_read_options` collects.

    `fronts` and `results` add those for such tables, and `runs` those that select among runs.
    """
    add = parser.add_argument_group("input (needed only where a message asks)").add_argument

    def add_names(name: str, help_text: str) -> None:
        add(format_flag(name, ...), type=parse_names, metavar="A,B,...", help=help_text)

    add("--input-format", choices=io.FORMAT_NAMES, metavar="NAME", help=", ".join(io.FORMAT_NAMES))
    add(
        "--pattern",
        help="a path template such as '{algorithm}/seed_{run}/{problem}.csv', or a glob",
    )
    if runs:
        add_names("algorithms", "use only these")
        add_names("problems", "use only these")
        add("--sets", choices=("runs", "snapshots"), help="what the sets in one run's file are")
    if fronts:
        add_names("objectives", "the columns to read, by name or as 1, 2, ...; -1 is the last")
        add_names("group_by", "the columns that identify sets")
        add("--blank-lines", choices=("split", "ignore"), help="whether they separate sets")
    if results:
        add("--indicator", metavar="NAME", help="the one to read, if there are several")
        for name, content in _RESULT_COLUMNS.items():
            add_names(name, f"the columns with {content}")
        add("--repeats", choices=("runs",), help="rows with the same labels are runs")
        add("--runs-in", choices=("rows", "columns"), help="of a CEC result matrix")
    add_names("constraints", "the columns in which a value above 0 marks an infeasible row")
    add("--delimiter", metavar="CHAR", help="between cells: a character, 'tab' or 'space'")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16; default: UTF-8")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns",
    )
    add("--skip-lines", type=int, metavar="N", help="skip the first N lines")
    add("--skip-footer", type=int, metavar="N", help="skip the last N rows")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the array of an .npz file")


def get_read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `read_runs` that the user gave."""
    values = vars(arguments) | {"format": arguments.input_format}
    names = io.ReadOptions.__optional_keys__
    return {name: value for name, value in values.items() if name in names and value is not None}
