"""Reads shell scripts far enough to tell which programs they start. Nothing here is run."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence

UNKNOWN = "${UNKNOWN}"
"""Stands for a value that only the running job knows."""
MAX_LINE_LENGTH = 20_000
SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd")
TEMPLATE = re.compile(r"\$?\{\{.*?\}\}|<< *(?:parameters|pipeline)\.[^>]*>>")
SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
REFERENCE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^{}]*))?\}")
ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "-"}
DECLARATIONS = {"export", "local", "readonly", "declare"}

WRAPPERS = {
    *("env", "sudo", "time", "timeout", "nice", "nohup", "exec", "command", "call", "xargs"),
    *("xvfb-run", "stdbuf", "retry", "travis_retry", "travis_wait", "uvx", "npx", "cross-env"),
}
"""Programs that run the rest of their command line."""
WRAPPERS_WITH_RUN = {
    *("uv", "poetry", "pdm", "hatch", "pipenv", "pipx", "rye", "pixi", "coverage", "bundle"),
    *("conda", "mamba", "micromamba", "dotenv", "docker", "podman", "docker-compose"),
}
"""Programs that do so after the word `run` or `exec`."""
CONTAINER_TOOLS = {"docker", "podman", "docker-compose"}
OPTIONS_WITH_VALUE = {
    *("-C", "-e", "-f", "-k", "-n", "-p", "-s", "-u", "-v", "-w", "--with", "--python", "--group"),
    *("--only-group", "--extra", "--project", "--directory", "--package", "--from", "--spec"),
    *("--name", "--env", "--env-file", "--environment", "--user", "--volume", "--workdir"),
    *("--network", "--platform", "--mount", "--source", "--rcfile", "--with-requirements"),
}


def split_commands(script: str) -> Iterator[list[str]]:
    """Yield the words of each simple command, with the script's own variables filled in."""
    variables: dict[str, str] = {}
    for line in TEMPLATE.sub(UNKNOWN, script.replace("\\\n", " ")).split("\n"):
        if line.lstrip().startswith("#"):
            continue
        for piece in _split_substitutions(line[:MAX_LINE_LENGTH]):
            for words in _split_line(_fill_in(piece, variables)):
                if command := _drop_preamble(words, variables):
                    yield command


def _split_substitutions(line: str) -> Iterator[str]:
    """Yield the commands inside `$(...)`, innermost first, and then the rest of the line."""
    while found := SUBSTITUTION.search(line):
        yield found[1] or found[2] or ""
        line = line[: found.start()] + UNKNOWN + line[found.end() :]
    yield line


def _fill_in(line: str, variables: dict[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2], found[3] or found[0])

    return REFERENCE.sub(value, line)[:MAX_LINE_LENGTH]


def _split_line(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.escape = ""  # A backslash is more often Windows' separator.
    lexer.commenters = ""
    try:
        tokens = list(lexer)
    except ValueError:  # A quotation goes on in the next line.
        tokens = line.replace('"', " ").replace("'", " ").split()
    words: list[str] = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if token.startswith("#"):
            break
        if token and not token.strip("();|&"):
            yield words
            words = []
        elif token.strip("<>&") and previous not in (">", ">>", ">&", "&>"):
            words.append(token)
    yield words


def _drop_preamble(words: list[str], variables: dict[str, str]) -> list[str]:
    """Drop the keywords and assignments before the program, and remember the assignments."""
    for index, word in enumerate(words):
        if assignment := ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = assignment[2]
        elif word == "for" and len(words) > index + 3:
            variables[words[index + 1]] = words[index + 3]
            return []
        elif word not in KEYWORDS | DECLARATIONS:
            return [_fill_in(each, variables) for each in words[index:]]
    return []


def get_program_name(word: str) -> str:
    """`.venv/bin/python3.12`, `python.exe` and `$PYTHON` are all `python`."""
    name = posixpath.basename(word.replace("\\", "/")).strip("${}").lower()
    name = name.removesuffix(".exe").partition("@")[0].partition("==")[0]
    return "python" if re.fullmatch(r"(python|pypy|py)[\d.t]*(_bin|_exe)?", name) else name


def unwrap_command(words: Sequence[str]) -> list[str]:
    """Return `pytest -q` for `uv run --frozen pytest -q`, or nothing if there is no wrapper."""
    program, *rest = get_program_name(words[0]), *words[1:]
    if program in WRAPPERS_WITH_RUN:
        start = next((n for n, word in enumerate(rest) if word in ("run", "exec")), len(rest))
        rest = rest[start + 1 :]
    elif program not in WRAPPERS:
        return []
    rest = _drop_options(rest)
    if rest[:1] == ["-m"]:
        return ["python", *rest]
    if program in CONTAINER_TOOLS:
        return rest[1:]  # The first word is the image.
    return ["python", *rest] if rest and rest[0].endswith(".py") else rest


def _drop_options(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        follows_option = index > 0 and words[index - 1] in OPTIONS_WITH_VALUE
        is_value = follows_option and not word.endswith((".py", *SCRIPT_SUFFIXES))
        is_setting = word.startswith("-") or re.fullmatch(r"\w+=.*|[\d.]+[smh]?", word)
        if word == "-m" or not (is_value or is_setting):
            return words[index:]
    return []


def list_option_values(words: Sequence[str], options: Collection[str]) -> list[str]:
    """Return the values of options that are given as `-f x`, `-fx` or `--file=x`."""
    values = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if word in options:
            values.append(following)
        elif equals and name in options:
            values.append(value)
        elif word[:2] in options:
            values.append(word[2:])
    return values


def list_operands(words: Sequence[str], options_with_value: Collection[str] = ()) -> list[str]:
    """Return the words that are neither options, nor their values, nor assignments."""
    return [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if previous not in options_with_value and not re.fullmatch(r"-.*|\w+=.*|\d+", word)
    ]
