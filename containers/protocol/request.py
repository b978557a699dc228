"""The base class of all requests.

A request is a class whose fields are its arguments, and whose type argument is its answer:

    class ReadFiles(Request["dict[str, EncodedFile]"]):
        paths: list[str]

    files = guest.call(ReadFiles(paths=["setup.py"]))

To add one, define it in this package, and list its handler in `guest/handlers.py`. The type checker
then holds both the caller and the handler to the definition.

Fields and answers travel as JSON, so a tuple arrives as a list, and records are TypedDicts. Put an
answer's type in quotes if it contains `|`, which Python 3.9 cannot evaluate.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from typing import Self, dataclass_transform
else:

    def dataclass_transform(**_options: bool) -> Callable[[type], type]:
        """Stand in for the marker of Python 3.11, which only type checkers read."""
        return lambda cls: cls


Answer = TypeVar("Answer")


@dataclass_transform(kw_only_default=True)
class Request(Generic[Answer]):
    """Type checkers see each subclass as a dataclass with keyword-only fields.

    It is not a real one, because importing `dataclasses` and generating the methods of every
    request would slow the start of every guest.
    """

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    @classmethod
    def answered_by(cls, function: Callable[[Self], Answer]) -> Handler:
        """Pair this request with a function that takes it and returns its type of answer."""
        return Handler(cls, function)


class Handler(NamedTuple):
    request_class: type[Request[Any]]
    function: Callable[[Any], object]
