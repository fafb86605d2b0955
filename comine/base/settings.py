"""TOML files that are checked against a model. An unknown key is an error."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from comine.errors import InputError


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


Model = TypeVar("Model", bound=Section)


def parse_toml(model: type[Model], path: Path, content: bytes) -> Model:
    try:
        return model.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc']))}: {'unknown key' if each['type'] == 'extra_forbidden' else each['msg']}"
            for each in error.errors()
        )
        raise InputError(f"{path}: {'; '.join(problems)}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
