"""Page routes of the runs app."""

from django.urls import path

from irmaboard.challenge.runs import views

urlpatterns = [
    path("runs/<int:run_id>/", views.show_run, name="run"),
    path("runs/<int:run_id>/files/<int:number>", views.download_run_file, name="original"),
]

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("submit/", views.submit_run, name="submit"),
    path("runs/", views.show_run_list, name="runs"),
]
