"""The real server, spoken to without a browser."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import free_port, serving
from tests.support.listener import listening
from workbench import Project
from workbench.__main__ import app
from workbench.workflows.admin.invites import invite, revoke_invite
from workbench.workflows.admin.signing_in import is_owners_token

PUBLIC = "https://judge.example.com"


def get(server, path="/", method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): v for name, v in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def stream(server, host=None, **headers):
    """Always connects to the server on loopback, whatever name it is called by."""
    return connect(
        f"ws://{host or f'127.0.0.1:{server.port}'}/_stcore/stream",
        sock=socket.create_connection(("127.0.0.1", server.port)),
        additional_headers={name.replace("_", "-"): value for name, value in headers.items()},
    )


def drawn(websocket, page):
    """Everything that the server sends for one run of a page."""
    run = BackMsg()
    run.rerun_script.page_name = page
    websocket.send(run.SerializeToString())
    messages = [ForwardMsg()]
    while not messages[-1].HasField("script_finished"):
        messages.append(ForwardMsg.FromString(websocket.recv(timeout=60)))
    return "".join(map(str, messages))


def cookie_for(server, link):
    return get(server, urlsplit(link).path).headers["set-cookie"].partition(";")[0]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"))
    project.create()
    with serving(project, env=os.environ | {"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"}) as server:
        yield server


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("public"))
    with listening() as (proxy, asked):
        env = os.environ | {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
        with serving(project, "--public-url", PUBLIC, env=env, stdout=subprocess.PIPE, text=True) as server:
            server.owner_link = next(line.strip() for line in server.process.stdout if "/join/" in line)
            server.project, server.asked_of_the_internet = project, asked
            yield server


def test_the_local_owner_needs_no_set_up(local):
    assert "default-src 'self'" in get(local).headers["content-security-policy"]
    with stream(local, origin=local.url) as websocket:
        page = drawn(websocket, "admin")
    assert "Make a link" in page
    assert "gather_usage_stats" not in page  # false is left out


def test_it_listens_on_one_loopback_address_only(local):
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", local.port), timeout=2)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"x_forwarded_for": "127.0.0.1"},
        {"forwarded": "for=127.0.0.1"},
    ],
)
def test_other_names_other_sites_and_proxies_are_refused(local, headers):
    assert get(local, **headers).status == get(local, "/_stcore/health", **headers).status == 403
    with pytest.raises(InvalidStatus, match="403"), stream(local, **headers):
        pass


def test_the_policy_lets_no_text_run_as_script(local):
    policy = get(local).headers["Content-Security-Policy"]
    (scripts,) = (rule for rule in policy.split("; ") if rule.startswith("script-src"))
    assert "unsafe" not in scripts


@pytest.mark.parametrize(
    "path", ["/", "/label", "/media/a.csv", "/_stcore/upload_file/a/b", "/join/wrong", "/join/"]
)
def test_with_invites_on_even_this_machine_needs_one(public, path):
    assert get(public, path).status == get(public, path, cookie=f"workbench{public.port}=wrong").status == 403


def test_with_invites_on_there_is_no_session_without_one(public):
    with pytest.raises(InvalidStatus, match="403"), stream(public, x_workbench_visitor="owner owner"):
        pass


def test_the_owner_signs_in_with_the_printed_link(public):
    cookie = cookie_for(public, public.owner_link)
    with stream(public, cookie=cookie, origin=PUBLIC) as websocket:
        assert "Make a link" in drawn(websocket, "admin")
    assert public.asked_of_the_internet == []


def test_the_owners_sign_in_outlasts_the_server_and_can_be_ended(public):
    cookie, other = (cookie_for(public, public.owner_link) for _ in range(2))
    assert cookie.partition("=")[2] not in public.owner_link
    assert is_owners_token(Project(public.project.location), cookie.partition("=")[2])
    get(public, "/leave", cookie=other)
    assert [get(public, cookie=sent).status for sent in (cookie, other)] == [200, 403]
    with stream(public, cookie=cookie, origin=PUBLIC) as websocket:
        revoke_invite(public.project, "owner")
        with pytest.raises(ConnectionClosed, match="1008"):
            drawn(websocket, "modes")


def test_a_labeller_reaches_no_other_page_and_no_files(public):
    link = invite(public.project, "Zoë").link
    assert link.startswith(f"{PUBLIC}/join/")
    cookie = cookie_for(public, link)
    assert get(public, "/label", cookie=cookie).status == 200
    assert "labelling only" in get(public, "/media/a.csv", cookie=cookie).text
    assert "labelling only" in get(public, "/_stcore/upload_file/a/b", "PUT", cookie=cookie).text
    with stream(public, cookie=cookie, x_workbench_visitor="owner owner") as websocket:
        page = drawn(websocket, "admin")
    assert "not part of your invite" in page
    assert "Make a link" not in page


def test_no_message_is_taken_after_revocation(public):
    link = invite(public.project, "Eve", "engineer").link
    cookie = cookie_for(public, link)
    assert get(public, "/media/a.csv", cookie=cookie).status == 404
    with stream(public, cookie=cookie) as websocket:
        assert "Add failure mode" in drawn(websocket, "modes")
        revoke_invite(public.project, "Eve")
        with pytest.raises(ConnectionClosed, match="1008"):
            drawn(websocket, "modes")
    assert "revoked" in get(public, cookie=cookie).text
    assert "revoked" in get(public, urlsplit(link).path).text


def test_another_address_turns_invites_on(sqlite_project):
    port = free_port()
    words = ["ui", "--project", sqlite_project.location, "--host", "127.0.0.2", "--port", str(port)]
    try:
        socket.create_server(("127.0.0.2", port)).close()
    except OSError:
        pytest.skip("this system has only one loopback address")
    command = [sys.executable, "-m", "workbench", *words, "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = urlsplit(json.loads(process.stdout.readline())["owner_link"])
            for path, status in [("/", 403), (link.path, 303)]:
                with closing(HTTPConnection(link.netloc)) as connection:
                    connection.request("GET", path)
                    assert connection.getresponse().status == status
        finally:
            process.kill()


def test_a_taken_port_is_explained(sqlite_project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(app, ["ui", "--project", sqlite_project.location, "--port", port])
    assert result.exit_code == 2
    assert f"Port {port} is in use" in result.stderr
    assert not sqlite_project.exists


def test_the_addresses_of_pages_that_became_tabs_lead_to_them(local):
    assert get(local, "/report?batch=a%26b").headers["location"] == "/pass-rate?batch=a%26b&tab=Report"
    assert get(local, "/pair-check").headers["location"] == "/compare?tab=Check+the+judge"
    for path in ("history", "split", "trends", "planner", "leaderboard", "probes", "agreement", "upkeep"):
        assert get(local, f"/{path}").status == 307
    assert get(local, "/notes").status == 200
