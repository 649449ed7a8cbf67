"""Stores the hosts that models come from, and which one each agent uses. Keys stay in the environment."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import Field, ValidationError

from leadline.bridges.base import secrets
from leadline.bridges.base.document import Document, Json
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.files import read_json, write_json
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import Mode

FORMAT_VERSION = 1
EVERY_AGENT = "*"
Api = Literal["openai", "anthropic"]


class Provider(Document):
    name: str
    host: str
    api: Api = "openai"
    key_env: str | None = None
    """The variable that holds the key. By default NAME_API_KEY, so that one host never gets another's key."""
    model: str | None = None
    mode: Mode = "native"
    context_tokens: int | None = Field(None, ge=500)
    embedding_model: str | None = None
    input_price: float | None = Field(None, ge=0)
    output_price: float | None = Field(None, ge=0)
    """US dollars for a million tokens, where the published price is unknown or wrong."""

    @property
    def key_variable(self) -> str:
        known = next((p.name for p in _WELL_KNOWN if p.host.split("/")[:3] == self.host.split("/")[:3]), self.name)
        return self.key_env or re.sub(r"\W", "_", known).upper() + "_API_KEY"

    @property
    def is_built_in(self) -> bool:
        return any(known.host.split("/")[:3] == self.host.split("/")[:3] for known in _WELL_KNOWN)

    def key(self) -> str | None:
        key = os.environ.get(self.key_variable, "").strip() or None
        secrets.remember(key)
        return key


_WELL_KNOWN = (
    Provider(name="anthropic", host="https://api.anthropic.com", api="anthropic"),
    Provider(name="openai", host="https://api.openai.com/v1", embedding_model="text-embedding-3-small"),
    Provider(name="groq", host="https://api.groq.com/openai/v1"),
)


class _Choice(Document):
    provider: str
    model: str | None = None
    mode: Mode | None = None


class _File(Document):
    version: int = FORMAT_VERSION
    providers: list[Provider] = Field(default_factory=list)
    agents: dict[str, _Choice] = Field(default_factory=dict)


class Providers:
    def __init__(self, path: Path) -> None:
        self._path = path

    def all(self) -> list[Provider]:
        """Returns the providers that were added, and then the well-known ones."""
        added = self._read().providers
        return added + [known for known in _WELL_KNOWN if all(known.name != own.name for own in added)]

    def get(self, name: str) -> Provider:
        providers = {provider.name: provider for provider in self.all()}
        if name.strip().lower() not in providers:
            raise NotFoundError(f'There is no provider "{one_line(name, 40)}"; there are {", ".join(providers)}.')
        return providers[name.strip().lower()]

    def add(self, provider: Provider) -> Provider:
        """Adds a provider, replacing any of the same name."""
        name, host = provider.name.strip().lower(), _normalise_host(provider.host)
        provider = provider.model_copy(update={"name": name, "host": host})
        if not re.fullmatch(r"\w[\w.-]{0,63}", provider.name):
            raise LeadlineError('A provider\'s name is one word of letters, digits, "-", "_" and ".".')
        variable = provider.key_env
        if variable and (not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", variable) or secrets.mask(variable) != variable):
            raise LeadlineError("Give the name of the variable that holds the key, such as MY_API_KEY, not the key.")
        with self._edit() as stored:
            stored.providers = [*(other for other in stored.providers if other.name != provider.name), provider]
        return provider

    def use(self, name: str, *, agent: str = EVERY_AGENT, model: str | None = None, mode: Mode | None = None) -> None:
        provider = self.get(name)
        with self._edit() as stored:
            last = stored.agents.get(agent)
            kept = last if last and last.provider == provider.name else _Choice(provider=provider.name)
            stored.agents[agent] = _Choice(provider=provider.name, model=model or kept.model, mode=mode or kept.mode)

    def unbind(self, agent: str) -> None:
        with self._edit() as stored:
            if not stored.agents.pop(agent, None):
                raise NotFoundError("No provider is bound there.")

    def remove(self, name: str) -> None:
        name = self.get(name).name
        with self._edit() as stored:
            if all(provider.name != name for provider in stored.providers):
                raise LeadlineError(f"{name} is built in, so it cannot be removed.")
            if any(choice.provider == name for choice in stored.agents.values()):
                raise LeadlineError(
                    f"{name} is in use. Unbind it first, so that no prompt goes to another host unseen."
                )
            stored.providers = [provider for provider in stored.providers if provider.name != name]

    def added(self) -> list[Provider]:
        return self._read().providers

    def is_bound(self, agent: str) -> bool:
        """Tells whether a choice was made for just this agent, or for `EVERY_AGENT`."""
        return agent in self._read().agents

    def chosen(self, agent: str) -> Provider | None:
        """Returns the provider that `use` chose for an agent, with the chosen model and mode."""
        agents = self._read().agents
        if not (choice := agents.get(agent) or agents.get(EVERY_AGENT)):
            return None
        provider = self.get(choice.provider)
        update = {"model": choice.model or provider.model, "mode": choice.mode or provider.mode}
        return provider.model_copy(update=update)

    def default(self) -> Provider | None:
        """Returns the default if none was chosen: the only provider that was added, or the first whose key is set."""
        added = self._read().providers
        return added[0] if len(added) == 1 else next((provider for provider in self.all() if provider.key()), None)

    def agents(self) -> list[str]:
        return [agent for agent in self._read().agents if agent != EVERY_AGENT]

    def _read(self) -> _File:
        try:
            stored = _File.model_validate(read_json(self._path)) if self._path.exists() else _File()
        except ValidationError as error:
            problem = error.errors()[0]
            raise LeadlineError(f"In {self._path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
        if stored.version > FORMAT_VERSION:
            raise LeadlineError(f"{self._path} is from a newer Leadline; upgrade this one.")
        return stored

    @contextmanager
    def _edit(self) -> Iterator[_File]:
        with FileLock(self._path.with_suffix(".lock"), mode=0o600):
            stored = self._read()
            yield stored
            write_json(self._path, stored.model_dump(mode="json", exclude_none=True))


def read_provider(given: Json) -> Provider:
    """Makes a provider of what someone typed. An empty value means the default."""
    fields = {key: value for key, value in given.items() if value not in (None, "")}
    if "//api.anthropic.com" in fields.get("host", ""):
        fields.setdefault("api", "anthropic")
    try:
        return Provider.model_validate(fields)
    except ValidationError as error:
        raise LeadlineError(explain(error)) from None


def _normalise_host(text: str) -> str:
    text = text.strip().rstrip("/").removesuffix("/chat/completions")
    if re.fullmatch(r"(localhost|[\d.]+):\d+(/.*)?", text):
        text = f"http://{text}"
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or len(text.split()) != 1:
        raise LeadlineError("The host should be an address such as http://127.0.0.1:11434/v1.")
    if parts.username or parts.query:
        raise LeadlineError(
            "The host cannot hold a login or a query. Put the key in a variable, and name that (--key-env)."
        )
    return text
