"""The plugin for a pytest that patchgate starts. It makes the run complete and repeatable."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from typing import Any

import pytest

from .compiling_ahead import CompilerFork
from .ids import files_of
from .monitor import Monitor
from .reporter import Reporter, Wrapper

# Options are overridden and their plugins left loaded, so the project's addopts still parse.
FIXED_OPTIONS = {
    "benchmark_disable": True,
    "benchmark_enable": False,
    "benchmark_only": False,
    "codspeed": False,
    "continue_on_collection_errors": True,
    "cov_source": [],
    "maxfail": 0,
    "random_order_bucket": "none",
    "random_order_enabled": False,
    "randomly_reorganize": False,
    "randomly_seed": 0,
    "stepwise": False,
    "stepwise_skip": False,
    "tbstyle": "no",
    "usepdb": False,
}
ONE_PROCESS = {"numprocesses": 0, "dist": "no", "distload": False, "tx": []}

_compiler = CompilerFork()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    # A test that parses the command line must not meet the options that `launch.py` adds.
    if sys.argv[1:3] == ["-p", __name__]:
        del sys.argv[1:4]
    # pytest-cov starts this early, and its tracer would replace ours.
    early_config.known_args_namespace.cov_source = []
    rewriting: Any = sys.modules["_pytest.assertion.rewrite"]
    rewriting._rewrite_test = _at_full_speed(rewriting._rewrite_test)
    _compiler.start(Monitor.current().plan, early_config)
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_collection() -> Wrapper:
    yield
    _compiler.stop()


def _at_full_speed(rewrite: Callable[..., Any]) -> Callable[..., Any]:
    """Rewriting a file's assertions runs none of the project's code, so it need not be traced.

    Its syntax trees are freed as it ends, and would only set off the garbage collector in vain.
    """

    def call(*arguments: Any, **options: Any) -> Any:
        tracer, was_collecting = sys.gettrace(), gc.isenabled()
        gc.disable()
        sys.settrace(None)
        try:
            return rewrite(*arguments, **options)
        finally:
            sys.settrace(tracer)
            if was_collecting:
                gc.enable()

    return call


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    plan = Monitor.current().plan
    options = vars(config.option)
    overrides = dict(FIXED_OPTIONS)
    if plan["select"] is not None or plan["observer"]:
        overrides.update(ONE_PROCESS)
    if options.get("hypothesis_seed") is None:
        overrides["hypothesis_seed"] = "0"
    options.update({name: value for name, value in overrides.items() if name in options})
    if plan["select"] is not None:
        files = (os.path.join(plan["root"], file) for file in files_of(plan["select"]))
        config.args[:] = filter(os.path.exists, files)
    config.pluginmanager.register(Reporter(Monitor.current(), config, plan.get("canary", False)))
    yield
