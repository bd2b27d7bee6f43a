"""Class lists, personal links and grade sheets, through the API and the pages."""

from urllib.parse import urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.challenge.accounts.account_helpers import PASSWORD

CLASS_LIST = (
    "First name,Last name,ID number,Email address,Group\n"
    "Student,One,00123,one@example.org,A\n"
    "Student,Two,00456,two@example.org,B\n"
)


def upload_class_list(client, text=CLASS_LIST, slug="blind", **fields):
    file = SimpleUploadedFile("class.csv", text.encode())
    return client.api.post(f"/api/v1/challenges/{slug}/class-list", {"file": file, **fields})


def list_people(client, slug="blind"):
    return client.get(f"/challenges/{slug}/class-list").json()


def get_code(person):
    return person["link"].rpartition("=")[2]


def sign_up_by_link(link, username, **fields):
    """Send the form of the personal `link` as a new visitor, and return the last response."""
    form = {"username": username, "password1": PASSWORD, "password2": PASSWORD}
    form |= {"accept_terms": "on", "accepted_version": 1} | fields
    url = urlsplit(link)
    return Client().post(f"{url.path}?{url.query}", form, follow=True)


def join_with_code(client, code, slug="blind"):
    return client.post(f"/challenges/{slug}/join", accept_terms=True, invitation=code)


def get_grades(client, slug="shapes", phase="validation", **query):
    """Return the rows of the grade sheet by username or, without an account, by identifier."""
    response = client.get(f"/challenges/{slug}/grades", phase=phase, **query)
    assert response.status_code == 200, response.content
    return {row["username"] or row["identifier"]: row for row in response.json()["rows"]}
