"""Page routes of the corrections app."""

from django.urls import path

from irmaboard.challenge.corrections import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/correction/", views.show_correction, name="correction"),
    path("manage/scoring/", views.show_scoring, name="scoring"),
]
