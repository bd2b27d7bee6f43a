"""Page routes of the teams app."""

from django.urls import path

from irmaboard.challenge.teams import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("join/", views.join_challenge, name="join"),
    path("invitation/", views.show_invitation, name="invitation"),
    path("team/", views.show_team, name="team"),
    path("manage/teams/", views.show_team_list, name="teams"),
    path("manage/terms/", views.show_acceptances, name="acceptances"),
]
