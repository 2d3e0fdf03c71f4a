"""Results that are split over files or sheets, one for each algorithm, problem or run."""

import re
from collections.abc import Mapping, Sequence

from evogauge._base.column_roles import KEY_ROLES
from evogauge._base.errors import InputError
from evogauge._base.text import format_quoted_names
from evogauge.io import path_templates
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import RunTable, concatenate_tables
lazy from evogauge.io.directories import apply_labels


def _strip_common_affixes(names: Sequence[str]) -> list[str]:
    """Remove the fields that all `names` start or end with, as "_error" in "DE_error"."""
    fields = [name.split("_") for name in names]
    for end in (0, -1):
        while min(map(len, fields)) > 1 and len({parts[end] for parts in fields}) == 1 < len(names):
            for parts in fields:
                parts.pop(end)
    return list(map("_".join, fields))


def _infer_name_role(tables: Mapping[str, RunTable], names: list[str], source: str) -> str | None:
    """Return the label that the `names` of files or sheets give, or None if the tables have all."""
    if all(re.fullmatch(path_templates.NAMED_RUN, name, re.IGNORECASE) for name in names):
        return "run"
    algorithm_sets, problem_sets, run_sets = (
        {frozenset(getattr(t, r).labels) for t in tables.values()} for r in KEY_ROLES
    )
    algorithms, has_problems = next(iter(algorithm_sets)), problem_sets != {frozenset({""})}
    if len(algorithm_sets) > 1:
        return "problem" if len(algorithms) > 1 and not has_problems else None
    if "" not in algorithms and (len(problem_sets) > 1 or (has_problems and len(run_sets) > 1)):
        return None
    if len(path_templates.split_fields(list(tables))) > 1:
        reason = f"the names {format_quoted_names(names[:3])} have several fields"
        raise path_templates.make_layout_error(reason, list(tables), source)
    roles = path_templates.infer_role(names), path_templates.infer_role(algorithms)
    if not has_problems and roles[0] == "problem" != roles[1]:
        return "problem"
    if "" in algorithms or (len(algorithms) == 1 if has_problems else roles[1] == "problem"):
        return "algorithm"
    choices = ["{run}"] if has_problems else ["{problem}", "{algorithm}"]
    reason = f"{format_quoted_names(names)} may name problems, algorithms, runs or separate tables"
    raise InputError(reason, source, None, [{"pattern": pattern} for pattern in choices])


def join_named_tables(
    tables: Mapping[str, RunTable], source: str, options: ReadOptions
) -> RunTable:
    """Join the tables of sheets or files, whose names give the label that the tables lack."""
    if "{" in (pattern := options.get("pattern") or ""):
        labels = path_templates.match_template(list(tables), pattern, source)
    else:
        names = _strip_common_affixes(list(tables))
        role = _infer_name_role(tables, names, source)
        labels = {
            key: {role: name} if role else {} for key, name in zip(tables, names, strict=True)
        }
    return concatenate_tables([apply_labels(tables[key], labels[key], options) for key in labels])
