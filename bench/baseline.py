"""The usual LangGraph support bot, which `bench.compare` measures Deskhand against.

A structured-output classifier, then LangChain's `create_agent` with a search tool, on
AsyncRedisSaver with its defaults. It has Deskhand's event loop and pool sizes, and streams a
sentence at a time as Deskhand does. It takes the arguments and variables of `deskhand serve`.
"""

import argparse
import asyncio
import json
import math
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import uvloop
from aiohttp import ClientSession, TCPConnector, web
from botocore.config import Config
from langchain.agents import create_agent
from langchain_aws import ChatBedrockConverse
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.redis.aio import AsyncRedisSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from pydantic import BaseModel
from redis.asyncio import BlockingConnectionPool, Redis
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

MODEL_CONNECTIONS = 128
REDIS_CONNECTIONS = 64
SLACK_CONNECTIONS = 256
RESULTS = 3
CLASSIFIER = "Classify this message from a customer of an online shop."
ADVISOR = (
    "You answer the customers of an online shop. Search the shop's documents before you answer, "
    "use only what they say, and keep to three sentences."
)


class Intent(BaseModel):
    intent: Literal["question", "refund", "other"]


class State(MessagesState):
    intent: str


def words_of(text):
    return set(re.findall(r"\w+", text.lower()))


def search_tool(folder):
    texts = [path.read_text("utf-8") for path in sorted(folder.rglob("*.md"))]
    documents = [(words_of(text), text) for text in texts]
    holders = Counter(word for words, _ in documents for word in words)

    def shown(text):
        title, _, body = text.partition("# ")[2].partition("\n")
        return f"[{title}] {' '.join(body.split())}"

    @tool
    async def search(query: str) -> str:
        """Search the shop's documents."""
        asked = words_of(query)

        def score(document):
            return sum(math.log(len(documents) / holders[word]) for word in asked & document[0])

        best = sorted(documents, key=score, reverse=True)[:RESULTS]
        return "\n".join(shown(text) for _, text in best)

    return search


def build_graph(folder, saver):
    model = ChatBedrockConverse(
        model=os.environ["DESKHAND_MODEL"].partition(":")[2],
        config=Config(max_pool_connections=MODEL_CONNECTIONS),
    )
    classifier = model.with_structured_output(Intent, method="json_schema")

    async def classify(state):
        verdict = await classifier.ainvoke([SystemMessage(CLASSIFIER), state["messages"][-1]])
        return {"intent": verdict.intent}

    graph = StateGraph(State)
    graph.add_node("classify", classify)
    graph.add_node("advisor", create_agent(model, [search_tool(folder)], system_prompt=ADVISOR))
    graph.add_edge(START, "classify")
    graph.add_conditional_edges(
        "classify", lambda state: "advisor" if state["intent"] == "question" else END
    )
    return graph.compile(checkpointer=saver)


class Reply:
    """Streams to Slack. When Slack refuses a stream, it posts the whole answer instead."""

    def __init__(self, client, patient_client, event):
        self.client, self.patient_client, self.event = client, patient_client, event
        self.thread = {
            "channel": event["channel"],
            "thread_ts": event.get("thread_ts", event["ts"]),
        }
        self.stream, self.unsent, self.refused = None, "", False

    async def add(self, text):
        ends_a_sentence = self.unsent.endswith((".", "!", "?")) and text[:1].isspace()
        if ends_a_sentence and not self.refused:
            try:
                await self._send()
                self.unsent = ""
            except SlackApiError:
                self.refused = True
        self.unsent += text

    async def finish(self):
        if self.stream:
            await self.patient_client.chat_stopStream(**self.stream, markdown_text=self.unsent)
        else:
            await self.patient_client.chat_postMessage(**self.thread, text=self.unsent)

    async def _send(self):
        if self.stream:
            await self.client.chat_appendStream(**self.stream, markdown_text=self.unsent)
            return
        started = await self.client.chat_startStream(
            **self.thread,
            markdown_text=self.unsent,
            recipient_user_id=self.event["user"],
            recipient_team_id=self.event["team"],
        )
        self.stream = {"channel": started["channel"], "ts": started["ts"]}


def build_app(graph, session):
    slack = {
        "token": os.environ["SLACK_BOT_TOKEN"],
        "base_url": os.environ["SLACK_API_URL"],
        "session": session,
    }
    client = AsyncWebClient(**slack)
    patient_client = AsyncWebClient(**slack, retry_handlers=[AsyncRateLimitErrorRetryHandler(500)])
    app = AsyncApp(client=client, signing_secret=os.environ["SLACK_SIGNING_SECRET"])

    @app.event("message")
    async def answer(event):
        if "subtype" in event:
            return
        reply = Reply(client, patient_client, event)
        config = {"configurable": {"thread_id": "-".join(reply.thread.values())}}
        async for _, (chunk, about) in graph.astream(
            {"messages": [("user", event["text"])]}, config, stream_mode="messages", subgraphs=True
        ):
            if about["langgraph_node"] == "model" and chunk.text:
                await reply.add(chunk.text)
        await reply.finish()

    return app


async def serve(shop, port):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MODEL_CONNECTIONS))
    url = os.environ["REDIS_URL"]
    pool = BlockingConnectionPool.from_url(url, max_connections=REDIS_CONNECTIONS)
    saver = AsyncRedisSaver(redis_client=Redis.from_pool(pool))
    await saver.asetup()
    async with ClientSession(connector=TCPConnector(limit=SLACK_CONNECTIONS)) as session:
        app = build_app(build_graph(shop / "docs", saver), session)
        runner = web.AppRunner(app.web_app(), access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
        print(json.dumps({"event": "ready", "port": runner.addresses[0][1]}), flush=True)
        await asyncio.Event().wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["serve"])
    parser.add_argument("--shop", type=Path, required=True)
    parser.add_argument("--port", type=int, default=3000)
    arguments = parser.parse_args()
    uvloop.run(serve(arguments.shop, arguments.port))


if __name__ == "__main__":
    main()
