"""An agent's spec: its model, instructions and request options."""

import json
import tomllib
from difflib import get_close_matches
from functools import partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.models.evaluation import Placement
from patchgate.core.settings.section import AnyCase
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.json_text import parse_json, read_json
from patchgate.core.user_files.mistakes import (
    describe_character,
    describe_mistake,
    find_nearest,
    is_unusual_space,
)
from patchgate.tasks.evaluate.files import SourceFile
from patchgate.tasks.evaluate.yaml_text import parse_yaml

RESERVED_OPTIONS = ("model", "messages", "stream", "n")


class OpenModel(Model):
    """Other keys are kept, for a harness to read."""

    model_config = ConfigDict(extra="allow")


class ModelSpec(OpenModel):
    name: str = Field(min_length=1)

    @field_validator("name")
    @classmethod
    def _has_no_unusual_space(cls, name: str) -> str:
        for character in filter(is_unusual_space, name):
            raise ValueError(f"Remove its {describe_character(character)}")
        return name


class Spec(OpenModel):
    model: ModelSpec
    instructions: str
    config: dict[str, Any] = {}
    placement: Annotated[Placement, AnyCase] = "system"

    @field_validator("model", mode="before")
    @classmethod
    def _accept_bare_name(cls, value: object) -> object:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("config", mode="before")
    @classmethod
    def _accept_blank(cls, value: object) -> object:
        return {} if value is None else value

    @property
    def digest(self) -> str:
        # A model fills a schema in the order of its properties, so order counts inside an option.
        options = {key: json.dumps(value) for key, value in self.config.items()}
        return digest_of(self.model_dump() | {"config": options})

    @property
    def for_a_harness(self) -> dict[str, Any]:
        """What no endpoint is told."""
        of_model = {f"model.{key}": value for key, value in (self.model.model_extra or {}).items()}
        return of_model | (self.model_extra or {})


def read_spec(source: SourceFile) -> Spec:
    bad = partial(_bad_spec_error, source.name)
    document = _parse_document(source)
    if not isinstance(document, dict):
        raise bad("it holds no keys and values", "Give it `model` and `instructions`.")
    absent = Spec.model_fields.keys() - document.keys()
    required = [name for name in absent if Spec.model_fields[name].is_required()]
    for key in document.keys() - Spec.model_fields.keys():
        # A harness's `deployment` is not a misspelling of `placement`.
        slips = get_close_matches(key.lower(), absent, n=1, cutoff=0.8)
        if meant := next(iter(slips), None) or find_nearest(key, required):
            raise bad(f"unknown key `{key}`", f"Did you mean `{meant}`?")
    try:
        spec = Spec.model_validate(document)
    except ValidationError as error:
        raise bad(*describe_mistake(Spec, error.errors())) from None
    for key in spec.config.keys() & RESERVED_OPTIONS:
        raise bad(f"`config.{key}` is not an option that a spec may set", "Remove it.")
    return spec


def _parse_document(source: SourceFile) -> Any:
    bad, suffix = partial(_bad_spec_error, source.name), source.path.suffix.lower()
    if suffix == ".json":
        return read_json(source.data, bad)
    if suffix not in (".toml", ".yaml", ".yml"):
        raise bad("its format is unknown", "End its name in .json, .yaml or .toml.")
    try:
        text = decode(source.data)
        found = tomllib.loads(text) if suffix == ".toml" else parse_yaml(text)
        # Both formats have dates, which a request cannot carry.
        return parse_json(json.dumps(found, default=str))
    except NotText as error:
        raise bad(str(error), SAVE_AS_UTF8) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise bad(f"not valid {suffix[1:].upper()} ({error})", "Correct it.") from None


def _bad_spec_error(name: str, cause: str, remedy: str) -> UsageError:
    return UsageError("bad-spec", f"{name}: {cause}.", remedy)
