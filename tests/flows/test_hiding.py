import logging

import pytest

from patchgate.core.errors import Outage, PatchgateError
from patchgate.flows.support.hiding import hiding_credentials

URL = "postgresql://app:Tr0ub4dor@db/shop"


def test_what_prefect_is_given_of_a_fault_holds_no_credential(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    with pytest.raises(PatchgateError, match=r"app:\*\*\*@db"), hiding_credentials():
        raise ValueError(URL)


def test_a_logged_traceback_hides_the_credential_in_an_earlier_error():
    with pytest.raises(Outage) as raised, hiding_credentials():
        raise Outage("store-unreachable", "It is down.", "Wait.") from ValueError(URL)
    failure = (raised.type, raised.value, raised.tb)
    record = logging.makeLogRecord({"msg": "Failed: %s", "args": (URL,), "exc_info": failure})

    assert logging.getLogger("prefect.task_runs").filter(record)

    assert logging.Formatter().format(record).count("app:***@db") == 2
