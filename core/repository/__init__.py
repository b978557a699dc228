"""The user's repository, read through git's plumbing and never written."""

from .merge import Conflict
from .repository import Base, Repository

__all__ = ["Base", "Conflict", "Repository"]
