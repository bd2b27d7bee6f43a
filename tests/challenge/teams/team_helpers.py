"""Team operations in the challenge of the `shapes` fixture."""


def form_team(inviter, invitee):
    """Move `invitee` to the team of `inviter`. Both are UserClient instances."""
    inviter.post_action("shapes", "invite-teammate", username=invitee.user.username)
    invitee.post_action("shapes", "join-team", team=get_team(inviter)["name"])


def get_team(user_client):
    return user_client.get("/challenges/shapes/team").json()


def get_remaining_quota(user_client):
    """Return the number of runs that the user's team may submit now in the first phase."""
    return user_client.get("/challenges/shapes").json()["phases"][0]["quota"]["left"]
