import pytest
from typer.testing import CliRunner

from tests.support.projects import add_labels, add_traces, made_up
from workbench.__main__ import app


@pytest.fixture
def printed(project):
    return lambda *words: CliRunner().invoke(app, [*words, "--project", project.location]).stdout


@pytest.fixture
def two_labellers(cli, project):
    cli("mode", "add", "refunds", "--definition", "Promises a refund.")
    add_traces(project, "all", made_up("abcd"))
    add_labels(project, "refunds", {"a": "pass", "b": "pass", "c": "fail", "d": "fail"}, "Ana")
    add_labels(project, "refunds", {"a": "pass", "b": "pass", "c": "fail", "d": "pass"}, "Bo")


def test_agreement(cli, printed, two_labellers):
    (pair,) = cli("agreement", "refunds")["pairs"]
    assert (pair["a"], pair["b"], pair["n"], pair["kappa"]["value"]) == ("Ana", "Bo", 4, 0.5)
    assert "1 conflict is in the adjudication queue" in printed("agreement", "refunds")
    assert "refunds" in cli("agreement", "refund", code=2)["error"]


def test_editing_and_showing_a_mode(cli, printed, two_labellers):
    edited = cli("mode", "edit", "refunds", "--definition", "Implies a refund.", "--no-reason-on-fail")
    assert (edited["drift"]["awaiting"], edited["mode"]["reason_on_fail"]) == (4, False)
    assert "[-Promises-]{+Implies+} a refund." in printed("mode", "show", "refunds")


def test_inviting_listing_and_revoking(cli):
    assert "/join/" in cli("invite", "Ana", "--role", "engineer")["link"]
    cli("invite", "Ana", "--revoke")
    (ana,) = cli("invite", "--list")["invites"]
    assert (ana["role"], bool(ana["revoked"])) == ("engineer", True)
    cli("invite", "Bo", "--revoke", code=2)
    cli("invite", "Bo", "--role", "owner", code=2)
    cli("invite", code=2)
