"""The base of every request body."""

from pydantic import ConfigDict, model_validator

from leadline.bridges.base.document import Document
from leadline.bridges.base.key_matching import fix_surrogates


class RequestBody(Document):
    # FastAPI warns on the first request if a body's schema was left to be built then.
    model_config = ConfigDict(defer_build=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _mend_text(cls, given: object) -> object:
        """Repairs half emoji, which JavaScript leaves wherever the gateway cuts a string short."""
        return fix_surrogates(given)
