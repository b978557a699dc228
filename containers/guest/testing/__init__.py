"""Runs a project's tests, and watches them from inside.

In the server, `launch.py` or `custom_command.py` starts the run, and `watching.py` arranges that
every Python process of it runs `startup.py`. That creates a `Monitor`, which measures coverage and
writes events to a shared `Journal`. The pytest plugins and unittest runners add each test's
outcome. Afterwards `results.py` folds the journal into the answer for the host.
"""
