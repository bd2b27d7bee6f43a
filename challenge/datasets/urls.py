"""Page routes of the datasets app."""

from django.urls import path, register_converter

from irmaboard.challenge.datasets import views
from irmaboard.challenge.datasets.converters import ImageIdConverter

register_converter(ImageIdConverter, "image_id")

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("classes/", views.show_classes, name="classes"),
    path("classes/<str:scheme>/", views.show_classes, name="classes"),
    path("classes/<str:scheme>/images/", views.show_gallery, name="gallery"),
    path("data/", views.show_data, name="data"),
    path("data/<str:name>", views.download_file, name="download"),
    path("images/<image_id:name>.png", views.serve_training_image, name="image"),
    path("images/<image_id:name>.jpg", views.serve_thumbnail, name="thumbnail"),
]
