import socket
import sys
from pathlib import Path

import httpx
import pytest


@pytest.mark.long
def test_the_server_wants_its_password_and_serves_the_ui(serving, tmp_path):
    command = [Path(sys.executable).with_name("patchgate"), "up", "--port", "{port}"]

    with serving(command, "/api/health", {"PATCHGATE_SERVER_HOME": str(tmp_path)}) as url:
        password = tuple((tmp_path / "password").read_text().split(":"))
        with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client:
            assert client.post("/api/flows/count").status_code == 401
            assert client.post("/api/flows/count", auth=password).json() == 0
            assert "<html" in client.get("/").text


def test_a_port_that_is_taken_gets_one_message(patchgate):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = patchgate("up", "--port", taken.getsockname()[1])

    assert (result.returncode, result.stderr.partition(":")[0]) == (2, "error[port-in-use]")
