"""The Prefect server that a flow runs on: the one that the user names, or a private one."""
