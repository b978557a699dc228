"""The base of every record that is stored or reported."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Building validators on first use keeps start-up short.
    model_config = ConfigDict(frozen=True, defer_build=True)
