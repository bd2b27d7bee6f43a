"""Page routes of the content app."""

from django.urls import path

from irmaboard.challenge.content import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/content/", views.show_content, name="content"),
    path("media/<str:name>", views.serve_page_image, name="page_image"),
]
