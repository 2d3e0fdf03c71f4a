"""Runs the command line, as ``python -m evogauge``."""

import sys

from evogauge.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
