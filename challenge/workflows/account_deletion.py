"""Account deletion. The user's runs remain, anonymized, so that no ranking changes."""

import re

from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.analyses.services import discard_paper_pack
from irmaboard.challenge.archives.services import discard_archive
from irmaboard.challenge.core.search import build_search_filter
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.services.membership import delete_empty_team, generate_unique_name
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import InputError, quote_value


def delete_account(user: User, *, confirmed_username: str) -> None:
    """Remove `user` from all challenges and delete the account.

    Raises InputError if `confirmed_username` is not the username, or if the user is the only
    organizer of a challenge.
    """
    if confirmed_username != user.username:
        raise InputError.from_message(
            f"{quote_value(confirmed_username)} is not your username. Nothing was deleted.",
            code="username_mismatch",
        )
    # A user whose team was declined has an acceptance but no membership.
    is_involved = Q(pk__in=user.acceptance_set.values("challenge")) | Q(organizers=user)
    with transaction.atomic():
        for challenge in Challenge.objects.filter(is_involved).distinct().order_by("pk"):
            with lock_challenge(challenge):
                _leave_challenge(user, challenge)
        user.delete()


def _leave_challenge(user: User, challenge: Challenge) -> None:
    """Remove `user` from their team in `challenge`, and anonymize every team they were in."""
    if list(challenge.organizers.all()) == [user]:
        raise InputError.from_message(
            f"You are the only organizer of {challenge.slug}. Add another, or delete its draft.",
            code="last_organizer",
        )
    discard_archive(challenge)  # It may show the user's name and answers.
    if challenge.answers.filter(user=user).exists():
        discard_paper_pack(challenge)
    current_team = challenge.teams.filter(memberships__user=user).first()
    user.membership_set.filter(challenge=challenge).delete()
    teams = challenge.teams.filter(is_baseline=False).filter(
        Q(pk=current_team.pk if current_team else None)
        | Q(founder=user)
        | Q(pk__in=user.charged_runs.values("team"))
    )
    for team in teams.order_by("pk"):
        _anonymize_team(team, user.username)
    if current_team and current_team.memberships.exists():
        text = f"{user.username} deleted their account, and is no longer in your team."
        enqueue_email(challenge, list_team_members(current_team), "A teammate left", text)
    elif current_team:
        delete_empty_team(current_team)


def _anonymize_team(team: Team, username: str) -> None:
    """Rename `team` if its name contains `username`, and notify its remaining members."""
    challenge, remaining_members = team.challenge, list(list_team_members(team))
    if not remaining_members:
        team.runs.filter(build_search_filter(username, "name")).update(name="")
        if username.casefold() in team.name.casefold():
            team.name = generate_unique_name(challenge, "Former participant")
    elif _contains_word(team.name, username):
        team.name = generate_unique_name(challenge, f"Team {team.pk}")
        text = (
            "Your team's name contained the username of an account that has been deleted, so the "
            f"team is now called {team.name}. You can rename it under Team."
        )
        path = reverse("team", args=[challenge.slug])
        send_notice(challenge, remaining_members, "Your team is renamed", text, path)
    team.save(update_fields=["name"])


def _contains_word(name: str, word: str) -> bool:
    """Return whether `name` contains `word` in any case, delimited by non-letters or camel case."""
    before, after = r"(?<![^\W\d_])|(?<=[a-z])(?=[A-Z])", r"(?![^\W\d_])|(?<=[a-z])(?=[A-Z])"
    return bool(re.search(rf"(?:{before})(?i:{re.escape(word)})(?:{after})", name))
