"""Opens a provider's model, and asks its host which others it has."""

import difflib
import time
from typing import TYPE_CHECKING

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import ModelError, ModelMessage, ModelRequest
from leadline.bridges.models.providers import Provider

if TYPE_CHECKING:
    from leadline.bridges.models.hosted import HostedModel

_TRIAL_TOKENS, _TRIAL_SECONDS = 256, 60


def hosted_model(provider: Provider) -> "HostedModel":
    from leadline.bridges.models.hosted import HostedModel  # It is slow to import.

    return HostedModel(provider)


def offered_by(provider: Provider) -> list[str]:
    """Returns the models that the host lists. A built-in host is not asked while its key is missing."""
    if provider.is_built_in and not provider.key():
        return []
    try:
        return hosted_model(provider.model_copy(update={"model": provider.model or "unnamed"})).offered()
    except LeadlineError:
        return []


def doubt_about_model(provider: Provider) -> str | None:
    """Returns a warning if the host lists models and not this one. It is no error, as hosts take unlisted aliases."""
    names = offered_by(provider) if provider.model else []
    if not names or {provider.model, f"{provider.model}:latest"}.intersection(names):
        return None
    nearest = difflib.get_close_matches(str(provider.model), names, 8, cutoff=0)
    return f'{provider.name} does not list a model "{provider.model}". It has {one_line(", ".join(nearest), 400)}.'


def try_out(provider: Provider) -> str:
    """Asks the model for one word, and says how that went. Raises with the cause if it fails."""
    if provider.is_built_in and not provider.key():
        raise LeadlineError(
            f"{provider.key_variable} is not set where Leadline runs, so {provider.name} was not asked."
        )
    began = time.monotonic()
    request = ModelRequest(
        "Answer in one word.",
        [ModelMessage("user", "Say OK.")],
        max_tokens=_TRIAL_TOKENS,
        is_cancelled=lambda: time.monotonic() > began + _TRIAL_SECONDS,
    )
    try:
        model = hosted_model(provider)
        model.attempt(request)
    except CancelledError:
        raise LeadlineError(f"{provider.name} gave no answer in {_TRIAL_SECONDS} s.") from None
    except (LeadlineError, ModelError) as error:
        unset = "" if provider.key() or not provider.key_env else f" {provider.key_env} is not set where Leadline runs."
        raise LeadlineError(f"The test of {provider.name} failed: {error}{unset}") from None
    return f"{provider.name} works: {model.name} answered in {time.monotonic() - began:.1f} s."
