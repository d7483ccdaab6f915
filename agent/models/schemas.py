"""A tool's schema as a model gets it, without the words that tell it nothing."""

from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool


def schema_of(tool: Any) -> dict[str, Any]:
    function = convert_to_openai_tool(tool)["function"]
    described = " ".join(function.get("description", "").split())
    lean = function | {"description": described, "parameters": _lean(function["parameters"])}
    return {"type": "function", "function": lean}


def _lean(schema: Any) -> Any:
    """Without titles, empty defaults, and "or null" on what may be left out anyway."""
    if not isinstance(schema, dict):
        return schema
    lean = {key: value for key, value in schema.items() if key != "title"}
    if "default" in lean and not lean["default"] and lean["default"] != 0:
        del lean["default"]
        if len(kinds := [k for k in lean.get("anyOf", ()) if k != {"type": "null"}]) == 1:
            del lean["anyOf"]
            return _lean(kinds[0] | lean)
    if "items" in lean:
        lean["items"] = _lean(lean["items"])
    if "properties" in lean:
        lean["properties"] = {name: _lean(part) for name, part in lean["properties"].items()}
    return lean
