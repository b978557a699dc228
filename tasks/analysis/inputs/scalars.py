"""Mutations of numbers and texts."""

import math
import re
from collections.abc import Sequence
from random import Random

from patchgate.tasks.analysis.inputs.characters import draw_character
from patchgate.tasks.analysis.inputs.constants import Constants, suggested_by

INTEGER_EDGES = (0, 1, -1, 2, 3, -2, 5, 7, 9, 10, 11, 12, 59, 60, 99, 100, 255, 256, 1000, 1024)
FLOAT_EDGES = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, 0.1, 0.001, 1e-9, 0.999999, 1e16)
TEXT_EDGES = ("", " ", "a", "A", "0", "-1", "1.5", "a b", " a ", "a\nb", "é", "a,b", "aa", "\n")
PUNCTUATION = " \t\n\r,.;:-_/\\'\"()[]{}<>=+*&%$#@!?|~^`\x00"
NUMBER = re.compile(r"\d+")
WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
LONGEST = 3000
UNUSUAL_SHARE = 0.25


def as_number(value: float, like: type) -> float | None:
    """The value as an int or float, unless it is no such thing."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if abs(value) > 1e300:
        return None
    return float(value) if like is float else int(value) if value == int(value) else None


def mutated_number(value: float, constants: Constants, random: Random) -> float:
    kind = type(value)
    start = value if abs(value) < 1e90 else 1
    for _ in range(5):
        number = as_number(_number_near(start, kind, constants, random), kind)
        if number is not None:
            return number
    return kind(0)


def _number_near(value: float, kind: type, constants: Constants, random: Random) -> float:
    constant = constants.number(random)
    match random.randrange(12):
        case 0 | 1:
            return random.choice(FLOAT_EDGES if kind is float else INTEGER_EDGES)
        case 2 | 3 | 4:
            return random.choice(list(suggested_by(constant)))
        case 5:
            return value + random.choice((1, -1, 2, -2, 0.5, constant, -constant))
        case 6:
            return random.choice((-value, value * 2, value // 2, value * 10, value / 10))
        case 7:
            factor = random.choice((value, random.randint(2, 12), constants.number(random)))
            return constant * factor + random.choice((0, 0, 1, -1, constants.number(random)))
        case 8:
            power = constant ** random.randint(2, 11) if 1 < constant < 10**4 else constant
            return power * random.choice((1, 1, constants.number(random))) - random.randint(0, 1)
        case 9:
            return random.randint(-3, 40)
    if kind is float:
        return round(random.uniform(-2, 10), random.randint(0, 4)) * 10.0 ** random.randint(-4, 6)
    return random.randint(0, 10 ** random.choice((2, 3, 3, 4, 6, 9, 19)))


def mutated_text(text: str, others: Sequence[str], constants: Constants, random: Random) -> str:
    return _text_near(text, others, constants, random)[:LONGEST]


def _text_near(text: str, others: Sequence[str], constants: Constants, random: Random) -> str:
    at = random.choice((0, len(text), random.randint(0, len(text)), random.randint(0, len(text))))
    other = random.choice(others or TEXT_EDGES)
    match random.randrange(16):
        case 0:
            return random.choice((other, constants.text(random), random.choice(TEXT_EDGES)))
        case 1 | 2:
            return text[:at] + _character(constants, random) + text[at:]
        case 3:
            return text[:at] + _character(constants, random) + text[at + 1 :]
        case 4:
            return text[:at] + constants.text(random) + text[at:]
        case 5:
            return text[:at] + text[at + random.choice((1, 1, 2, 5)) :]
        case 6:
            return random.choice((text[:at], text[at:], text[:1], text[:at] + text[at - 1 :]))
        case 7:
            return random.choice((str.upper, str.lower, str.title, str.swapcase))(text)
        case 8:
            glue = random.choice(("", " ", "\n", constants.text(random)))
            return random.choice(
                (text + glue + other, text[:at] + other[random.randint(0, len(other)) :])
            )
        case 9:
            length = int(abs(constants.number(random))) % LONGEST + random.randint(-1, 1)
            return (text or "a")[:length].ljust(length, (text or "a")[-1])
        case 10 | 11 if numbers := list(NUMBER.finditer(text[:400])):
            found = random.choice(numbers)
            number = mutated_number(int(found[0]), constants, random)
            return f"{text[: found.start()]}{number}{text[found.end() :]}"
    return _with_other_words(text, other, constants, random)


def _character(constants: Constants, random: Random) -> str:
    code = constants.number(random)
    if isinstance(code, int) and 31 < code < 0xD800 and random.random() < 0.2:
        return chr(code + random.randint(-1, 1))
    if random.random() < UNUSUAL_SHARE:
        return draw_character(random)
    return random.choice(random.choice((PUNCTUATION, "aAzZ019", constants.text(random) or "a")))


def _with_other_words(text: str, other: str, constants: Constants, random: Random) -> str:
    words = WORD.findall(text) or [""]
    at = random.choice((0, random.randrange(len(words)), random.randrange(len(words))))
    word = random.choice((constants.text(random), random.choice(WORD.findall(other) or [""])))
    word = random.choice((word, word, word.lower(), word.upper()))
    match random.randrange(6):
        case 0:
            del words[at : at + random.randint(1, 3)]
        case 1:
            words[at:at] = words[at : at + random.randint(1, 3)]
        case 2:
            words.insert(at, f"{word} ")
        case 3:
            words.append(f" {word}")
        case _:
            words[at] = word
    return "".join(words)
