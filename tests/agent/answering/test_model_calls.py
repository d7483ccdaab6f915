"""What a caller of `Model.call` can rely on, through the real Bedrock client."""

import asyncio
from dataclasses import replace
from typing import TypedDict

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

from agent.models.meter import Meter
from agent.models.model import Model, Models, ModelSetupError, ModelUnavailable
from bot.settings import load_settings
from tests.standins.bedrock import MODEL, Fault, UseTool

HI = [HumanMessage("Hi")]
SONNET = "anthropic.claude-sonnet-5-5"
ARN = "arn:aws:bedrock:eu-west-1:123456789012:"
LOW = {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}


@tool
def send_back(order_number: str, item_names: list[str]) -> str:
    """Return items of an order."""
    return "Done."


SEND_BACK = UseTool("send_back", {"order_number": "1001", "item_names": ["comb", "mask"]})


def opened(model_id, **options):
    return Model.open(f"bedrock_converse:{model_id}", deadline=30, options=options)


async def call(model, messages=HI, **arguments):
    heard = []

    async def on_sentence(sentence):
        heard.append(sentence)

    reply = await model.call(
        messages, task="returns", meter=Meter(), on_sentence=on_sentence, **arguments
    )
    return reply, heard


class Runs(BaseCallbackHandler):
    def __init__(self):
        self.names, self.calls, self.said = {}, [], []

    def on_chain_start(self, serialized, inputs, *, run_id, name, **_):
        self.names[run_id] = name

    def on_chat_model_start(self, serialized, messages, *, parent_run_id, name, **_):
        self.calls.append((self.names[parent_run_id], name))

    def on_llm_end(self, response, **_):
        self.said.append(response.generations[0][0].message.text)


class AsyncRuns(Runs, AsyncCallbackHandler):
    async def on_llm_end(self, response, **_):
        Runs.on_llm_end(self, response)


@pytest.mark.parametrize("handler", [Runs, AsyncRuns])
async def test_callbacks_see_each_call_once_under_its_node(model, bedrock, handler):
    class State(TypedDict):
        text: str

    async def agent(state):
        await call(model, tools=[send_back])
        return {"text": (await call(model))[0].text}

    bedrock.queue("One.", "Two.")
    graph = StateGraph(State).add_node(agent).add_edge(START, "agent").compile()
    await graph.ainvoke({"text": ""}, {"callbacks": [runs := handler()]})

    assert runs.calls == [("agent", "returns")] * 2
    assert runs.said == ["One.", "Two."]


@pytest.mark.parametrize(
    ("said", "sentences"),
    [
        ("It is $4. Anything else", ["It is $4.", " Anything else"]),
        ("It is $4.\n", ["It is $4."]),
        (replace(SEND_BACK, text="One moment."), ["One moment."]),
        (SEND_BACK, []),
        (Fault("max_tokens", "It is $4. Unless you"), ["It is $4."]),
    ],
)
async def test_every_finished_sentence_is_handed_over(model, bedrock, said, sentences):
    bedrock.queue(said)
    _, heard = await call(model, tools=[send_back])

    assert heard == sentences


@pytest.mark.parametrize("streams", [True, False])
async def test_a_reply_can_be_sent_back_with_its_results(model, bedrock, streams):
    model.chat.disable_streaming = not streams
    bedrock.queue([replace(SEND_BACK, text="One moment."), SEND_BACK], "Done.")
    reply, _ = await call(model, tools=[send_back])
    results = [ToolMessage("ok", tool_call_id=c["id"]) for c in reply.message.tool_calls]
    await call(model, [*HI, reply.message, *results], tools=[send_back])

    assert type(reply.message) is AIMessage
    assert [c["args"] for c in reply.message.tool_calls] == [SEND_BACK.arguments] * 2
    text, *uses = bedrock.calls[1].body["messages"][1]["content"]
    assert text == {"text": "One moment."}
    assert [use["toolUse"]["input"] for use in uses] == [SEND_BACK.arguments] * 2


@pytest.mark.parametrize(
    "use", [replace(SEND_BACK, stop="max_tokens"), replace(SEND_BACK, arguments=["comb"])]
)
async def test_a_tool_call_that_is_cut_off_or_malformed_is_left_out(model, bedrock, use):
    bedrock.queue(use, "Hello.")
    reply, _ = await call(model, tools=[send_back])
    again, _ = await call(model, [*HI, reply.message, *HI], tools=[send_back])

    assert (reply.message.tool_calls, again.text) == ([], "Hello.")


async def test_the_start_of_a_tool_call_counts_as_first_words(model, bedrock):
    # No limit on first words, and no time after them: only the call's start can end the wait.
    model.start_clock = lambda within, clock=model.start_clock: replace(
        clock(), first_words=None, end=0
    )
    bedrock.queue(replace(SEND_BACK, stop="stall"))
    with pytest.raises(ModelUnavailable, match="slow"):
        await asyncio.wait_for(call(model, tools=[send_back]), 20)


async def test_a_tools_schema_is_converted_once(model, bedrock):
    own = send_back.model_copy()
    bedrock.script = lambda call: "Hello."
    await call(model, tools=[own])
    own.description = "Changed since."
    await call(model, tools=[own])

    first, second = (c.body["toolConfig"] for c in bedrock.calls)
    assert first == second
    schema = first["tools"][0]["toolSpec"]["inputSchema"]["json"]
    assert list(schema["properties"]) == schema["required"] == ["order_number", "item_names"]


async def test_calls_that_learn_together_that_tools_are_refused_all_succeed(model, bedrock):
    both = asyncio.Barrier(2)

    async def refuse(call):
        await both.wait()
        return Fault("no_tools") if call.tools else "Hello."

    bedrock.script = refuse
    replies = await asyncio.gather(*(call(model, tools=[send_back]) for _ in range(2)))

    assert [reply.text for reply, _ in replies] == ["Hello."] * 2
    assert not model.takes_tools


@pytest.mark.parametrize(
    ("model_id", "characters", "cached"),
    [
        (f"us.{SONNET}", 3000, True),
        (MODEL.partition(":")[2], 20000, True),
        ("us.meta.llama3-3-70b-instruct-v1:0", 20000, False),
    ],
)
async def test_the_fixed_prompt_is_cached_where_the_model_can(
    bedrock, model_id, characters, cached
):
    model, fixed = opened(model_id), "x" * characters
    bedrock.script = lambda call: "Hello."
    for varying in ("Today is Monday.", ""):
        await call(model, [model.system(fixed, varying), *HI])

    point = {"cachePoint": {"type": "default"}}
    assert bedrock.calls[1].body["system"] == [{"text": fixed}, *[point] * cached]
    assert (bedrock.calls[0].body["system"][:2] == [{"text": fixed}, point]) == cached
    assert bedrock.calls[0].system.split() == [fixed, "Today", "is", "Monday."]


@pytest.mark.parametrize(
    ("model_id", "options", "fields"),
    [
        (f"global.{SONNET}", {}, LOW),
        (f"{ARN}inference-profile/eu.{SONNET}", {}, LOW),
        (f"{ARN}provisioned-model/a1b2c3", {"base_model": SONNET}, LOW),
        (f"{ARN}provisioned-model/a1b2c3", {}, None),
        (SONNET, {"reasoning_effort": "high"}, {**LOW, "output_config": {"effort": "high"}}),
        ("us.anthropic.claude-sonnet-4-6", {}, None),
        ("us.amazon.nova-2-lite-v1:0", {}, None),
        ("openai.gpt-oss-120b-1:0", {}, {"reasoning_effort": "low"}),
        ("us.openai.gpt-5.6-luna", {}, {"reasoning": {"effort": "none"}}),
    ],
)
async def test_thinking_is_off_or_low_unless_asked_for(bedrock, model_id, options, fields):
    bedrock.queue("Hello.")
    await call(opened(model_id, **options))

    assert bedrock.calls[0].body.get("additionalModelRequestFields") == fields


@pytest.mark.parametrize("may_read", [True, False])
async def test_an_application_inference_profile_works(bedrock, monkeypatch, may_read):
    async def describe(request):
        if not may_read:
            return web.json_response({}, status=403, headers={"x-amzn-ErrorType": "AccessDenied"})
        model = f"arn:aws:bedrock:eu-west-1::foundation-model/{SONNET}"
        return web.json_response({"models": [{"modelArn": model}]})

    arn = f"{ARN}application-inference-profile/a1b2c3"
    control = web.Application()
    control.router.add_get("/inference-profiles/{arn}", describe)
    async with TestServer(control) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK", str(server.make_url("")))
        model = await asyncio.to_thread(opened, arn)
    bedrock.queue(SEND_BACK)
    reply, _ = await call(model, tools=[send_back])

    [sent] = bedrock.calls
    assert (sent.model, sent.streamed, len(reply.message.tool_calls)) == (arn, True, 1)
    assert sent.body.get("additionalModelRequestFields") == (LOW if may_read else None)
    assert model.chat.client.meta.region_name == "eu-west-1"


async def test_the_options_setting_reaches_only_the_answering_model(bedrock, monkeypatch, tmp_path):
    monkeypatch.setenv("DESKHAND_MODEL_OPTIONS", '{"max_tokens": 77}')
    options = load_settings(tmp_path).model_options
    models = Models.load(MODEL, f"bedrock_converse:{SONNET}", None, deadline=30, options=options)
    bedrock.script = lambda call: "Hello."
    await call(models.answer)
    await call(models.router)

    assert [c.body["inferenceConfig"]["maxTokens"] for c in bedrock.calls] == [77, 2000]


def test_a_bad_option_is_named():
    with pytest.raises(ModelSetupError, match="max_tokens: Input should be a valid integer"):
        opened(SONNET, max_tokens="many")
