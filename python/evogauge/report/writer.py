"""`write_report`: from a result to the files of its report."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import matplotlib
import numpy as np
lazy import scipy

from evogauge._base.options import resolve_thread_count
from evogauge._base.text import escape_control_characters
from evogauge._base.validation import validate_integer
from evogauge._base.version import __version__
from evogauge.render import Document, restyle_document
from evogauge.report import latex
from evogauge.report.garbage_collection import suspend_garbage_collection
from evogauge.report.html import format_page
from evogauge.report.outline import Outline
from evogauge.report.output_directory import LATEX_FILE, METHODS_FILE, PAGE_FILE, ReportDirectory
from evogauge.report.parts import FigurePart, FileNames, Part, TablePart, iterate_parts
from evogauge.report.rendering import ChartRenderer
lazy from evogauge.assessment import AnalysisResult
lazy from evogauge.assessment.anytime import AnytimeAnalysis
lazy from evogauge.garcia2007 import Reproduction
lazy from evogauge.report.figures import (
    RenderedChart,
    find_fallback_fonts,
    render_chart,
    use_report_style,
)
lazy from evogauge.report.sections.analyses import outline_analysis
lazy from evogauge.report.sections.anytime import outline_anytime
lazy from evogauge.report.sections.comparisons import outline_comparison
lazy from evogauge.report.sections.reproduction import outline_reproduction
lazy from evogauge.stats import Comparison

type Reportable = Comparison | AnalysisResult | AnytimeAnalysis | Reproduction

_MAX_WORKERS = 10_000


def _make_outline(result: object) -> Outline:
    if isinstance(result, Comparison):
        return outline_comparison(result)
    if isinstance(result, AnalysisResult):
        return outline_analysis(result)
    if isinstance(result, Reproduction):
        return outline_reproduction(result)
    if isinstance(result, AnytimeAnalysis):
        return outline_anytime(result)
    raise ValueError(
        "a report takes the result of stats.compare, assess, Study.run, anytime.analyze_runs or "
        f"study.reproduce, not {type(result).__name__}"
    )


def _describe_versions() -> str:
    return (
        f"The analysis used evogauge {__version__} with Python {platform.python_version()}, "
        f"NumPy {np.__version__}, SciPy {scipy.__version__} "
        f"and Matplotlib {matplotlib.__version__}."
    )


def _format_texts(
    outline: Outline,
    parts: Sequence[Part],
    data: Sequence[TablePart],
    figures: Mapping[str, RenderedChart],
) -> dict[str, str]:
    """Return the content of every file but the figures, by relative path."""
    tables = [part for part in parts if isinstance(part, TablePart)]
    methods = escape_control_characters(" ".join([*outline.methods, _describe_versions()]))
    texts = {f"tables/{part.name}.tex": latex.format_table_file(part) for part in tables}
    table_text = "".join(texts.values())
    texts[LATEX_FILE] = latex.format_document(outline.title, parts, figures, methods, table_text)
    texts |= {f"tables/{part.name}.csv": part.table.to_csv() for part in (*tables, *data)}
    texts[METHODS_FILE] = methods + "\n"
    texts[PAGE_FILE] = format_page(outline.title, parts, figures, methods, data)
    return texts


def write_report(
    result: Reportable,
    directory: str | os.PathLike[str],
    *,
    digits: int | None = None,
    column_order: Sequence[str] | None = None,
    workers: int | None = None,
) -> Path:
    """Write a web page that opens with the verdict, and its tables and figures for a paper.

    The directory gets ``index.html``, which needs no other file; ``report.tex``; ``methods.txt``;
    each table as LaTeX and CSV in ``tables``; and each figure as PDF in ``figures``. An earlier
    report there is replaced.

    Parameters
    ----------
    result : Comparison, Assessment, StudyResult, AnytimeAnalysis or Reproduction
        The result of `stats.compare`, `assess`, `Study.run`, `anytime.analyze_runs` or
        `study.reproduce`.
    directory : str or path-like
        The output directory, which is created if it does not exist.
    digits : int, optional
        The significant digits in tables of results, as for ``to_latex``.
    column_order : sequence of str, optional
        The algorithms whose columns come first in tables of results.
    workers : int, optional
        The maximum number of processes that draw figures; by default the CPUs that this process
        may use. The files do not depend on it.

    Returns
    -------
    pathlib.Path
        The path of the web page.

    Raises
    ------
    ValueError
        If a file that no report wrote, or one that was edited since, would be overwritten. Nothing
        is written then.

    Examples
    --------
    >>> comparison = eg.stats.compare({"DE": range(8), "GA": range(1, 9)}, maximize=False)
    >>> eg.report.write_report(comparison, "report").name
    'index.html'
    """
    if workers is not None:
        workers = validate_integer(workers, "workers", 1, _MAX_WORKERS)
    output_directory = ReportDirectory(directory)
    output_directory.check_writable()
    with ChartRenderer(resolve_thread_count(workers)) as renderer:
        # A worker starts while this process imports Matplotlib and makes the outline. Without
        # runs, a comparison has only two small figures.
        if not isinstance(result, Comparison) or result.results.has_runs:
            renderer.start_workers(1)
        with suspend_garbage_collection(), use_report_style():
            outline = _make_outline(result)
            fonts = find_fallback_fonts(outline.names)
        document = restyle_document(Document(sections=outline.sections), digits, column_order)
        outline, names = replace(outline, sections=cast("Document", document).sections), FileNames()
        parts = list(iterate_parts(outline, names))
        charts = {part.name: part.chart for part in parts if isinstance(part, FigurePart)}
        with use_report_style(fonts):
            if fonts:
                # Workers would lack any font that the user registered in this process.
                rendered_charts = list(map(render_chart, charts.values()))
            else:
                rendered_charts = renderer.render_charts(list(charts.values()))
    figures = dict(zip(charts, rendered_charts, strict=True))
    data_tables = [TablePart(names.allocate_name(table.key), table) for table in outline.data]
    texts = _format_texts(outline, parts, data_tables, figures)
    output_directory.write_files(
        {f"figures/{name}.pdf": figure.pdf for name, figure in figures.items()}
        | {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    )
    return output_directory.path / PAGE_FILE
