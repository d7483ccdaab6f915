"""Whether each model answers and is not being retired, and whether the Knowledge Base works."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from langchain_core.messages import HumanMessage

from agent.meter import Meter
from agent.models import Models, ModelSetupError, ModelUnavailable
from agent.providers import BEDROCK, error_code
from bot.health.result import Result
from bot.settings import Settings, variable
from kb.errors import KnowledgeError

_CREDENTIALS = "Check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
# By a word in the error's name.
_FIXES = {
    "accessdenied": "Allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream on it, "
    "and finish any access request in the Bedrock console.",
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
        yield await _access(setting, name, settings.model_deadline)
        if name.startswith(BEDROCK):
            yield await asyncio.to_thread(_lifecycle, setting, name.removeprefix(BEDROCK))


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


async def _access(setting: str, name: str, deadline: float) -> Result:
    try:
        model = (await asyncio.to_thread(Models.load, name, None, None, deadline=deadline)).answer
        assert model is not None
        await model.call([HumanMessage("Reply with OK.")], task="answer", meter=Meter())
    except ModelSetupError as error:
        return Result("FAIL", "Model", f"{setting}: {error}")
    except ModelUnavailable as failure:
        cause = failure.__cause__ if isinstance(failure.__cause__, Exception) else failure
        code = error_code(cause)
        fix = next((fix for word, fix in _FIXES.items() if word in code.lower()), _OTHERWISE)
        return Result("FAIL", "Model", f"{setting}: {name} failed with {code}. {fix}")
    return Result("ok", "Model", f"{setting}: {name} answers")


def _lifecycle(setting: str, model_id: str) -> Result:
    from kb.bedrock.aws import aws_client, aws_errors

    subject = "Model lifecycle"
    try:
        with aws_errors("list Bedrock's models"):
            listed = aws_client("bedrock", timeout=10, attempts=1).list_foundation_models()
    except KnowledgeError as error:
        fix = "It needs bedrock:ListFoundationModels."
        return Result("warn", subject, f"{str(error).rstrip('.')}. {fix}")
    lifecycles: dict[str, dict[str, Any]] = {
        model["modelId"]: model.get("modelLifecycle", {}) for model in listed["modelSummaries"]
    }
    # An ARN ends in an id, and an inference profile's id is the model's behind a prefix.
    plain = model_id.rpartition("/")[2]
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
