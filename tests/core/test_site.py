import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.site import Site, checked_url

PUBLIC = Site(public_url="https://judge.example.com")


@pytest.mark.parametrize(
    "site", [PUBLIC, Site("0.0.0.0"), Site("::"), Site("192.0.2.7"), Site("box.example")]
)
def test_serving_others_needs_invites(site):
    assert site.needs_invites


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_the_local_owner_needs_none(host):
    assert not Site(host).needs_invites


@pytest.mark.parametrize(
    ("site", "host", "answered"),
    [
        (Site(), "LOCALHOST:9000", True),
        (Site(), "[::1]:8501", True),
        (Site(), "", False),
        (Site(), "localhost.other.example", False),
        (Site(), "other.example@localhost", False),
        (Site(), "192.0.2.7:8501", False),
        (Site("0.0.0.0"), "192.0.2.7:8501", True),
        (Site("0.0.0.0"), "other.example:8501", False),
        (PUBLIC, "judge.example.com", True),
        (PUBLIC, "other.example.com", False),
    ],
)
def test_host_names(site, host, answered):
    assert site.answers_to(host) is answered


@pytest.mark.parametrize(
    ("site", "origin", "host", "own"),
    [
        (Site(), "http://localhost:8501", "localhost:8501", True),
        (Site(), "http://localhost:3000", "localhost:8501", False),
        (Site(), "null", "localhost:8501", False),
        (PUBLIC, "https://judge.example.com", "127.0.0.1:8501", True),
        (PUBLIC, "http://judge.example.com", "judge.example.com", False),
        (PUBLIC, "https://judge.example.com:444", "judge.example.com", False),
    ],
)
def test_origins(site, origin, host, own):
    assert site.is_own_origin(origin, host) is own


def test_a_public_url_takes_the_form_of_an_origin():
    assert checked_url("HTTPS://Judge.Example.com:443/") == "https://judge.example.com"


@pytest.mark.parametrize("url", ["", "judge.example.com", "ftp://a", "https://a/judge", "https://u:p@a"])
def test_other_urls_are_refused(url):
    with pytest.raises(WorkbenchError, match="no path"):
        checked_url(url)
