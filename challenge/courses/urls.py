"""Page routes of the courses app."""

from django.urls import path

from irmaboard.challenge.courses import views

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/class-list/", views.show_class_list, name="class_list"),
    path("manage/class-list.<slug:kind>", views.download_class_list, name="class_list_file"),
    path("manage/grades/", views.show_grades, name="grades"),
    path("manage/grades.<slug:kind>", views.download_grades, name="grades_file"),
]
