"""The population files of Deb's NSGA-II in C: best_pop.out, final_pop.out and all_pop.out.

A comment declares the columns: objectives, constraints, real variables, bits, and then named ones.
"""

import re
from dataclasses import replace

from evogauge._base.arrays import FloatArray
from evogauge._base.errors import InputError
from evogauge.io.formats import _runs
from evogauge.io.formats._blocks import decode_head, split_headed_blocks
from evogauge.io.options import MAX_COLUMNS, ReadOptions
from evogauge.io.run_table import ProblemInfo, RunTable, make_column_names
from evogauge.io.source import Source

_SIGNATURE = re.compile(r"#.*objectives.*real_var.*constr_violation")
_DECLARATION = re.compile(
    r"^ *#\s*of\sobjectives\s*=\s*(\d+),\s*#\s*of\sconstraints\s*=\s*(\d+),\s*#\s*of\sreal_var"
    r"\s*=\s*(\d+),\s*#\s*of\sbits\sof\sbin_var\s*=\s*(\d+),\s*(constr_violation.*)",
    re.MULTILINE,
)
_HEADING = re.compile(rf"{_DECLARATION.pattern}|^ *# *gen *= *\d+", re.MULTILINE)
_EXAMPLE = "# of objectives = 2, # of constraints = 0, ..."


def matches(source: Source) -> bool:
    prefix_text = decode_head(source)
    return "constr_violation" in prefix_text and bool(_SIGNATURE.search(prefix_text))


def read(source: Source, options: ReadOptions) -> RunTable:
    blocks = split_headed_blocks(source, _HEADING, ("#",), _EXAMPLE)
    if not (declaration := _DECLARATION.match(blocks[0][0])):
        raise InputError(f"expected a header such as {_EXAMPLE!r}", source.name)
    counts = objective_count, _, real_count, bit_count = list(map(int, declaration.groups()[:4]))
    violation_column = sum(counts)
    if not objective_count or violation_column > MAX_COLUMNS:
        reason = f"the header must declare an objective, and at most {MAX_COLUMNS} columns"
        raise InputError(reason, source.name, blocks[0][1].first_line)
    names = [*make_column_names(violation_column), *map(str.strip, declaration[5].split(","))]
    columns = _runs.select_objectives(names, options, range(objective_count), source.name)
    problem_info = ProblemInfo(
        objectives=tuple(names[column] for column in columns),
        maximize=(False,) * len(columns) if max(columns) < objective_count else None,
        dimension=real_count + bit_count,
    )

    # Each declaration starts a run, whose generation 0 holds the rows before any "# gen" line.
    populations: list[dict[float, FloatArray]] = []
    infeasible_count = 0
    for heading, block in blocks:
        if _DECLARATION.match(heading):
            if heading.strip() != declaration[0].strip():
                raise InputError(
                    "this header differs from the first", source.name, block.first_line
                )
            populations.append({})
            generation = 0
        elif (generation := int(heading.partition("=")[2])) <= max(populations[-1]):
            reason = f"generation {generation} follows generation {max(populations[-1])}"
            raise InputError(reason, source.name, block.first_line)
        cells = block.parse_numbers([*columns, violation_column], len(names))
        block.check_no_nan(cells[:, :-1])
        # The violation is the sum of the negative constraint values.
        is_feasible = cells[:, -1] == 0
        infeasible_count += int((~is_feasible).sum())
        populations[-1][generation] = cells[is_feasible, :-1]

    runs = []
    for generations in populations:
        if len(generations) == 1:
            runs.append(_runs.make_final_run(generations[0], problem_info))
            continue
        snapshots = {key: points for key, points in generations.items() if key or len(points)}
        runs.append(_runs.make_snapshot_run(snapshots, problem_info))
    return RunTable.from_runs(
        _runs.number_runs([replace(run, source=source.name) for run in runs]),
        axis="generations" if max(map(len, populations)) > 1 else "evaluations",
        notes=[
            *_runs.note_unused_columns(names, [*columns, violation_column]),
            *_runs.note_infeasible_points(infeasible_count),
            *_runs.note_unused_options(options, "objectives"),
        ],
    )
