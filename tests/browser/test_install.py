"""The product as a stranger gets it: installed outside the checkout, with no source beside it."""

import html
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import free_port, usual_port, wait_for_port

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
WORSE = "Worse than in 'release-1': 'refund-policy'."


def html_text(file):
    return html.unescape(file.read_text(encoding="utf-8"))


def installed(source, site):
    subprocess.run([*PIP, "install", "--no-deps", "--no-compile", "--target", site, source], check=True)
    return site


def contents(site):
    files = [site / "bin/workbench", *(site / "workbench").rglob("*")]
    return {file.relative_to(site): file.read_bytes() for file in files if file.is_file()}


def test_from_a_wheel_and_from_git_it_opens_the_themed_demo_and_exports_the_scorecard(
    page, built_demo, tmp_path
):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    from_wheel = installed(next(tmp_path.glob("*.whl")), tmp_path / "wheel")
    from_git = installed(f"git+{ROOT.as_uri()}", tmp_path / "git")
    if contents(from_git) != contents(from_wheel):  # as they do where a change is not committed
        try_out(from_git, page, built_demo, tmp_path)
    try_out(from_wheel, page, built_demo, tmp_path)


def try_out(site, page, built_demo, tmp_path):
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "WORKBENCH_PROJECT": ""}}
    where = "from workbench.core.paths import BUNDLED; print(BUNDLED)"
    assert subprocess.check_output([sys.executable, "-c", where], text=True, **outside).startswith(str(site))

    port = free_port(usual_port())
    words = [site / "bin/workbench", "ui", "--no-browser", "--port", str(port)]
    with subprocess.Popen(words, **outside) as server:
        try:
            wait_for_port(port, server)
            page.goto(f"http://127.0.0.1:{port}")
            button = page.get_by_role("button", name="Download the report")
            expect(button).to_have_css("background-color", "rgb(15, 107, 98)")
            with page.expect_download() as download:
                button.click()
            assert WORSE in html_text(download.value.path())
            page.goto(f"http://127.0.0.1:{port}/label")
            expect(page.get_by_text("Final answer", exact=True)).to_be_visible()
        finally:
            server.terminate()
    assert not (tmp_path / "workbench-project").exists()

    words = ["overview", "--batch", "release-2", "--baseline", "release-1", "--out", site / "card.html"]
    subprocess.run([site / "bin/workbench", *words, "--project", built_demo.location], check=True, **outside)
    assert WORSE in html_text(site / "card.html")
