"""The user's repository, read through git's plumbing and never written."""

from patchgate.core.repository.merge import Conflict
from patchgate.core.repository.repository import Base, Repository

__all__ = ["Base", "Conflict", "Repository"]
