"""Time evogauge and its peers. Exits with status 1 if a target is missed."""

import argparse
import importlib
import json
import os
import pkgutil
import sys
from pathlib import Path

import numpy as np

from bench import peers, topics
from bench.harness import run_group
from evogauge import _core

TOPIC_NAMES = [module.name for module in pkgutil.iter_modules(topics.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add_argument = parser.add_argument
    add_argument("topic", choices=[*TOPIC_NAMES, "all"])
    add_argument("--seed", type=int, default=1, help="seed of the random inputs")
    add_argument("--timeout", type=float, default=10, help="seconds to wait for a peer")
    add_argument("--rounds", type=int, default=1, help="how often to time each case and its peer")
    add_argument("--group", default="", help="only groups whose name contains this text")
    add_argument("--case", default="", help="only cases whose name contains this text")
    add_argument("--also", choices=_core.levels, help="a second SIMD level to time")
    add_argument("--record", type=Path, help="append each case to this file as a line of JSON")
    add_argument(
        "--baseline",
        metavar="DIR",
        help="an earlier build, as from pip install --no-deps --target DIR CHECKOUT; "
        f"default: ${peers.BASELINE_VARIABLE}",
    )
    add_argument(
        "--peer-python",
        metavar="FILE",
        help=f"the interpreter with pygmo and minionpy; default: ${peers.PEER_PYTHON_VARIABLE}, "
        "or the one that bench.install_peers creates",
    )
    return parser.parse_args()


def run_topic(name: str, options: argparse.Namespace, levels: list[str]) -> bool:
    """Return whether all targets of the selected groups are met."""
    topic = importlib.import_module(f"bench.topics.{name}")
    is_met = True
    for group in topic.generate_groups(np.random.default_rng(options.seed)):
        if options.group not in group.name:
            continue
        is_group_met, results = run_group(
            group, options.timeout, levels, options.case, options.rounds
        )
        is_met &= is_group_met
        if options.record:
            with options.record.open("a") as file:
                for result in results:
                    print(json.dumps({"group": group.name, **vars(result)}), file=file)
    return is_met


def main() -> int:
    options = parse_arguments()
    if options.baseline:
        os.environ[peers.BASELINE_VARIABLE] = options.baseline
    if options.peer_python:
        os.environ[peers.PEER_PYTHON_VARIABLE] = options.peer_python
    levels = [_core.level, *([options.also] if options.also else [])]
    print(f"{' and '.join(levels)}, seed {options.seed}; speedups are over the fastest peer")
    names = TOPIC_NAMES if options.topic == "all" else [options.topic]
    try:
        statuses = [run_topic(name, options, levels) for name in names]
    finally:
        peers.close_servers()
    return 0 if all(statuses) else 1


sys.exit(main())
