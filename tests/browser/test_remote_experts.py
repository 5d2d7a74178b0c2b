"""Invites through a real nginx with TLS, configured as docs/team.md says."""

import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import free_port, settle, wait_for_port
from tests.support.projects import add_traces, made_up
from workbench.workflows.labelling.failure_modes import add_mode

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
NAME = "judge.localhost"  # Chromium takes any such name for loopback


@contextmanager
def nginx(folder, port, upstream):
    if not (NGINX and shutil.which("openssl")):
        pytest.skip("nginx and openssl are not both installed")
    certificate = "req -x509 -nodes -newkey rsa:2048 -keyout privkey.pem -out fullchain.pem -subj"
    subprocess.run(
        ["openssl", *certificate.split(), f"/CN={NAME}"], cwd=folder, check=True, capture_output=True
    )
    manual = (Path(__file__).parents[2] / "docs/team.md").read_text()
    block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    here = {
        ":8501": f":{upstream}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "judge.example.com": NAME,
        "/etc/ssl/judge": str(folder),
    }
    for documented, actual in here.items():
        block = block.replace(documented, actual)
    temporary = "".join(
        f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    frame = "daemon off; master_process off; pid nginx.pid; events {} http { access_log access.log; %s }"
    (folder / "nginx.conf").write_text(frame % (temporary + block))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for_port(port, process)
            yield
        finally:
            process.kill()


@pytest.fixture
def visitor(browser):
    """Opens a tab with cookies of its own."""
    with ExitStack() as contexts:
        yield lambda: contexts.enter_context(browser.new_context(ignore_https_errors=True)).new_page()


def test_inviting_labelling_and_revoking(project, serve, visitor, tmp_path):
    add_mode(project, "refunds", "Promises a refund.")
    add_traces(project, "all", made_up("abc"))
    port = free_port()
    url = f"https://{NAME}:{port}"
    server = serve(project, "--public-url", url, stdout=subprocess.PIPE, text=True)
    owner, ana = visitor(), visitor()
    with nginx(tmp_path, port, server.port):
        ana.goto(url)
        expect(ana.get_by_text("open by invitation")).to_be_visible()

        owner.goto(next(line.strip() for line in server.process.stdout if "/join/" in line))
        owner.goto(f"{url}/admin")
        owner.get_by_role("textbox", name="Name").fill("Ana")
        owner.get_by_role("button", name="Make a link").click()
        link = owner.get_by_test_id("stCode").locator("code").inner_text()

        ana.goto(link)
        expect(ana).to_have_url(f"{url}/label")
        (cookie,) = [each for each in ana.context.cookies() if each["name"].startswith("workbench")]
        assert (cookie["httpOnly"], cookie["secure"], cookie["sameSite"]) == (True, True, "Lax")
        expect(ana.get_by_text(re.compile("The answer to [abc]")).first).to_be_visible()
        settle(ana)
        pages = ana.get_by_test_id("stSidebar").get_by_test_id("stPageLink")
        expect(pages).to_contain_text(["Notes", "Label", "Label pairs"])
        expect(pages).to_have_count(3)
        for _ in range(60):  # a press too soon after a trace appears is ignored
            ana.keyboard.press("p")
            ana.wait_for_timeout(500)
            if labellers(project):
                break
        assert labellers(project) == {"Ana"}
        second_tab = ana.context.new_page()
        second_tab.goto(f"{url}/judge")
        expect(second_tab.get_by_text("not part of your invite")).to_be_visible()

        owner.get_by_role("button", name="Revoke").click()
        for tab in (ana, second_tab):
            expect(tab.get_by_text("This invite has been revoked")).to_be_visible()
    log = (tmp_path / "access.log").read_text()
    assert "/label" in log
    assert "/join/" not in log


def test_a_proxy_is_not_taken_for_the_local_owner(project, serve, visitor, tmp_path):
    project.create()
    port = free_port()
    with nginx(tmp_path, port, serve(project).port):
        tab = visitor()
        for name in (NAME, "127.0.0.1"):
            assert tab.goto(f"https://{name}:{port}").status == 403
            expect(tab.get_by_text("--public-url")).to_be_visible()


def labellers(project):
    with project.read() as db:
        return set(db.exec_driver_sql("SELECT labeller FROM labels").scalars())
