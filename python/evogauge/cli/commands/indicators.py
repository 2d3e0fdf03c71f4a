"""Print indicators of each set in the files, one set per row.

A reference set, reference point or ideal point that is needed and not given is derived as by
evogauge assess, and printed. Values are comparable only if they share these.

  evogauge indicators runs/*.txt --reference-set front.txt
  evogauge indicators runs.csv --indicators hv,igd+,spread --variant spread=deb --normalize
  evogauge indicators --list
"""

import argparse
from typing import Any

from evogauge._base.arrays import as_point
from evogauge._base.errors import InputError
from evogauge._base.indicator_specs import INDICATORS, IndicatorSpec, get_indicator_spec
from evogauge._base.text import format_count
from evogauge.assessment import (
    EvaluationSettings,
    IndicatorOptions,
    ReferenceData,
    count_lattice_weights,
    evaluate_sets,
    make_settings,
    uses_reference_set,
)
from evogauge.cli import inputs, options
from evogauge.cli.indicator_options import (
    add_evaluation_options,
    add_indicator_selection,
    get_variants,
)
from evogauge.cli.output import print_diagnostic, print_document, print_json
from evogauge.io import Fronts, get_source_name
from evogauge.render import Cell, Table

# The hypervolume, which can be slow, and R2 are added to these when their point is given.
_DEFAULT_NAMES = ("igd_plus", "igd", "gd", "epsilon", "spacing", "spread", "count_nondominated")
_POINT_INDICATORS = {"ref": "hypervolume", "ideal": "r2"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="- reads standard input")
    add("--list", action="store_true", help="list the indicators and their variants")
    inputs.add_reference_set_options(parser)
    default_help = f"{', '.join(_DEFAULT_NAMES)}; with --ref, hypervolume; with --ideal, r2"
    add_indicator_selection(parser, default_help)
    add_evaluation_options(parser)
    for flag, name in (("--ref", "reference point of hypervolumes"), ("--ideal", "ideal of R2")):
        help_text = f"the {name}, in the data's units"
        add(flag, type=options.parse_point, metavar="X,Y,...", help=help_text)
    options.add_direction_options(parser)
    add(
        "--normalize",
        "--normalise",
        action="store_true",
        help="first scale the objectives so that the reference set spans 0 to 1, as assess does",
    )
    options.add_threads_option(parser)
    add("--timeout", type=float, metavar="SECONDS", help="the time limit for each value")
    options.add_output_options(parser, report=False)
    options.add_read_options(parser, fronts=True)


def _make_indicator_list() -> Table:
    columns = ["name", "short", "better", "needs", "monotone", "Pareto-compliant", "variants"]
    rows = [
        [
            spec.name,
            spec.label,
            "higher" if spec.maximize else "lower",
            ", ".join(spec.needs),
            spec.monotone,
            spec.pareto_compliant,
            ", ".join(spec.variants),
        ]
        for spec in INDICATORS.values()
    ]
    return Table("indicators", "", columns, rows)


def _select_indicators(arguments: argparse.Namespace, set_count: int) -> list[IndicatorSpec]:
    extra_names = [n for key, n in _POINT_INDICATORS.items() if getattr(arguments, key) is not None]
    specs = list(map(get_indicator_spec, arguments.indicators or [*extra_names, *_DEFAULT_NAMES]))
    relative_names = [spec.name for spec in specs if "reference_set" in spec.needs]
    if relative_names and arguments.reference_set is None and set_count == 1:
        # A set would score perfectly against its own front.
        reason = f"a single set needs --reference-set for {', '.join(relative_names)}"
        if arguments.indicators:
            raise ValueError(reason)
        print_diagnostic(reason)
        return [spec for spec in specs if spec.name not in relative_names]
    return specs


def _check_single_problem(
    files: list[Fronts], settings: EvaluationSettings, arguments: argparse.Namespace
) -> None:
    """Raise `ValueError` if sets of several problems would share reference data."""
    problems = {problem for fronts in files for problem in fronts.to_run_table().problems} - {""}
    derives_point = any(
        settings.requires_input(name) and getattr(arguments, name) is None
        for name in _POINT_INDICATORS
    )
    uses_reference_data = (
        derives_point or settings.normalize or settings.requires_input("reference_set")
    )
    if len(problems) > 1 and uses_reference_data:
        raise ValueError(
            f"the sets are of {len(problems)} problems, which cannot share one reference set, "
            "point or scale; use evogauge assess, or one call for each problem"
        )


def _report_reference_data(
    reference: ReferenceData, settings: EvaluationSettings
) -> dict[str, object]:
    """Print what was derived from the data, and return the JSON fields that record it."""
    if reference.origin == "pooled" and uses_reference_set(reference, settings):
        size = format_count(len(reference.reference_set), "non-dominated point")
        print_diagnostic(f"reference set, derived from the data: the {size} of all the sets")
    metadata: dict[str, object] = dict.fromkeys(_POINT_INDICATORS)
    for name in filter(settings.requires_input, _POINT_INDICATORS):
        if name == "ref" and settings.normalize == "platemo":
            continue
        metadata[name] = point = getattr(reference, name).tolist()
        if name not in reference.explicit_options:
            print_diagnostic(f"derived from the data: --{name} {','.join(map(repr, point))}")
    if settings.normalize == "platemo":
        metadata["normalize"] = "platemo"
    elif settings.normalize:
        offset, scale = reference.transform.offset.tolist(), reference.transform.scale.tolist()
        metadata["normalize"] = {"offset": offset, "scale": scale}
        print_diagnostic(f"normalized as (value - {offset}) / {scale}")
    for spec in settings.indicators:
        if count := count_lattice_weights(spec, len(reference.objectives)):
            metadata[f"{spec.name}_weights"] = count
            weights = format_count(count, "weight")
            print_diagnostic(f"{spec.name} is the mean over a simplex lattice of {weights}")
    return metadata


def _make_value_table(records: list[dict[str, Any]]) -> Table:
    groups = list(dict.fromkeys(name for record in records for name in record["labels"]))
    rows = [
        [
            record["file"],
            *(record["labels"].get(name) for name in groups),
            record["points"],
            *(Cell(value, f"{value:.7g}") for value in record["values"].values()),
        ]
        for record in records
    ]
    return Table("indicators", "", ["file", *groups, "points", *records[0]["values"]], rows)


def run(arguments: argparse.Namespace) -> None:
    if arguments.list:
        print_document(_make_indicator_list().document(), arguments)
        return
    if not arguments.files:
        raise ValueError("name at least one FILE, or pass --list")
    files = inputs.load_all_fronts(arguments.files, arguments)
    records: list[dict[str, Any]] = [
        {"file": path, "labels": dict(zip(fronts.group_by, labels, strict=True))}
        for path, fronts in zip(arguments.files, files, strict=True)
        for labels in fronts.labels
    ]
    indicator_options = IndicatorOptions(
        maximize=arguments.maximize,
        normalize=arguments.normalize,
        nondominated=arguments.nondominated,
        variants=get_variants(arguments),
        check_reference_set=arguments.check_reference_set,
    )
    objectives = files[0].objectives
    if arguments.ref is not None:
        indicator_options["ref"] = as_point(arguments.ref, len(objectives), "--ref")
    if arguments.ideal is not None:
        indicator_options["ideal"] = as_point(arguments.ideal, len(objectives), "--ideal")
    settings = make_settings(_select_indicators(arguments, len(records)), indicator_options)
    _check_single_problem(files, settings, arguments)
    if arguments.reference_set is not None:
        indicator_options["reference_set"] = inputs.load_reference_set(
            arguments, arguments.files, files
        )
    try:
        result = evaluate_sets(
            [points for fronts in files for points in fronts],
            [", ".join([r["file"], *map(" ".join, r["labels"].items())]) for r in records],
            objectives,
            settings,
            indicator_options,
            threads=arguments.threads,
            timeout=arguments.timeout,
        )
    except InputError as error:
        if arguments.reference_set is not None:
            error.source = get_source_name(arguments.reference_set)
        raise
    metadata = _report_reference_data(result.reference, settings)
    for note in result.notes:
        print_diagnostic(f"warning: {note}")
    for index, record in enumerate(records):
        record["points"] = result.point_counts[index]
        record["values"] = {name: float(values[index]) for name, values in result.values.items()}
    variants = {spec.name: spec.variant for spec in settings.indicators if spec.variant}
    if arguments.format == "json":
        print_json(
            {
                "better": {
                    s.name: "higher" if s.maximize else "lower" for s in settings.indicators
                },
                "variants": variants,
                "maximize": arguments.maximize,
                "nondominated": settings.nondominated,
                "reference_set": arguments.reference_set,
                **metadata,
                "sets": records,
            }
        )
        return
    if variants:
        print_diagnostic(f"variants: {', '.join(map('='.join, variants.items()))}")
    print_document(_make_value_table(records).document(), arguments)
