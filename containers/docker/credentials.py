"""Registry credentials, such that one broken credential helper stops no build and no pull.

For a build the SDK asks every helper in the user's configuration, needed or not, and raises if one
fails. It has no option against that, so these classes take the place of its own.
"""

from typing import Any

from docker.auth import AuthConfig
from docker.credentials import CredentialsNotFound, Store, StoreError


class Credentials(AuthConfig):
    """Treats a helper that fails as one that knows nothing, and remembers what it said."""

    def __init__(self, configuration: dict[str, Any]) -> None:
        super().__init__(configuration)
        self.failures: dict[str, str] = {}

    def _get_store_instance(self, name: str) -> Store:
        return _Helper(name, self.failures)

    def describe_failures(self) -> str:
        """Return text for the message of a failed pull or build, which they may have caused."""
        return "".join(f" ({failure})" for failure in self.failures.values())


class NoCredentials(Credentials):
    """The credentials for a build that needs no registry. No helper is started."""

    def get_all_credentials(self) -> dict[str, Any]:
        return {}


class _Helper(Store):
    def __init__(self, name: str, failures: dict[str, str]) -> None:
        super().__init__(name)
        self._failures = failures

    def get(self, server: str | bytes) -> Any:
        try:
            return super().get(server)
        except CredentialsNotFound:
            raise
        except (StoreError, ValueError) as error:
            self._remember(error)
            raise CredentialsNotFound from error

    def list(self) -> Any:
        try:
            return super().list()
        except (StoreError, ValueError) as error:
            self._remember(error)
            return {}

    def _remember(self, error: Exception) -> None:
        said = " ".join(str(error).split()).rstrip(".")[:300]
        self._failures[self.program] = f"a credential helper failed: {said}"
