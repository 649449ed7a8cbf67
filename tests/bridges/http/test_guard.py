import pytest

from leadline.bridges.http.guard import refusal

NEVER = ["169.254.169.254", "fe80::1%eth0", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::"]
NEVER += ["fd00:ec2::254", "100.100.100.200", "168.63.129.16", "224.0.0.1"]
PRIVATE = [
    "127.0.0.1",
    "::1",
    "10.1.2.3",
    "192.168.0.1",
    "172.16.0.1",
    "100.64.0.1",
    "fc00::1",
    "::ffff:10.0.0.1",
    "0.0.0.0",
]


@pytest.mark.parametrize("address", NEVER)
def test_link_local_and_metadata_addresses_are_always_refused(address):
    assert refusal(address, allow_private=True)


@pytest.mark.parametrize("address", PRIVATE)
def test_private_addresses_follow_the_setting(address):
    assert refusal(address, allow_private=True) is None
    assert "private" in refusal(address, allow_private=False)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1111"])
def test_public_addresses_are_allowed(address):
    assert refusal(address, allow_private=False) is None
