"""Opens a LangChain chat model by name, and reads the errors of its provider."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

from kb.errors import error_code

BEDROCK = "bedrock_converse:"


class ModelSetupError(Exception):
    """A model cannot be used as named. The message is one line, with the fix."""


def open_chat_model(
    name: str, timeout: float, options: Mapping[str, Any]
) -> tuple["BaseChatModel", int | None]:
    """The model, and the fewest tokens before a cache point if it takes one. Blocks."""
    # Imported here: a shop with no model need not load the providers.
    try:
        if name.startswith(BEDROCK):
            from agent.models.bedrock import least_cached_tokens, open_bedrock

            chat = open_bedrock(name.removeprefix(BEDROCK), timeout, options)
            return chat, least_cached_tokens(chat)
        from langchain.chat_models import init_chat_model

        return cast("BaseChatModel", init_chat_model(name, **options)), None
    except Exception as error:  # every provider has errors of its own
        raise ModelSetupError(f"The model {name!r} cannot be used: {_cause(error)}") from error


def is_lasting(error: Exception) -> bool:
    """Whether trying again at once would fail in the same way."""
    lasting = ("validation", "accessdenied", "notfound", "credential", "auth", "badrequest")
    return any(word in error_code(error).lower() for word in lasting)


def refuses_tools(error: Exception) -> bool:
    said = str(error).lower()
    return isinstance(error, NotImplementedError) or ("support" in said and "tool" in said)


def _cause(error: Exception) -> str:
    from pydantic import ValidationError

    said = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        said = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else first["msg"]
    if "specify a region" in said:
        return "no AWS region is set. Set AWS_REGION, for example to us-east-1."
    if "infer model provider" in said:
        return f"write it as provider:model, for example {BEDROCK}us.amazon.nova-2-lite-v1:0."
    return " ".join(said.removeprefix("Value error, ").split())[:300]
