"""Benchmarks against the reference and the peers. Run `python -m benches --help`."""
