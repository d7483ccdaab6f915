"""Reading about a file, deleting it, and the first and last of an upload's three steps."""

from bot.standin.content import Json
from bot.standin.errors import ApiError
from bot.standin.methods.request import ApiRequest, Method
from bot.standin.model import File


def info(request: ApiRequest) -> Json:
    request.needs("files:read")
    return {"file": _file(request, request.required("file"), "complete").to_wire()}


def get_upload_url(request: ApiRequest) -> Json:
    request.needs("files:write")
    if request.required("length") == "0":
        raise ApiError("invalid_arguments", "length must be greater than 0")
    workspace = request.workspace
    file = workspace.add_file(workspace.bot, request.required("filename"), b"")
    file.state = "expected"
    return {"file_id": file.id, "upload_url": f"{workspace.url}/upload/{file.id}"}


def complete_upload(request: ApiRequest) -> Json:
    request.needs("files:write")
    channel = request.joined_channel("channel_id") if request.text("channel_id") else None
    entries = request.structure("files") or []
    files = [_file(request, entry["id"], "uploaded") for entry in entries]
    for file, entry in zip(files, entries, strict=True):
        file.state, file.title = "complete", entry.get("title", "")
    if channel:
        request.workspace.post(
            channel,
            request.workspace.bot,
            request.text("thread_ts"),
            text=request.text("initial_comment"),
            subtype="file_share",
            files=files,
        )
    return {"files": [file.to_wire() for file in files]}


def delete(request: ApiRequest) -> Json:
    request.needs("files:write")
    file = _file(request, request.required("file"), "complete")
    if file.owner is not request.workspace.bot:
        raise ApiError("cant_delete_file")
    del request.workspace.files[file.id]
    return {}


def _file(request: ApiRequest, id: str, state: str) -> File:
    file = request.workspace.files.get(id)
    if file is None or file.state != state:
        raise ApiError("file_not_found")
    return file


METHODS: dict[str, Method] = {
    "files.delete": delete,
    "files.info": info,
    "files.getUploadURLExternal": get_upload_url,
    "files.completeUploadExternal": complete_upload,
}
