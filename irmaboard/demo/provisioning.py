"""Creates the demo's accounts and challenges, except those that already exist."""

import json
import secrets
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.tasks.models import Challenge, Phase
lazy from irmaboard.demo.challenges import create_codes_challenge, create_findings_challenge

CODES_SLUG = "demo"
FINDINGS_SLUG = "chest-findings"


def prepare_demo() -> str:
    """Provision the demo, and return text with the leaderboards' URLs and the logins."""
    passwords = _ensure_accounts()
    # The home page lists the newest challenge first.
    if not Challenge.objects.filter(slug=FINDINGS_SLUG).exists():
        create_findings_challenge(FINDINGS_SLUG)
    if not Challenge.objects.filter(slug=CODES_SLUG).exists():
        create_codes_challenge(CODES_SLUG)
    leaderboard_url = f"{settings.SITE_URL}{reverse('leaderboard', args=[CODES_SLUG])}"
    revealed_phases = Phase.objects.filter(challenge__slug=CODES_SLUG, revealed_at__isnull=False)
    lines = [
        f"The leaderboard: {leaderboard_url}",
        *(f"A final ranking: {leaderboard_url}?phase={phase.slug}" for phase in revealed_phases),
        "Sign up, or sign in as",
        *(f"  {name:<13}password: {password}" for name, password in passwords.items()),
    ]
    return "\n\n" + "\n".join(lines) + "\n"


def _ensure_accounts() -> dict[str, str]:
    """Return the demo's passwords by username, creating the accounts if there is no user."""
    path: Path = settings.HOME / "logins.json"
    if not User.objects.exists():
        with transaction.atomic():
            new_passwords = {name: secrets.token_hex(6) for name in ("organizer", "participant")}
            for name, password in new_passwords.items():
                is_organizer = name == "organizer"
                add_user(name, organizer=is_organizer, operator=is_organizer, password=password)
            path.touch(mode=0o600)
            path.write_text(json.dumps(new_passwords))
    passwords: dict[str, str] = json.loads(path.read_text())
    return passwords
