import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.providers import Provider, Providers


@pytest.fixture
def providers(tmp_path, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GROQ"):
        monkeypatch.delenv(f"{name}_API_KEY", raising=False)
    return Providers(tmp_path / "providers.json")


def test_each_agent_has_its_own_model_or_else_the_common_one(providers):
    providers.add(Provider(name="Local", host="localhost:11434/v1/chat/completions"))
    providers.use("local", model="big")
    providers.use("local", agent="scout", model="tiny", mode="small")
    providers.use("local")
    assert [(p.host, p.model, p.mode) for p in map(providers.chosen, ("main", "scout"))] == [
        ("http://localhost:11434/v1", "big", "native"),
        ("http://localhost:11434/v1", "tiny", "small"),
    ]


def test_a_key_in_the_environment_makes_its_provider_available(providers, monkeypatch):
    assert providers.default() is None
    monkeypatch.setenv("GROQ_API_KEY", "a-key-of-this-test")
    assert providers.default().name == "groq"


@pytest.mark.parametrize(
    "fields",
    [
        {"host": "nonsense"},
        {"host": "http://a:b@localhost"},
        {"host": "http://h:x"},
        {"name": "a b"},
        {"key_env": "sk-1"},
    ],
)
def test_bad_providers_are_refused(providers, fields):
    with pytest.raises(LeadlineError):
        providers.add(Provider(**{"name": "local", "host": "http://localhost:1"} | fields))


def test_a_damaged_file_is_named_and_not_overwritten(providers, tmp_path):
    (path := tmp_path / "providers.json").write_text('{"providers": [{"name": "x"}]}')
    with pytest.raises(LeadlineError, match=r"providers\.json.*host"):
        providers.use("groq")
    assert path.read_text() == '{"providers": [{"name": "x"}]}'
