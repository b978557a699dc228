"""A real S3 server, behind a relay that makes it behave as some other servers do."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import boto3
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest

from patchgate.core.errors import UsageError
from patchgate.core.store import Store
from patchgate.core.store.s3 import S3Objects
from patchgate.tasks.doctor.machine import diagnose_store

pytestmark = pytest.mark.xdist_group("s3")


class Relayed(BaseHTTPRequestHandler):
    """Drops If-None-Match. The header is signed, so the request has to be signed anew."""

    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command != "GET":
            self.server.writes.append((self.command, self.path))
            if self.server.refusal:
                status, code = self.server.refusal
                return self.answer(status, f"<Error><Code>{code}</Code></Error>".encode())
        request = AWSRequest(self.command, self.server.target + self.path, data=body)
        S3SigV4Auth(self.server.credentials, "s3", "us-east-1").add_auth(request)
        connection = http.client.HTTPConnection(urlsplit(self.server.target).netloc)
        connection.request(self.command, self.path, body, dict(request.headers))
        response = connection.getresponse()
        self.answer(response.status, response.read())
        return connection.close()

    do_GET = do_PUT = do_DELETE = relay

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def connect(s3_url, tmp_path):
    """Opens the store as a new process would."""
    return lambda: Store(s3_url, S3Objects(s3_url), tmp_path)


@pytest.fixture
def direct(connect):
    """A store that holds a block, reached without the relay."""
    store = connect()
    store.check_format()
    store.put_record("runs/1.json", "block")
    return store


@pytest.fixture
def careless(direct, s3_endpoint, aws):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relayed) as server:
        server.target, server.credentials = s3_endpoint, boto3.Session().get_credentials()
        server.writes, server.refusal = [], None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        aws(f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_a_server_that_ignores_the_header_is_refused_before_anything_is_written(
    careless, direct, connect, s3_url
):
    store = connect()

    with pytest.raises(UsageError, match="ignores If-None-Match"):
        store.put_record("runs/1.json", "pass")
    with pytest.raises(UsageError, match="ignores If-None-Match"), store.lock("baseline"):
        pass
    doctor = diagnose_store(s3_url)

    assert direct.get_record("runs/1.json") == "block"
    assert direct.objects.keys("") == ["format.json", "runs/1.json"]
    assert (doctor.status, "ignores If-None-Match" in doctor.said) == ("gap", True)
    # The shipped bucket policy allows deleting there and nowhere else.
    assert all("/some/prefix/leases/" in path for _, path in careless.writes)


def test_a_server_that_rejects_the_header_is_not_taken_for_an_outage(careless, connect):
    careless.refusal = (501, "NotImplemented")
    store = connect()

    with pytest.raises(UsageError, match="does not support If-None"), store.objects.impatient():
        store.put_record("runs/2.json", "pass")


def test_reading_needs_no_right_to_write(careless, connect):
    careless.refusal = (403, "AccessDenied")
    store = connect()

    store.check_format()

    assert (store.get_record("runs/1.json"), careless.writes) == ("block", [])
