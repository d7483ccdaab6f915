"""Modals and the App Home."""

import time

from bot.standin.content import Json
from bot.standin.errors import ApiError
from bot.standin.methods.request import ApiRequest, Method
from bot.standin.model import User, View
from bot.standin.validation import checked_view
from bot.standin.workspace import WorkspaceState

MAX_STACK = 3


def open_modal(request: ApiRequest) -> Json:
    definition = checked_view(request.structure("view"), "modal")
    user = _spend_trigger(request)
    request.workspace.modals[user.id] = []
    return {"view": stack(request.workspace, user, definition).to_wire()}


def push(request: ApiRequest) -> Json:
    definition = checked_view(request.structure("view"), "modal")
    user = _spend_trigger(request)
    if not request.workspace.modals.get(user.id):
        raise ApiError("not_found")
    return {"view": stack(request.workspace, user, definition).to_wire()}


def update(request: ApiRequest) -> Json:
    workspace = request.workspace
    modals = (view for views in workspace.modals.values() for view in views)
    views = (*modals, *workspace.homes.values())
    view = next((view for view in views if view.id == request.required("view_id")), None)
    if view is None:
        raise ApiError("not_found")
    if request.text("hash") not in ("", view.hash):
        raise ApiError("hash_conflict")
    redraw(workspace, view, checked_view(request.structure("view"), view.definition["type"]))
    return {"view": view.to_wire()}


def publish(request: ApiRequest) -> Json:
    workspace, user = request.workspace, request.user("user_id")
    definition = checked_view(request.structure("view"), "home")
    view = workspace.homes.setdefault(user.id, workspace.new_view(user, definition))
    redraw(workspace, view, definition)
    return {"view": view.to_wire()}


def stack(workspace: WorkspaceState, user: User, definition: Json) -> View:
    views = workspace.modals[user.id]
    if len(views) == MAX_STACK:
        raise ApiError("push_limit_reached")
    views.append(workspace.new_view(user, definition))
    workspace.changed("view")
    return views[-1]


def redraw(workspace: WorkspaceState, view: View, definition: Json) -> None:
    view.definition, view.hash, view.errors = definition, workspace.new_ts(), {}
    workspace.changed("view")


def _spend_trigger(request: ApiRequest) -> User:
    grant = request.workspace.triggers.get(request.required("trigger_id"))
    if grant is None:
        raise ApiError("invalid_trigger_id")
    if grant.uses_left == 0:
        raise ApiError("exchanged_trigger_id")
    if time.monotonic() > grant.expires:
        raise ApiError("expired_trigger_id")
    grant.uses_left = 0
    return grant.user


METHODS: dict[str, Method] = {
    "views.open": open_modal,
    "views.push": push,
    "views.update": update,
    "views.publish": publish,
}
