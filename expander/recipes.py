"""Reading a TOML recipe into its settings."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from expander.errors import InputError

Recipe = TypeVar("Recipe", bound=msgspec.Struct)


def read_recipe(path: Path, kind: type[Recipe]) -> Recipe:
    """The recipe at `path`, with `kind`'s defaults for what it leaves out.

    Declare `kind`, and the structs inside it, with `forbid_unknown_fields=True`, or a typo goes unnoticed.
    """
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), kind)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explain(str(error), kind)}") from None


def _explain(message: str, kind: type[msgspec.Struct]) -> str:
    """Put msgspec's message in a recipe's terms, with the nearest setting to a misspelt one."""
    message = message.replace("`$.", "`")
    unknown = re.fullmatch(r"Object contains unknown field `(.*?)`(.*)", message)
    if unknown is None:
        return message
    name, place = unknown.groups()
    tables = msgspec.json.schema_components([kind])[1].values()
    settings = {setting for table in tables for setting in table.get("properties", ())}
    if name in settings:
        return f"`{name}` belongs in another table{place}"
    nearest = difflib.get_close_matches(name, settings, n=1)
    return f"unknown setting `{name}`{place}" + (f"; did you mean `{nearest[0]}`?" if nearest else "")
