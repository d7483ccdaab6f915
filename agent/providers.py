"""Opens a LangChain chat model by name, and knows what is particular to Bedrock."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from langchain_core.messages import AIMessageChunk, BaseMessage

from agent.bedrock_events import join_words
from agent.streaming import Chunks

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

BEDROCK = "bedrock_converse:"
_CONNECTIONS = 128
# Room for a model that thinks first. Unset, Bedrock reserves the model's maximum from the quota.
_MOST_TOKENS = 2000


class ModelSetupError(Exception):
    """A model cannot be used as named. The message is one line, with the fix."""


def open_chat_model(name: str, timeout: float) -> "BaseChatModel":
    try:
        if name.startswith(BEDROCK):
            return _open_bedrock(name.removeprefix(BEDROCK), timeout)
        from langchain.chat_models import init_chat_model

        return init_chat_model(name)
    except Exception as error:  # every provider has errors of its own
        raise ModelSetupError(f"The model {name!r} cannot be used: {_cause(error)}") from error


def stream_chunks(
    chat: "BaseChatModel", messages: list[BaseMessage], tools: Sequence[dict[str, Any]]
) -> Chunks:
    """The model's reply in pieces. Blocks. Tool choice is never forced: newer models refuse."""
    if chat._llm_type == "amazon_bedrock_converse_chat" and not chat.disable_streaming:
        # `stream` adds callbacks for each word and merges every chunk at the end, for nobody.
        for generation in chat._stream(messages, tools=list(tools)):
            yield cast(AIMessageChunk, generation.message)
    else:
        yield from cast(Chunks, (chat.bind_tools(tools) if tools else chat).stream(messages))


def error_code(error: Exception) -> str:
    """A name for the failure that is safe to log: a provider's message may quote the prompt."""
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    return str(code or type(error).__name__)


def is_lasting(error: Exception) -> bool:
    """Whether trying again at once would fail in the same way."""
    lasting = ("validation", "accessdenied", "notfound", "credential", "auth", "badrequest")
    return any(word in error_code(error).lower() for word in lasting)


def refuses_tools(error: Exception) -> bool:
    said = str(error).lower()
    return isinstance(error, NotImplementedError) or ("support" in said and "tool" in said)


def _open_bedrock(model_id: str, timeout: float) -> "BaseChatModel":
    from botocore.config import Config
    from langchain_aws import ChatBedrockConverse

    if "." not in model_id and not model_id.startswith("arn:"):
        raise ValueError("a Bedrock id looks like us.anthropic.claude-haiku-4-5-20251001-v1:0.")
    config = Config(
        max_pool_connections=_CONNECTIONS,
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"total_max_attempts": 1},  # `Model` retries, within the turn's deadline
        tcp_keepalive=True,
    )
    chat = ChatBedrockConverse(model_id=model_id, config=config, max_tokens=_MOST_TOKENS)
    chat.client.meta.events.register("after-call.bedrock-runtime.ConverseStream", join_words)
    return chat


def _cause(error: Exception) -> str:
    from pydantic import ValidationError

    said = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
    if "specify a region" in said:
        return "no AWS region is set. Set AWS_REGION, for example to us-east-1."
    if "infer model provider" in said:
        return f"write it as provider:model, for example {BEDROCK}us.amazon.nova-2-lite-v1:0."
    return " ".join(said.removeprefix("Value error, ").split())[:300]
