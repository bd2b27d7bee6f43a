"""Page routes of the questions app."""

from django.urls import path

from irmaboard.challenge.questions import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("answers/", views.edit_answers, name="answers"),
    path("answers/<int:run_id>/", views.edit_answers, name="answers"),
]
