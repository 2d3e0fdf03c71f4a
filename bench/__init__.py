"""Benchmarks beside other packages. Run ``python -m bench --help``."""
