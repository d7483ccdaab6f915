"""Who is in the workspace, the bot included."""

from bot.standin.content import Json
from bot.standin.methods.request import ApiRequest, Method
from bot.standin.model import BOT_ID, TEAM_ID, User


def auth_test(request: ApiRequest) -> Json:
    workspace = request.workspace
    return {
        "url": f"{workspace.url}/",
        "team": workspace.name,
        "team_id": TEAM_ID,
        "user": workspace.bot.handle,
        "user_id": workspace.bot.id,
        "bot_id": BOT_ID,
        "is_enterprise_install": False,
    }


def info(request: ApiRequest) -> Json:
    request.needs("users:read")
    return {"user": _wire(request, request.user())}


def list_all(request: ApiRequest) -> Json:
    request.needs("users:read")
    users = [user for user in request.workspace.users.values() if not user.outsider]
    return request.page("members", users, lambda user: _wire(request, user))


def _wire(request: ApiRequest, user: User) -> Json:
    profile = {"real_name": user.name, "display_name": user.name, "team": user.team_id}
    if user.email and not user.outsider and "users:read.email" in request.workspace.scopes:
        profile["email"] = user.email
    grid = {"id": user.id, "enterprise_id": "E0GRID", "teams": list(user.grid_teams)}
    return {
        **({"enterprise_user": grid} if user.grid_teams else {}),
        "id": user.id,
        "team_id": user.team_id,
        "name": user.handle,
        "real_name": user.name,
        "deleted": False,
        "is_bot": user.is_bot,
        "is_admin": user.owner,
        "is_owner": user.owner,
        "is_email_confirmed": "email" in profile,
        "profile": profile,
    }


METHODS: dict[str, Method] = {"auth.test": auth_test, "users.info": info, "users.list": list_all}
