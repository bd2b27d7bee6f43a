"""Page routes of the tasks app."""

from django.urls import path

from irmaboard.challenge.tasks import views
from irmaboard.challenge.tasks import views as tasks_views
from irmaboard.challenge.tasks.views import show_metric

urlpatterns = [
    path("", views.show_home, name="home"),
    path("new/", tasks_views.create_challenge, name="create"),
]

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("", views.show_overview, name="overview"),
    path("pages/<str:page>/", views.show_page, name="page"),
    path("metric/", show_metric, name="metric"),
    path("manage/", tasks_views.show_management, name="manage"),
    path("manage/preview/", tasks_views.toggle_preview, name="preview"),
    path("manage/export.zip", tasks_views.download_export, name="export"),
    path("manage/truth.csv", tasks_views.download_truth, name="truth"),
]
