"""One module for each part of `python -m benchmarks`, with `measure(options) -> Markdown`."""
