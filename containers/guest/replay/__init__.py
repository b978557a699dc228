"""Replays generated calls against one side, and reports what each did.

`session` starts a `worker` process, which imports the project through `loading` and forks for each
batch of cases. In the fork, `runner` makes the calls behind the `guard`, under fixed `conditions`.
The other modules each notice one thing about a call, or write it as JSON.
"""
