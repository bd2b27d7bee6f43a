"""Page routes of the baselines app."""

from django.urls import path

from irmaboard.challenge.baselines import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("baselines/", views.show_baselines, name="baselines"),
    path("baselines/<int:baseline_id>/cancel/", views.cancel_baseline, name="cancel_baseline"),
    path("baselines/start/<slug:preset>/", views.start_baseline, name="start_baseline"),
]
