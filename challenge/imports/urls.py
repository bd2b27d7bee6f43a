"""Page routes of the imports app."""

from django.urls import path

from irmaboard.challenge.imports import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/files/", views.show_files, name="files"),
]
