"""Reads runs, fronts and tables of results from files, directories and objects."""

from evogauge._base.table import Skipped
from evogauge.io.dispatch import FORMAT_NAMES
from evogauge.io.formats.study_directory import make_study_table as make_study_table
from evogauge.io.fronts import Fronts, read_fronts
from evogauge.io.options import Layout, ReadOptions
from evogauge.io.path_templates import strip_suffix as strip_suffix
from evogauge.io.reader import RunSource, read_runs
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable
from evogauge.io.run_table import merge_problem_info as merge_problem_info
from evogauge.io.run_table import resolve_directions as resolve_directions
from evogauge.io.run_table import select_runs as select_runs
from evogauge.io.source import get_source_name as get_source_name

__all__ = ["FORMAT_NAMES", "Fronts", "Layout", "ProblemInfo", "ReadOptions", "RunRecord"]
__all__ += ["RunSource", "RunTable", "Skipped", "read_fronts", "read_runs"]
