"""Commands that measure k8sfix. Run one with `python -m benchmarks.NAME --help`."""
