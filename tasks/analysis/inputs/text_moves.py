"""Random changes to a text: to its characters, to its length, or to its numbers and words."""

import re
from collections.abc import Sequence
from random import Random
from textwrap import dedent, indent
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.characters import draw_character
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.moves import Chance, Move, MoveTable
from patchgate.tasks.analysis.inputs.number_moves import mutate_number

# The most useful come first, because the planned moves take only the first few.
TEXT_EDGES = ("", " ", "a", "A", "0", "-1", "1.5", "a b", " a ", "a\nb", "é", "a,b", "aa", "\n")
PUNCTUATION = " \t\n\r,.;:-_/\\'\"()[]{}<>=+*&%$#@!?|~^`\x00"
ALPHANUMERIC_EDGES = "aAzZ019"
NUMBER = re.compile(r"\d+")
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
"""A word, a run of white space, or any other single character."""
WORD = re.compile(r"\w+")
BLOCK = re.compile(r"^(?=(([ \t]*)\S.*(?:\n\2[ \t].*)*))", re.MULTILINE)
"""Its first group is a line, with the more indented ones that follow. Blocks lie in each other."""
MAX_TEXT_LENGTH = 3000
MAX_LENGTH_SEARCHED_FOR_NUMBERS = 400

CHARACTER_FROM_CONSTANT = Chance(0.2)
"""A number in the code may be a code point, as in `ord(letter) < 127`, but most are not."""
UNUSUAL_CHARACTER = Chance(0.25)
"""Tests seldom leave ASCII, so bugs hide outside it. Most syntax is ASCII, so that comes first."""


class WordEdit(NamedTuple):
    """A text as tokens. `word` is a new one, from the changed code or from another text."""

    tokens: list[str]
    at: int
    word: str
    random: Random


def _delete_words(edit: WordEdit) -> list[str]:
    """A parser must cope with a clause that is missing."""
    tokens, at = edit.tokens, edit.at
    return tokens[:at] + tokens[at + edit.random.randint(1, 3) :]


def _repeat_words(edit: WordEdit) -> list[str]:
    """Code often handles only the first occurrence of something."""
    tokens, at = edit.tokens, edit.at
    return tokens[: at + edit.random.randint(1, 3)] + tokens[at:]


def _insert_word(edit: WordEdit) -> list[str]:
    """A keyword is recognised only if a space sets it apart."""
    return [*edit.tokens[: edit.at], f"{edit.word} ", *edit.tokens[edit.at :]]


def _append_word(edit: WordEdit) -> list[str]:
    """Units and modifiers come last."""
    return [*edit.tokens, f" {edit.word}"]


def _replace_word(edit: WordEdit) -> list[str]:
    """This keeps the text's structure, so the result is the likeliest to be accepted."""
    return [*edit.tokens[: edit.at], edit.word, *edit.tokens[edit.at + 1 :]]


WORD_MOVES = MoveTable(
    Move(1, _delete_words),
    Move(1, _repeat_words),
    Move(1, _insert_word),
    Move(1, _append_word),
    Move(2, _replace_word),
)


class TextEdit(NamedTuple):
    """What a move has to work with. `at` is a place in the text, and `other` a test's text."""

    text: str
    at: int
    other: str
    constants: Constants
    random: Random

    def splice(self, new: str, replacing: int = 0) -> str:
        """Return the text with `new` at the chosen place, instead of so many characters."""
        return self.text[: self.at] + new + self.text[self.at + replacing :]


def _replace_text(edit: TextEdit) -> str:
    """A text that names a mode or a unit means nothing once it is edited."""
    random = edit.random
    return random.choice((edit.other, edit.constants.draw_text(random), random.choice(TEXT_EDGES)))


def _insert_character(edit: TextEdit) -> str:
    """Escaping, stripping and splitting each turn on a single character."""
    return edit.splice(_choose_character(edit.constants, edit.random))


def _replace_character(edit: TextEdit) -> str:
    """This gets past a check of the length."""
    return edit.splice(_choose_character(edit.constants, edit.random), replacing=1)


def _insert_constant(edit: TextEdit) -> str:
    """The code looks for its own texts, as a prefix, a suffix or a separator."""
    return edit.splice(edit.constants.draw_text(edit.random))


def _delete_characters(edit: TextEdit) -> str:
    """This leaves a field short or a bracket unmatched."""
    return edit.splice("", replacing=edit.random.choice((1, 1, 2, 5)))


def _cut_or_stutter(edit: TextEdit) -> str:
    """Keep only the start, the end or the first character, or else double one character."""
    text, at = edit.text, edit.at
    return edit.random.choice((text[:at], text[at:], text[:1], text[:at] + text[at - 1 :]))


def _change_case(edit: TextEdit) -> str:
    """A dropped `.lower()` shows only in another case."""
    return edit.random.choice((str.upper, str.lower, str.title, str.swapcase))(edit.text)


def _join_with_other(edit: TextEdit) -> str:
    """Two features that are each tested alone may not work together."""
    text, other, random = edit.text, edit.other, edit.random
    separator = random.choice(("", " ", "\n", edit.constants.draw_text(random)))
    crossed = text[: edit.at] + other[random.randint(0, len(other)) :]
    return random.choice((text + separator + other, crossed))


def _nest_with_other(edit: TextEdit) -> str | None:
    """Markup that works on its own may not work inside other markup, or around it."""
    outer, inner = edit.random.sample((edit.text, edit.other), 2)
    words = list(WORD.finditer(outer))
    if not words:
        return None
    word = edit.random.choice(words)
    return outer[: word.start()] + inner.strip() + outer[word.end() :]


def _graft_block(edit: TextEdit) -> str | None:
    """Put a line of the other text, with those indented beneath it, after one of this text's."""
    lines = edit.text.splitlines()
    blocks = [found[1] for found in BLOCK.finditer(edit.other)]
    if len(lines) < 2 or not blocks:
        return None
    at = edit.random.randrange(len(lines))
    # It goes to the depth of this line or of one before it, so it may follow a whole block.
    model = edit.random.choice(lines[: at + 1])
    margin = model[: len(model) - len(model.lstrip())]
    block = indent(dedent(edit.random.choice(blocks)), margin)
    return "\n".join([*lines[: at + 1], block, *lines[at + 1 :], ""])


def _resize_text(edit: TextEdit) -> str:
    """A number in the code may be a length, as in `text[:80]`."""
    text, random = edit.text or "a", edit.random
    length = int(abs(edit.constants.draw_number(random))) % MAX_TEXT_LENGTH + random.randint(-1, 1)
    return text[:length].ljust(length, text[-1])


def _change_number(edit: TextEdit) -> str | None:
    """A number inside a text has boundaries like any other."""
    text = edit.text
    numbers = list(NUMBER.finditer(text[:MAX_LENGTH_SEARCHED_FOR_NUMBERS]))
    if not numbers:
        return None
    found = edit.random.choice(numbers)
    number = mutate_number(int(found[0]), edit.constants, edit.random)
    return f"{text[: found.start()]}{number}{text[found.end() :]}"


def _change_words(edit: TextEdit) -> str | None:
    """A parser refuses most changes to single characters, and more often accepts whole words."""
    random = edit.random
    tokens = TOKEN.findall(edit.text) or [""]
    # The first word often decides how the rest is read, so it is chosen more often.
    at = random.choice((0, random.randrange(len(tokens)), random.randrange(len(tokens))))
    from_code = edit.constants.draw_text(random)
    word = random.choice((from_code, random.choice(TOKEN.findall(edit.other) or [""])))
    word = random.choice((word, word, word.lower(), word.upper()))
    changed = WORD_MOVES.apply(random, WordEdit(tokens, at, word, random))
    return None if changed is None else "".join(changed)


TEXT_MOVES = MoveTable(
    Move(1, _replace_text),
    Move(2, _insert_character),
    Move(1, _replace_character),
    Move(1, _insert_constant),
    Move(1, _delete_characters),
    Move(1, _cut_or_stutter),
    Move(1, _change_case),
    Move(1, _join_with_other),
    Move(1, _nest_with_other, _join_with_other),
    Move(2, _graft_block, _change_words),
    Move(1, _resize_text),
    Move(2, _change_number, _change_words),
    Move(4, _change_words),
)


def mutate_text(text: str, others: Sequence[str], constants: Constants, random: Random) -> str:
    """`others` are texts to borrow from, usually those that the tests pass."""
    # Half of the edits are at the two ends, where code strips and looks for prefixes and suffixes.
    at = random.choice((0, len(text), random.randint(0, len(text)), random.randint(0, len(text))))
    other = random.choice(others or TEXT_EDGES)
    changed = TEXT_MOVES.apply(random, TextEdit(text, at, other, constants, random))
    return text if changed is None else changed[:MAX_TEXT_LENGTH]


def _choose_character(constants: Constants, random: Random) -> str:
    code = constants.draw_number(random)
    # Control characters lie below this range, and surrogates just above it.
    if isinstance(code, int) and 31 < code < 0xD800 and CHARACTER_FROM_CONSTANT.happens(random):
        return chr(code + random.randint(-1, 1))
    if UNUSUAL_CHARACTER.happens(random):
        return draw_character(random)
    alphabet = random.choice((PUNCTUATION, ALPHANUMERIC_EDGES, constants.draw_text(random) or "a"))
    return random.choice(alphabet)
