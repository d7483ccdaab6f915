"""What is particular to Bedrock: its client, model ARNs, thinking and the prompt cache."""

from collections.abc import Mapping
from typing import Any

import structlog
from botocore.config import Config
from langchain_aws import ChatBedrockConverse
from langchain_aws.utils import (
    parse_model_provider,
    reasoning_effort_additional_fields,
    thinking_on_by_default,
)

from agent.models.bedrock_events import join_words
from kb.bedrock.aws import aws_client, aws_errors
from kb.errors import KnowledgeError

log = structlog.get_logger()

_CONNECTIONS = 128
# Room for a model that thinks first. Unset, Bedrock reserves the model's maximum from the quota.
_MOST_TOKENS = 2000
_UNKNOWN = "unknown"


def open_bedrock(model_id: str, timeout: float, options: Mapping[str, Any]) -> ChatBedrockConverse:
    is_arn = model_id.startswith("arn:")
    if not (model_id.count(":") >= 5 if is_arn else "." in model_id):
        raise ValueError("a Bedrock id looks like us.anthropic.claude-haiku-4-5-20251001-v1:0.")
    config = Config(
        max_pool_connections=_CONNECTIONS,
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"total_max_attempts": 1},  # `Model` retries, within the turn's deadline
        tcp_keepalive=True,
        parameter_validation=False,  # Bedrock checks the request itself
    )
    defaults = {"max_tokens": _MOST_TOKENS, **(_about_arn(model_id, options) if is_arn else {})}
    chat = ChatBedrockConverse(model_id=model_id, config=config, **{**defaults, **options})
    if chat.provider == _UNKNOWN:  # LangChain streams only the models that it knows
        chat.disable_streaming = options.get("disable_streaming", False)
    chosen = chat.additional_model_request_fields or {}
    chat.additional_model_request_fields = {**_least_thinking(chat), **chosen}
    chat.client.meta.events.register("after-call.bedrock-runtime.ConverseStream", join_words)
    return chat


def base_model(model_id: str) -> str:
    """The model that an id or an ARN stands for, or `KnowledgeError` if AWS will not say.

    Empty for an ARN that names no foundation model, such as an imported model's.
    """
    if not model_id.startswith("arn:"):
        return model_id
    _, _, _, region, _, resource = model_id.split(":", 5)
    kind, _, name = resource.partition("/")
    if kind in ("foundation-model", "inference-profile"):
        return name
    if kind != "application-inference-profile":
        return ""
    with aws_errors("read the inference profile"):
        client = aws_client("bedrock", timeout=10, attempts=2, region=region)
        profile = client.get_inference_profile(inferenceProfileIdentifier=model_id)
    return str(profile["models"][0]["modelArn"].rpartition("/")[2])


def least_cached_tokens(chat: ChatBedrockConverse) -> int | None:
    """The shortest system prompt that the model caches, or None if it takes no cache point."""
    if "claude-haiku-4-5" in (chat.base_model_id or chat.model_id):
        return 4096  # in Bedrock's user guide, but not in LangChain's profile
    policy = cache.get("explicit") if (cache := (chat.profile or {}).get("cache")) else None
    if isinstance(policy, dict) and "system" in policy.get("targets", ()):
        return policy.get("min_tokens", 1024)
    return None


def _about_arn(arn: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """What LangChain reads from a plain id. A model that stays unknown can still be called."""
    try:
        base = options.get("base_model") or base_model(arn) or _UNKNOWN
    except KnowledgeError as error:
        log.warning("model_behind_arn_unknown", model=arn, error=str(error))
        base = _UNKNOWN
    provider = parse_model_provider(base)
    return {
        "provider": provider,
        "base_model": base[base.index(provider) :],  # without a prefix such as "us."
        "region_name": arn.split(":")[3] or None,
    }


def _least_thinking(chat: ChatBedrockConverse) -> dict[str, Any]:
    """Request fields that turn thinking off or low, since it is spent from the deadline."""
    model = chat.base_model_id or chat.model_id
    model = model[max(model.find(chat.provider), 0) :]
    # These think only when asked to, and naming any effort would ask.
    if "amazon.nova" in model or ("claude" in model and not thinking_on_by_default(model)):
        return {}
    levels = (chat.profile or {}).get("reasoning_effort_levels") or ()
    effort = next((level for level in ("none", "low") if level in levels), None)
    return reasoning_effort_additional_fields(model, effort) if effort else {}
