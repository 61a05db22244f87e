"""Benchmarks. Run one as `python -m modpla.tools.bench.TOPIC`."""
