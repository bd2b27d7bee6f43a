"""Page routes of the audit app."""

from django.urls import path

from irmaboard.challenge.audit import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/audit/", views.show_audit_log, name="audit"),
]
