"""Page routes of the archives app."""

from django.urls import path

from irmaboard.challenge.archives import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/archive/", views.show_archive, name="archive"),
    path("manage/archive.zip", views.download_archive, name="archive_zip"),
]
