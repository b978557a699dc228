"""The plugin for a pytest that a custom command starts. It changes none of pytest's options."""

from __future__ import annotations

import pytest

from . import probes, sessions
from .reporter import Reporter, Wrapper


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    watching = probes.current()
    options = vars(config.option)
    if hasattr(config, "workerinput") and not watching.is_in_a_test:
        # An xdist worker belongs to its controller's session.
        config.pluginmanager.register(Reporter(watching, config, sessions.wants_canary(watching)))
        yield
    elif sessions.is_nested(watching) or any(map(options.get, ("collectonly", "version", "help"))):
        yield
    else:
        with sessions.open_session(watching):
            reporter = Reporter(watching, config, sessions.wants_canary(watching))
            config.pluginmanager.register(reporter)
            yield
