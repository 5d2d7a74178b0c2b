import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.users import Role, User
from workbench.workflows.admin.invites import (
    invite,
    invite_with_token,
    list_invites,
    remember_site,
    revoke_invite,
)


def token_of(new):
    return new.link.rpartition("/")[2]


def test_a_link_names_its_holder_until_it_is_revoked(project):
    token = token_of(invite(project, "Ana", "engineer"))
    found = invite_with_token(project, token)
    assert (found.name, found.role, found.revoked) == ("Ana", Role.ENGINEER, None)
    assert invite_with_token(project, token[:-1]) is None
    revoke_invite(project, "Ana")
    assert invite_with_token(project, token).revoked


def test_inviting_again_replaces_the_link(project):
    first, second = invite(project, "Ana", "engineer"), invite(project, "Ana")
    assert (first.replaced, second.replaced) == (False, True)
    assert invite_with_token(project, token_of(first)).revoked
    assert [(each.role, each.revoked) for each in list_invites(project)] == [(Role.LABELLER, None)]


def test_links_lead_to_where_the_app_was_served(project):
    project.create()
    remember_site(project, "https://judge.example.com")
    assert invite(project, "Ana").link.startswith("https://judge.example.com/join/")
    assert invite(project, "Bo", url="http://box:9/").link.startswith("http://box:9/join/")


def test_the_token_is_not_on_disk(sqlite_project):
    token = token_of(invite(sqlite_project, "Anastasia"))
    stored = b"".join(file.read_bytes() for file in sqlite_project.folder.iterdir())
    assert b"Anastasia" in stored
    assert token.encode() not in stored


@pytest.mark.parametrize(("name", "role"), [("Owner", "labeller"), ("Ana", "owner"), (" ", "labeller")])
def test_nobody_is_invited_as_the_owner_or_without_a_name(sqlite_project, name, role):
    with pytest.raises(WorkbenchError):
        invite(sqlite_project, name, role)
    assert not sqlite_project.exists


def test_only_the_owner_manages_invites(sqlite_project):
    invite(sqlite_project, "Ana")
    engineer = sqlite_project.as_user(User("Eve", Role.ENGINEER))
    for action, arguments in [(invite, ["Bo"]), (revoke_invite, ["Ana"]), (list_invites, [])]:
        with pytest.raises(WorkbenchError, match="Only the project's owner"):
            action(engineer, *arguments)
