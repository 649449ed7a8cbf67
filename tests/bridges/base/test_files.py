import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from leadline.bridges.base.files import decode, decode_with_encoding

MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}


@pytest.mark.parametrize("encoding", MARKS)
@pytest.mark.parametrize("text", ['{"goal": "an invoice, €220."}', '{"goal": "會計有回嗎"}', "{}", ""])
def test_unicode_is_read_with_or_without_a_byte_order_mark(encoding, text, caplog):
    assert decode(MARKS[encoding] + text.encode(encoding)) == decode(text.encode(encoding)) == text
    assert not caplog.records


def test_what_is_not_unicode_is_windows_1252():
    assert decode("café – “€5”".encode("cp1252")) == "café – “€5”"


@example(b"\xfe\xff", b"\xd8\x00")
@example(b"\xfe\xff", b"\x00\x00")
@given(st.sampled_from([b"", *MARKS.values()]), st.binary())
def test_any_bytes_can_be_written_back_as_they_were(mark, rest):
    file = decode_with_encoding(mark + rest)
    is_only_a_mark = mark + rest == b"\xfe\xff"  # It comes back in this machine's byte order.
    assert file.mark + file.text.encode(file.encoding) == ("".encode("utf-16") if is_only_a_mark else mark + rest)
