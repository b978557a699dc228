"""The plugin for a pytest that a custom command starts. It changes none of pytest's options."""

from __future__ import annotations

import pytest

from . import sessions
from .monitor import Monitor
from .reporter import Reporter, Wrapper


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    monitor = Monitor.current()
    options = vars(config.option)
    if hasattr(config, "workerinput") and not monitor.is_in_a_test:
        # An xdist worker belongs to its controller's session.
        config.pluginmanager.register(Reporter(monitor, config, sessions.wants_canary(monitor)))
        yield
    elif sessions.is_nested(monitor) or any(map(options.get, ("collectonly", "version", "help"))):
        yield
    else:
        with sessions.open_session(monitor):
            reporter = Reporter(monitor, config, sessions.wants_canary(monitor))
            config.pluginmanager.register(reporter)
            yield
