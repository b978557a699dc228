"""What every table of the settings has in common."""

from pydantic import BaseModel, BeforeValidator, ConfigDict

AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class SettingsTable(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
    )
