"""Watches what an application exchanges with the world outside it.

`observer` is the way in while a test runs. It joins `http`, `command_runs`, `databases` and
`reads`, which each watch one kind of thing, and `masking`, which hides what varies from run to
run. A framework is hooked only once the project has imported it (`..hooks`).
"""
