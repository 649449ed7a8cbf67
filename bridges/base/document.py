"""The base class of all that is stored or sent as JSON. Fields are snake_case in Python and camelCase in JSON."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer
from pydantic.alias_generators import to_camel

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.files import Json as Json

Moment = Annotated[datetime, PlainSerializer(stamp, return_type=str, when_used="json")]


class Document(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self, *, compact: bool = False) -> Json:
        return self.model_dump(mode="json", exclude_defaults=compact)
