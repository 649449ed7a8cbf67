import json

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges.base.json5_edit import add_members, put, remove

LAYOUTS = [
    "{}",
    '{"a": 1}',
    "{ a: 1, }",
    '{\n  "a": [1, {"b": "}"}]\n}\n',
    "// head {\n{\n\ta: 'it\\'s // no comment', // about a\n\t/* , } */\n}",
    "{\r\n  a: 0x1F // about a\r\n}\r\n",
    "{ // nothing yet\n}",
    "{\n  a: +.5/* close */}",
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_new_key_changes_nothing_else_and_can_be_taken_out(text):
    edited = put(text, ("x", "y"), {"z": ["é"]})
    assert json5.loads(edited) == json5.loads(text) | {"x": {"y": {"z": ["é"]}}}
    assert remove(edited, ("x",)).split() == text.split()


def test_a_comment_stays_beside_its_entry():
    assert put("{\n  a: 1 // one\n}", ("b",), 2) == '{\n  a: 1, // one\n  "b": 2\n}'


def test_lists_grow_and_shrink_in_their_own_style():
    assert put("{a: ['x']}", ("a", 1), "y") == """{a: ['x', "y"]}"""
    assert remove("{a: ['x', 'y', 'z']}", ("a", 1)) == "{a: ['x', 'z']}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a":{"b":1}}', '{"a":{"b":1,"c": 2}}'),
        ("{}", '{"a": {"c": 2}}'),
        ('{\n\t"a": {}\n}', '{\n\t"a": {\n\t\t"c": 2\n\t}\n}'),
        ('{\r\n    "n": 1\r\n}', '{\r\n    "n": 1,\r\n    "a": {\r\n        "c": 2\r\n    }\r\n}'),
    ],
)
def test_added_members_follow_the_files_indentation(text, expected):
    assert add_members(text, ("a",), {"c": 2}) == expected


keys = st.sampled_from(["a", "b", "c.d", 'q"'])
values = st.recursive(st.none() | st.integers() | st.text(max_size=5), lambda inner: st.dictionaries(keys, inner))


@given(st.dictionaries(keys, values), st.lists(keys, min_size=1, max_size=3), values, st.sampled_from([None, 2]))
def test_strict_json_stays_strict_and_means_what_was_asked(data, path, value, indent):
    edited = put(json.dumps(data, indent=indent), tuple(path), value)
    node = data
    for key in path[:-1]:
        node[key] = node[key] if isinstance(node.get(key), dict) else {}
        node = node[key]
    node[path[-1]] = value
    assert json.loads(edited) == data
    del node[path[-1]]
    assert json.loads(remove(edited, tuple(path))) == data
