import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.cq import Client, CqError, safe_address
from tests.support.cq import KEY, cq, unit

__all__ = ["cq"]
PROPOSAL = {"domains": ["python"], "insight": {"summary": "s", "detail": "d", "action": "a"}}


@pytest.mark.parametrize("url", ["https://cq.example.com", "http://127.0.0.1:8", "http://[::1]:8", "http://localhost"])
def test_a_key_may_go_over_tls_or_to_loopback(url):
    assert safe_address(url).host in url


@pytest.mark.parametrize(
    "url",
    ["http://cq.example.com", "http://localhost.example.com", "http://192.0.2.1", "https://u:p@example.com", "cq", ""],
)
def test_any_other_address_is_refused(url):
    with pytest.raises(LeadlineError):
        safe_address(url)


def test_a_query_repeats_its_domains_and_follows_pages(cq):
    cq.pages = [[unit(1, "one")], [unit(2, "two")]]
    assert [found["insight"]["summary"] for found in Client(cq.url, None).query(["a", "b"])] == ["one", "two"]
    assert cq.requests[1][2]["domains"] == ["a", "b"]


def test_a_server_without_pages_is_asked_for_many_units_at_once(cq):
    cq.pages = [[unit(number, "one of many") for number in range(250)]]
    assert len(Client(cq.url, None).query(["python"])) == 250


def test_discovery_moves_the_api_and_is_asked_without_the_key(cq):
    cq.base, cq.node = "/v9", {"version": 1, "api_base_url": f"{cq.url}/v9", "api_version": "v1"}
    assert Client(cq.url, KEY).propose(PROPOSAL)[1] == f"ku_{1:032x}"
    assert [key for *_, key in cq.requests] == [None, f"Bearer {KEY}"]


def test_discovery_cannot_send_the_key_to_another_host(cq):
    cq.node = {"api_base_url": cq.url.replace("127.0.0.1", "localhost") + "/api/v1"}
    with pytest.raises(CqError, match="localhost"):
        Client(cq.url, KEY).propose(PROPOSAL)
    assert cq.posts == 0


@pytest.mark.parametrize(("fault", "in_doubt"), [(503, True), ("hang up", True), (429, False), (307, False)])
def test_a_proposal_is_sent_once_and_says_whether_it_may_have_arrived(cq, fault, in_doubt):
    cq.fault = fault
    with pytest.raises(CqError) as raised:
        Client(cq.url, KEY).propose(PROPOSAL)
    assert (cq.posts, raised.value.may_have_arrived) == (1, in_doubt)


def test_a_key_that_the_server_echoes_is_masked(cq):
    with pytest.raises(CqError, match="401") as raised:
        Client(cq.url, "w" * 24).propose(PROPOSAL)
    assert "www" not in str(raised.value)
