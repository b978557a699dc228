"""Random changes to the order and number of the items in a list, tuple, set or dict."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.moves import Move, MoveTable
from patchgate.tasks.analysis.inputs.recipes import MAX_NODES, Node

Items = tuple[Node, ...]
MAX_RESIZED_LENGTH = 130
"""This is just enough to pass a limit of 128."""


class CollectionEdit(NamedTuple):
    """What a move has to work with. `item` is one of the `items`, and `at` a place among them."""

    items: Items
    item: Node
    at: int
    make_similar: Callable[[Node], Node]
    constants: Constants
    random: Random

    def insert(self, new: Node) -> Items:
        return (*self.items[: self.at], new, *self.items[self.at :])


def _reverse_items(edit: CollectionEdit) -> Items:
    """Tests tend to pass sorted items, which hides a sort that was dropped."""
    return edit.items[::-1]


def _shuffle_items(edit: CollectionEdit) -> Items:
    """This also moves the smallest or largest item away from the ends."""
    return tuple(edit.random.sample(edit.items, len(edit.items)))


def _remove_item(edit: CollectionEdit) -> Items:
    """Remove the item before the chosen place. If there is none, remove them all."""
    items, at = edit.items, edit.at
    return items[: at - 1] + items[at:] if at else ()


def _keep_one_item(edit: CollectionEdit) -> Items:
    """A single item is often a special case, since it is both the first and the last."""
    return (edit.item,)


def _duplicate_item(edit: CollectionEdit) -> Items:
    """A set or a dict that replaces a list loses duplicates."""
    return edit.insert(edit.item)


def _resize_collection(edit: CollectionEdit) -> Items:
    """A number in the code may be a length, such as the size of a page."""
    constant = edit.constants.draw_number(edit.random)
    length = int(abs(constant)) % MAX_RESIZED_LENGTH + edit.random.randint(0, 1)
    items = list(edit.items)
    # Each new item may be resized in turn, which would multiply the size at every level.
    room = MAX_NODES
    while len(items) < length and room > 0:
        items.append(edit.make_similar(edit.item))
        room -= items[-1].count_nodes()
    return tuple(items[:length])


def _add_item(edit: CollectionEdit) -> Items:
    """Tests tend to pass one or two items, and loops go wrong on later ones."""
    return edit.insert(edit.make_similar(edit.item))


COLLECTION_MOVES = MoveTable(
    Move(1, _reverse_items),
    Move(1, _shuffle_items),
    Move(1, _remove_item),
    Move(1, _keep_one_item),
    Move(1, _duplicate_item),
    Move(1, _resize_collection),
    Move(2, _add_item),
)


def rearrange(
    items: Items, make_similar: Callable[[Node], Node], constants: Constants, random: Random
) -> Items:
    """Make one move on a collection that is not empty. `make_similar` gives it new items."""
    item, at = random.choice(items), random.randint(0, len(items))
    edit = CollectionEdit(items, item, at, make_similar, constants, random)
    changed = COLLECTION_MOVES.apply(random, edit)
    return items if changed is None else changed
