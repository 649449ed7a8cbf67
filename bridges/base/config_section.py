"""The base class of every section of the configuration."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict

from leadline.bridges.base.document import Document


def as_list(value: object) -> object:
    """Wraps a single item in a list, since people and models write one item where a list of one is meant."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


Texts = Annotated[list[str], BeforeValidator(as_list)]


class Section(Document):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
    )
