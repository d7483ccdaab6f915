"""AWS's wire protocols, read and written from botocore's own service models.

botocore checks neither maximums, patterns nor enums before it sends. `violations` does.
"""

import json
import re
from datetime import datetime
from functools import cache
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import botocore.session
import regex

TYPES = {"string": str, "integer": int, "long": int, "double": int | float, "boolean": bool}


class Refusal(Exception):
    def __init__(self, status, code, message):
        self.status, self.code, self.message = status, code, message


@cache
def service_model(service):
    return botocore.session.get_session().get_service_model(service)


def violations(shape, value, where="request"):
    if shape.type_name == "structure":
        if shape.is_document_type:
            return
        yield from (f"{where}.{n} is missing" for n in shape.required_members if n not in value)
        for name, member in value.items():
            if name in shape.members:
                yield from violations(shape.members[name], member, f"{where}.{name}")
            else:
                yield f"{where}.{name} is unknown"
        return
    if not isinstance(value, TYPES.get(shape.type_name, object)):
        yield f"{where} is not a {shape.type_name}"
        return
    if shape.type_name == "list":
        for member in value:
            yield from violations(shape.member, member, f"{where}[]")
    yield from _limits(shape.metadata, value, where)


def _limits(limits, value, where):
    size = len(value) if hasattr(value, "__len__") else value
    if ("min" in limits and size < limits["min"]) or ("max" in limits and size > limits["max"]):
        yield f"{where} is out of range"
    if "pattern" in limits and not regex.fullmatch(limits["pattern"], value):
        yield f"{where} does not match {limits['pattern']}"
    if "enum" in limits and value not in limits["enum"]:
        yield f"{where} is not one of {limits['enum']}"


def read_request(model, operations, method, target, body):
    """Which of `operations` was called, and with what arguments."""
    if model.protocol == "query":
        form = dict(parse_qsl(body.decode()))
        operation = model.operation_model(form.pop("Action"))
        return operation, _from_form(operation.input_shape, form, "")
    url = urlsplit(target)
    for operation in map(model.operation_model, operations):
        route = operation.http["requestUri"].partition("?")[0]
        pattern = re.sub(
            r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.sub(r"\{(\w+)\+\}", r"(?P<\1>.+)", route)
        )
        if operation.http["method"] == method and (path := re.fullmatch(pattern, url.path)):
            placed = {name: unquote(value) for name, value in path.groupdict().items()}
            return operation, _from_rest(operation, placed | dict(parse_qsl(url.query)), body)
    raise Refusal(404, "UnknownOperationException", f"{method} {url.path}")


def _from_rest(operation, placed, body):
    members = operation.input_shape.members
    arguments = {"Body": body} if "Body" in members else json.loads(body or "{}")
    for name, member in members.items():
        if "location" in member.serialization and member.serialization["name"] in placed:
            arguments[name] = _scalar(member, placed[member.serialization["name"]])
    return arguments


def _from_form(shape, form, path):
    def sent(name):
        return any(key == name or key.startswith(f"{name}.") for key in form)

    if shape.type_name == "structure":
        paths = {name: f"{path}.{name}".lstrip(".") for name in shape.members}
        return {n: _from_form(shape.members[n], form, p) for n, p in paths.items() if sent(p)}
    if shape.type_name == "list":
        paths = [f"{path}.member.{number + 1}" for number in range(len(form))]
        return [_from_form(shape.member, form, each) for each in paths if sent(each)]
    return _scalar(shape, form[path])


def _scalar(shape, text):
    return json.loads(text) if shape.type_name in ("integer", "boolean") else text


def write_response(model, operation, result):
    if model.protocol == "rest-json":
        return json.dumps(result, default=datetime.isoformat)
    shape = operation.output_shape
    inner = _members_xml(shape, result) if shape else ""
    if model.protocol == "query":
        inner = f"<{operation.name}Result>{inner}</{operation.name}Result>"
    return f"<Response>{inner}</Response>" if inner else ""


def write_refusal(model, refusal):
    if model.protocol == "rest-json":
        return json.dumps({"__type": refusal.code, "message": refusal.message})
    error = (
        f"<Error><Code>{refusal.code}</Code><Message>{escape(refusal.message)}</Message></Error>"
    )
    return f"<ErrorResponse>{error}</ErrorResponse>" if model.protocol == "query" else error


def _members_xml(shape, value):
    return "".join(_xml(shape.members[name], member, name) for name, member in value.items())


def _xml(shape, value, tag):
    if shape.type_name == "list" and shape.serialization.get("flattened"):
        return "".join(_xml(shape.member, each, tag) for each in value)
    if shape.type_name == "list":
        inner = "".join(_xml(shape.member, each, "member") for each in value)
    elif shape.type_name == "structure":
        inner = _members_xml(shape, value)
    else:
        inner = str(value).lower() if isinstance(value, bool) else escape(str(value))
    return f"<{tag}>{inner}</{tag}>"
