import os
import shutil
import sys
import uuid

import boto3
import pytest

from patchgate.core.store import open_store

KEYS = {"AWS_ACCESS_KEY_ID": "testkey", "AWS_SECRET_ACCESS_KEY": "testsecret"}
MINIO = {
    "MINIO_ROOT_USER": "testkey",
    "MINIO_ROOT_PASSWORD": "testsecret",
    "MINIO_UPDATE": "off",
    "MINIO_BROWSER": "off",
    "MINIO_CALLHOME_ENABLE": "off",
}


@pytest.fixture(scope="session")
def s3_endpoint(serving):
    if shutil.which("minio"):
        command = ["minio", "server", "data", "--address", "127.0.0.1:{port}"]
        server = serving([*command, "--certs-dir", "certs"], "/minio/health/cluster", MINIO)
    elif os.environ.get("PATCHGATE_REQUIRE_SERVICES") == "1":
        pytest.fail("MinIO is required here, and is not on PATH.")
    else:
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", "{port}"]
        server = serving(command, "/moto-api/", {})
    with server as url:
        yield url


@pytest.fixture
def aws(monkeypatch):
    def point_at(endpoint):
        for name, value in {**KEYS, "AWS_ENDPOINT_URL": endpoint}.items():
            monkeypatch.setenv(name, value)

    return point_at


@pytest.fixture
def s3_url(s3_endpoint, aws):
    aws(s3_endpoint)
    bucket = uuid.uuid4().hex
    boto3.client("s3", region_name="us-east-1").create_bucket(Bucket=bucket)
    return f"s3://{bucket}/some/prefix"


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.xdist_group("s3"))])
def store(request, tmp_path):
    is_s3 = request.param == "s3"
    return open_store(request.getfixturevalue("s3_url") if is_s3 else str(tmp_path / "store"))
