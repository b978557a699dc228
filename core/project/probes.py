"""`probes.json`: the catalogs of inputs that relations compare."""

import re
from typing import Any

from pydantic import ValidationError

from patchgate.core.decisions.rows import Id, Text
from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.user_files.json_text import read_json
from patchgate.core.user_files.mistakes import describe_mistake, find_nearest, find_repeated

SHAPE = '{"module": ..., "function": ..., "probes": [{"id": ..., "params": {...}}]}'
EXTREME_WORDS = {
    *("empty", "blank", "zero", "negative", "min", "minimum", "max", "maximum", "huge", "tiny"),
    *("extreme", "edge", "limit", "boundary"),
}
LARGE_NUMBER = 10**6
LARGE_SIZE = 100


class Probe(Model):
    id: Id
    params: Any

    @property
    def is_extreme(self) -> bool:
        words = re.findall("[a-z]+", self.id.lower())
        return bool(EXTREME_WORDS.intersection(words)) or _is_extreme(self.params)


class ProbeCatalog(Model):
    module: Text
    function: Text
    probes: list[Probe]

    @property
    def key(self) -> str:
        return f"{self.module}:{self.function}"


def read_catalogs(name: str, data: bytes) -> list[ProbeCatalog]:
    document = read_json(data, lambda cause, fix: bad_oracle_error(name, cause, fix))
    if not isinstance(document, dict | list):
        raise bad_oracle_error(name, "not a catalog", f"Write {SHAPE}, or a list of those.")
    listed = document if isinstance(document, list) else [document] if document else []
    catalogs = [_parse_catalog(name, number, entry) for number, entry in enumerate(listed, 1)]
    if twice := find_repeated(probe.id for catalog in catalogs for probe in catalog.probes):
        raise bad_oracle_error(name, f"two probes have the id `{twice}`", "Rename one of them.")
    return catalogs


def unknown_probe_error(where: str, id: str, known: list[str], file: str) -> UsageError:
    match = find_nearest(id, known)
    fix = f"Did you mean `{match}`?" if match else "Add the probe, or remove this entry."
    return bad_oracle_error(where, f"{file} has no probe `{id}`", fix)


def bad_oracle_error(where: str, cause: str, fix: str) -> UsageError:
    return UsageError("bad-oracles", f"{where}: {cause}.", fix)


def _parse_catalog(name: str, number: int, entry: Any) -> ProbeCatalog:
    try:
        return ProbeCatalog.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        where, given, inside = f"{name}, catalog {number}", entry, list(first["loc"])
        if len(inside) > 1 and isinstance(index := inside[1], int):
            given, inside = entry["probes"][index], inside[2:]
            id = given.get("id") if isinstance(given, dict) else None
            where += f", probe {index + 1}" + (f" ({id})" if id else "")
        cause, fix = describe_mistake(ProbeCatalog, [{**first, "loc": tuple(inside)}])
        if first["type"] == "missing" and (typed := find_nearest(str(inside[0]), given)):
            fix = f"Is `{typed}` meant to be that?"
        raise bad_oracle_error(where, cause, fix) from None


def _is_extreme(value: Any) -> bool:
    if isinstance(value, bool):
        return False
    if isinstance(value, int | float):
        return not 1 / LARGE_NUMBER < value < LARGE_NUMBER
    if value is None or not 0 < len(value) < LARGE_SIZE:
        return True
    if isinstance(value, str):
        return value.isspace()
    return any(map(_is_extreme, value.values() if isinstance(value, dict) else value))
