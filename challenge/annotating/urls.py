"""Page routes of the annotating app."""

from django.urls import path

from irmaboard.challenge.annotating import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("annotate/", views.request_annotation, name="annotate"),
    path("annotate/<int:annotation_id>/", views.show_annotation, name="annotation"),
]
