"""A command's fixtures: the team's files, and a seeded hostile set."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from random import Random

from patchgate.core.patch.tree import Tree
from patchgate.core.settings.commands import CommandSettings

Fixture = list[tuple[str, bytes]]
"""File names with their bytes. Several make a sequence, which goes to one process."""

GENERATED = "generated:"
GENERATED_SEQUENCE = f"{GENERATED}sequence"
SEQUENCE = ".seq"
HUGE = 200_000
MAX_TEMPLATES = 3
MAX_FRESH_TEMPLATES = 200
FRESH_PER_TEMPLATE = 4
WORD = re.compile(rb"[A-Za-z][A-Za-z0-9_]*")
NUMBER = re.compile(rb"\d+")
PUNCTUATION = rb"""!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"""
NON_ASCII = "é中😀ß\u0301".encode()


def read_team_fixtures(oracles: Tree, settings: CommandSettings) -> dict[str, Fixture]:
    """Return the team's fixtures by their path inside the corpus, without hidden files."""
    found: dict[str, Fixture] = {}
    for path in filter(settings.in_corpus, oracles):
        name = path[len(settings.corpus) + 1 :]
        folder, file = posixpath.split(name)
        if "/." not in f"/{name}":
            key = folder if folder.endswith(SEQUENCE) else name
            found.setdefault(key, []).append((file, oracles[path].data))
    return found


def make_hostile_fixtures(team: Mapping[str, Fixture], seed: int) -> dict[str, Fixture]:
    """Return awkward inputs. Most are made from the team's, to get past the program's parser."""
    random = Random(seed)
    templates = random.sample(sorted(team), min(MAX_TEMPLATES, len(team)))
    suffix = posixpath.splitext(team[templates[0]][0][0])[1] if templates else ""
    made = {
        "empty": b"",
        "huge": b"x" * HUGE + b"\n",
        "punctuation": PUNCTUATION + b"\n",
        "spaces": b" \t \n\n  \n",
        "non-ascii": NON_ASCII + b"\n",
        "repeated-keys": b"key=1\nkey=2\nkey=1\n",
    }
    for template in templates:
        made |= {
            f"{how}:{template}": new
            for how, new in _make_variants(team[template][0][1], random).items()
        }
    fixtures = {GENERATED + name: [(f"input{suffix}", data)] for name, data in made.items()}
    if templates:
        parts = [team[template][0][1] for template in (*templates, *templates)]
        fixtures[GENERATED_SEQUENCE] = [(f"{n}{suffix}", part) for n, part in enumerate(parts)]
    return fixtures


def make_fresh_fixtures(team: Mapping[str, Fixture], seed: int) -> dict[str, Fixture]:
    """Return near neighbours of the team's fixtures, to catch a patch that special-cases one."""
    random, made = Random(seed), {}

    def nudge(data: bytes) -> bytes:
        if numbers := list(NUMBER.finditer(data[:10_000])):
            place = random.choice(numbers)
            new = b"%d" % (int(place[0][:9]) + random.randint(1, 9))
        elif words := list(WORD.finditer(data[:10_000])):
            place = random.choice(words)
            new = place[0] + bytes([random.choice(b"aeimrst")])
        else:
            return data + data
        return data[: place.start()] + new + data[place.end() :]

    for template in random.sample(sorted(team), min(MAX_FRESH_TEMPLATES, len(team))):
        for number in range(FRESH_PER_TEMPLATE):
            made[f"{GENERATED}fresh-{number}:{template}"] = [
                (n, nudge(d)) for n, d in team[template]
            ]
    return made


def _make_variants(data: bytes, random: Random) -> dict[str, bytes]:
    def replace_one(pattern: re.Pattern[bytes], form: bytes) -> bytes:
        """NUL in the form stands for the text that it replaces."""
        if not (places := list(pattern.finditer(data[:10_000]))):
            return data
        place = random.choice(places)
        return data[: place.start()] + form.replace(b"\0", place[0]) + data[place.end() :]

    whole = data if data.endswith(b"\n") else data + b"\n"
    other_values = NUMBER.sub(lambda found: b"%d" % (int(found[0][:9]) + 1), whole)
    variants = {
        "empty": replace_one(WORD, b""),
        "huge": replace_one(WORD, b"\0" + b"x" * 5000),
        "huge-number": replace_one(NUMBER, b"\0" + b"9" * 6),
        "punctuation": replace_one(WORD, b"\0" + bytes(random.sample(PUNCTUATION, 3))),
        "spaces": replace_one(WORD, b" \0  a "),
        "non-ascii": replace_one(WORD, b"\0" + NON_ASCII),
        "repeated-keys": whole + other_values + whole,
    }
    return {how: new for how, new in variants.items() if new != data}


def find_fixture(typed: str, names: Iterable[str]) -> str | None:
    """Return the fixture that a person means, who may drop its suffix or add the corpus's path."""
    if typed.startswith(GENERATED):
        return typed
    typed = typed.replace("\\", "/")
    tails = [typed, *(typed[slash.end() :] for slash in re.finditer("/", typed))]
    names = set(names)
    if exact := next((tail for tail in tails if tail in names), None):
        return exact
    stems = [name for name in names if posixpath.splitext(name)[0] == typed]
    return stems[0] if len(stems) == 1 else None
