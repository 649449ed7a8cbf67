import pytest
import yaml

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.yaml_edit import add_word, list_at, remove_word

KEYS = ("plugins", "enabled")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "plugins:\n  enabled:\n  - new\n"),
        ("# Mine", "# Mine\nplugins:\n  enabled:\n  - new\n"),
        ("a: |\n  text\n", "a: |\n  text\nplugins:\n  enabled:\n  - new\n"),
        ("plugins:\nb: 1\n", 'plugins: {"enabled": ["new"]}\nb: 1\n'),
        ("plugins:\n    disabled: [x]\n", "plugins:\n    enabled: [new]\n    disabled: [x]\n"),
        ("plugins:\n  enabled: null  # none\n", 'plugins:\n  enabled: ["new"]  # none\n'),
        ("plugins:\n  enabled: []\n", 'plugins:\n  enabled: ["new"]\n'),
        ("plugins:\n  enabled: [a-b]\n", 'plugins:\n  enabled: ["new", a-b]\n'),
        ("plugins:\r\n  enabled:\r\n  - a  # é\r\n", "plugins:\r\n  enabled:\r\n  - new\r\n  - a  # é\r\n"),
        ('{"a": 1}', '{"plugins": {"enabled": ["new"]}, "a": 1}'),
    ],
)
def test_a_word_is_added_in_the_files_own_style_and_can_be_taken_out(before, after):
    assert add_word(before, KEYS, "new") == after == add_word(after, KEYS, "new")
    assert list_at(remove_word(after, KEYS, "new"), KEYS) == list_at(before, KEYS)


@pytest.mark.parametrize("listed", ["[a, new]", "[new, a, new]", "\n  - a\n  - 'new'"])
def test_a_word_is_taken_out_wherever_it_stands(listed):
    assert yaml.safe_load(remove_word(f"plugins:\n  enabled: {listed}", KEYS, "new")) == {"plugins": {"enabled": ["a"]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plugins: [a]", "plugins should be a mapping"),
        ("plugins:\n  enabled: a", "should be a list"),
        ("a: [", "not valid YAML at line 1"),
        ("x: &x\n  enabled: [a]\nplugins:\n  <<: *x\n", "cannot be edited safely"),
    ],
)
def test_what_cannot_be_edited_is_refused_with_its_cause(text, cause):
    with pytest.raises(LeadlineError, match=cause):
        add_word(text, KEYS, "new")
