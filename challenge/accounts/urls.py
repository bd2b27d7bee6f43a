"""Page routes of the accounts app."""

from django.urls import path

from irmaboard.challenge.accounts import views

urlpatterns = [
    path("account/", views.show_account, name="account"),
    path("account/delete/", views.delete_current_account, name="delete_account"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_api_token, name="revoke_token"),
]
