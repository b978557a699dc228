"""Follows CI jobs, hooks and commands to the files that define them. Nothing here is run.

A patch could get round CI without touching the CI file. If a workflow runs `make test`, and that
target runs `scripts/check.sh`, then the ownership gate must protect all three: the workflow and the
script whole, and of the Makefile only the target and the variables that it uses.

- `definitions` does the following, starting from the files that `places` knows by name and from the
  commands in the settings.
- `pipelines`, `shell` and `python_scripts` find the commands in a file, and `matrices` fills in
  the tox environments that a workflow lists.
- `runners`, with `makefiles` and `tox`, finds the parts of a file that a task runner would read.
- `roles` stops the search at the project's own code and tests, which must stay free to edit.
- `parts` looks files up, and `outside` reads those around a project in a subfolder.
"""
