"""Page routes of the leaderboards app."""

from django.urls import path, re_path

from irmaboard.challenge.leaderboards import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("leaderboard/", views.show_leaderboard, name="leaderboard"),
    re_path(r"^manage/results\.(?P<kind>csv|json)$", views.download_results, name="results"),
]
