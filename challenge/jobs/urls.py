"""Page routes of the jobs app."""

from django.urls import path

from irmaboard.challenge.jobs import views

urlpatterns = [
    path("status/", views.show_status, name="status"),
    path("status/jobs/<int:job_id>/retry/", views.retry_job, name="retry"),
    path("healthz", views.check_health),
]
