from allauth.account import views as allauth
from django.urls import include, path, re_path

from readerstudy.web.views import audit, home, people

# Not all of allauth's pages: there is no sign-up, and people cannot change their own address.
_ACCOUNTS = [
    path("", people.own_account, name="account"),
    path("login/", people.sign_in, name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("password/", allauth.password_change, name="account_change_password"),
    path("password/set/", allauth.password_set, name="account_set_password"),
    path("password/reset/", people.reset_password, name="account_reset_password"),
    path("password/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    path(
        "password/reset/done/",
        allauth.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("2fa/", include("allauth.mfa.urls")),
    path("institution/", include("allauth.socialaccount.urls")),
    path("", include("allauth.socialaccount.providers.openid_connect.urls")),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("setup/", people.setup, name="setup"),
    path("accounts/", include(_ACCOUNTS)),
    path("invitations/<uidb64>/<token>/", people.Invitation.as_view(), name="invitation"),
    path("people/", people.people_list, name="people"),
    path("people/<int:user_id>/", people.person, name="person"),
    path("audit/", audit.whole_trail, name="audit"),
]
