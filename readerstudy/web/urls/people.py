from allauth.account import views as allauth
from django.urls import path

from readerstudy.web.views import home, people

urlpatterns = [
    path("", home.home, name="home"),
    path("setup/", people.setup, name="setup"),
    # Not all of allauth's pages: there is no sign-up, and nothing is sent by email.
    path("accounts/login/", people.sign_in, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/", allauth.password_change, name="account_change_password"),
    path("invitations/<uidb64>/<token>/", people.Invitation.as_view(), name="invitation"),
    path("people/", people.people_list, name="people"),
    path("people/<int:user_id>/invitation/", people.new_invitation, name="new-invitation"),
]
