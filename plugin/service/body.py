"""The base of every request body."""

from pydantic import ConfigDict

from leadline.auditor.model import Model


class Body(Model):
    # FastAPI warns on the first request if a body's schema was left to be built then.
    model_config = ConfigDict(defer_build=False, coerce_numbers_to_str=True)
