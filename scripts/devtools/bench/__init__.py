"""The benchmarks: running them, judging them, and writing their figures up."""
