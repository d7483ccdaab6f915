"""Whether each model answers and is not being retired, and whether the Knowledge Base works."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from langchain_core.messages import HumanMessage

from agent.models.meter import Meter
from agent.models.model import Model, ModelSetupError, ModelUnavailable
from agent.models.providers import BEDROCK
from bot.health.result import Result
from bot.settings import Settings, variable
from kb.errors import KnowledgeError, error_code

_CREDENTIALS = "Check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
# By AWS's words. A new account meets these under error names that suggest something else.
_ACCOUNT_FIXES = {
    "use case details": "In the Bedrock console, open a Claude model in the model catalog and "
    "submit the use case form. It is needed once per account, and can take 15 minutes.",
    "payment_instrument": "Add a card to the account in the Billing console.",
    "aws-marketplace": "The first call subscribes the account to the model. Run `deskhand doctor` "
    "once with a role that allows aws-marketplace:Subscribe and aws-marketplace:ViewSubscriptions, "
    "then wait a few minutes.",
}
# By a word in the error's name.
_FIXES = {
    "accessdenied": "Allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream on it.",
    "credential": _CREDENTIALS,
    "token": _CREDENTIALS,
    "signature": _CREDENTIALS,
    "unrecognizedclient": _CREDENTIALS,
    "auth": "Check the provider's API key.",
    "throttl": "Try again, or ask for a higher quota.",
    "timeout": "Check the network, or raise DESKHAND_MODEL_DEADLINE.",
    "connection": "Check the network and the region.",
}
_OTHERWISE = "Check the id and the region; many Bedrock models need a prefix such as us. or eu."


async def check_models(settings: Settings) -> AsyncIterator[Result]:
    tasks = ("suggestion_model", "router_model", "model")
    named = {name: variable(task) for task in tasks if (name := getattr(settings, task))}
    if not named:
        yield Result("ok", "Model", "none is set, so answers quote the documents")
    for name, setting in reversed(named.items()):
        options = settings.model_options if name == settings.model else {}
        try:
            model = await asyncio.to_thread(
                Model.open, name, deadline=settings.model_deadline, options=options
            )
        except ModelSetupError as error:
            yield Result("FAIL", "Model", f"{setting}: {error}")
            continue
        yield await _access(setting, model)
        if name.startswith(BEDROCK):
            model_id = options.get("base_model") or name.removeprefix(BEDROCK)
            yield await asyncio.to_thread(_lifecycle, setting, model_id)


async def check_knowledge_base(settings: Settings) -> AsyncIterator[Result]:
    if not settings.knowledge_base_id:
        return
    from kb.bedrock.aws import aws_errors
    from kb.bedrock.retriever import BedrockRetriever

    try:
        retriever = await asyncio.to_thread(
            BedrockRetriever, settings.knowledge_base_id, settings.model_deadline
        )
        with aws_errors("search it"):
            found = await asyncio.to_thread(retriever.search_now, "What is the returns policy?", 1)
    except KnowledgeError as error:
        fix = "Check DESKHAND_KNOWLEDGE_BASE_ID, AWS_REGION and the bedrock:Retrieve permission."
        yield Result("FAIL", "Knowledge Base", f"{str(error).rstrip('.')}. {fix}")
        return
    if found:
        yield Result("ok", "Knowledge Base", f"{settings.knowledge_base_id} answers")
    else:
        yield Result("FAIL", "Knowledge Base", "It finds nothing. Run `deskhand kb sync`.")


async def _access(setting: str, model: Model) -> Result:
    try:
        await model.call([HumanMessage("Reply with OK.")], task="answer", meter=Meter())
    except ModelUnavailable as failure:
        cause = failure.__cause__ if isinstance(failure.__cause__, Exception) else failure
        return Result("FAIL", "Model", f"{setting}: {model.name} failed with {_explain(cause)}")
    return Result("ok", "Model", f"{setting}: {model.name} answers")


def _explain(error: Exception) -> str:
    """Only AWS's own words are shown: another provider's may quote the API key."""
    from botocore.exceptions import ClientError

    code = error_code(error)
    said = error.response["Error"].get("Message", "") if isinstance(error, ClientError) else ""
    fixes = [fix for words, fix in _ACCOUNT_FIXES.items() if words in said.lower()]
    fixes += [fix for word, fix in _FIXES.items() if word in code.lower()]
    quoted = f' AWS says: "{" ".join(said.split())}"' if said else ""
    return f"{code}.{quoted} {fixes[0] if fixes else _OTHERWISE}"


def _lifecycle(setting: str, model_id: str) -> Result:
    from agent.models.bedrock import base_model
    from kb.bedrock.aws import aws_client, aws_errors

    subject = "Model lifecycle"
    try:
        plain = base_model(model_id) or model_id
    except KnowledgeError as error:
        fix = "Allow bedrock:GetInferenceProfile, or set base_model in DESKHAND_MODEL_OPTIONS."
        return Result("warn", subject, f"{str(error).rstrip('.')}. {fix}")
    try:
        with aws_errors("list Bedrock's models"):
            listed = aws_client("bedrock", timeout=10, attempts=1).list_foundation_models()
    except KnowledgeError as error:
        fix = "It needs bedrock:ListFoundationModels."
        return Result("warn", subject, f"{str(error).rstrip('.')}. {fix}")
    lifecycles: dict[str, dict[str, Any]] = {
        model["modelId"]: model.get("modelLifecycle", {}) for model in listed["modelSummaries"]
    }
    # An inference profile's id is the model's behind a prefix.
    lifecycle = lifecycles.get(plain) or lifecycles.get(plain.partition(".")[2])
    if not lifecycle:
        fix = "Look up its end of life in the Bedrock console."
        return Result("warn", subject, f"This region does not list {plain}. {fix}")
    end = lifecycle.get("endOfLifeTime")
    ending = f" on {end:%Y-%m-%d}" if end else ""
    if lifecycle.get("status") != "ACTIVE":
        fix = f"Set {setting} to a current model."
        return Result("FAIL", subject, f"Bedrock is retiring {plain}{ending}. {fix}")
    return Result("ok", subject, f"{plain} is active{f', and ends{ending}' if end else ''}")
