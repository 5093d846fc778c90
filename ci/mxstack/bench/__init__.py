"""The suites behind `mxstack bench`. docs/benchmarks.md has their method."""
