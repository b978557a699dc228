"""Objects in an S3 bucket. The endpoint and credentials are boto3's usual settings."""

from collections.abc import Iterator
from contextlib import contextmanager

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from ..errors import Outage, UsageError

CONFIG = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=32,
)
CONFLICT_TRIES = 5


class S3Objects:
    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        try:
            self._client = boto3.Session().client("s3", config=CONFIG)
        except (BotoCoreError, ValueError) as error:
            raise self._misconfigured(error) from error

    def read(self, key: str) -> bytes | None:
        with self._reporting_outages():
            try:
                found = self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)
            except self._client.exceptions.NoSuchKey:
                return None
            return found["Body"].read()

    def create(self, key: str, data: bytes) -> bool:
        with self._reporting_outages():
            return self._put_if_absent(self._prefix + key, data, CONFLICT_TRIES)

    def keys(self, prefix: str) -> list[str]:
        listing = self._client.get_paginator("list_objects_v2")
        with self._reporting_outages():
            return sorted(
                item.get("Key", "").removeprefix(self._prefix)
                for page in listing.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix)
                for item in page.get("Contents", [])
            )

    def delete(self, key: str) -> None:
        with self._reporting_outages():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    def _put_if_absent(self, key: str, data: bytes, tries: int) -> bool:
        try:
            self._client.put_object(Bucket=self._bucket, Key=key, Body=data, IfNoneMatch="*")
        except ClientError as error:
            if _code(error) == "PreconditionFailed":
                return False
            # AWS answers this while another write to the key is in flight, which may yet fail.
            if _code(error) == "ConditionalRequestConflict" and tries > 1:
                return self._put_if_absent(key, data, tries - 1)
            raise
        return True

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            if isinstance(error, ParamValidationError) or _code(error) == "NoSuchBucket":
                raise self._misconfigured(error) from error
            raise Outage(
                "store-unreachable",
                f"Cannot use the store at {self._url}: {error}",
                "Check that the server is up, and that AWS_ENDPOINT_URL and the AWS credentials "
                "are right; or pass a folder as --store.",
            ) from error

    def _misconfigured(self, error: Exception) -> UsageError:
        return UsageError(
            "bad-store",
            f"Cannot use the store at {self._url}: {str(error).splitlines()[0]}",
            "Pass s3://bucket/prefix with a bucket that exists, and check the AWS settings.",
        )


def _code(error: Exception) -> str | None:
    return error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else None
