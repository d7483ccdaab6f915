"""Bedrock's Converse and ConverseStream on loopback, answering from a script.

async with Bedrock(lambda call: "It costs $24.") as bedrock:
    os.environ.update(bedrock.env)

A script takes a `Call` and returns text, a `UseTool` (or a list of them) or a `Fault`. It may be
async. `bedrock.queue(...)` sets the next replies, ahead of the script.
"""

import asyncio
import inspect
import json
import re
import struct
import zlib
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

from aiohttp import web

MODEL = "bedrock_converse:us.anthropic.claude-haiku-4-5-20251001-v1:0"
ERRORS = {
    "throttle": (429, "ThrottlingException", "Too many requests, please wait."),
    "500": (500, "InternalServerException", "The server failed."),
    "denied": (403, "AccessDeniedException", "You don't have access to the model."),
    "no_tools": (400, "ValidationException", "This model doesn't support tool use."),
    "use_case": (
        404,
        "ResourceNotFoundException",
        "Model use case details have not been submitted for this account.",
    ),
    "marketplace": (
        403,
        "AccessDeniedException",
        "Model access is denied due to IAM user or service role is not authorized to perform the "
        "required AWS Marketplace actions (aws-marketplace:ViewSubscriptions, "
        "aws-marketplace:Subscribe) to enable access to this model.",
    ),
    "no_card": (403, "AccessDeniedException", "Model access is denied: INVALID_PAYMENT_INSTRUMENT"),
}
STOPS = {"guardrail": "guardrail_intervened", "max_tokens": "max_tokens"}


@dataclass
class Call:
    model: str
    body: dict
    size: int
    """Bytes in the request's body."""
    streamed: bool

    @property
    def system(self):
        return " ".join(block.get("text", "") for block in self.body.get("system", []))

    @property
    def is_judge(self):
        return self.system.startswith("You check the sentences")

    @property
    def is_returns_agent(self):
        return "propose_return" in self.tools

    @property
    def tools(self):
        return [t["toolSpec"]["name"] for t in self.body.get("toolConfig", {}).get("tools", [])]

    @property
    def tool_results(self):
        results = (block["toolResult"] for block in self._blocks() if "toolResult" in block)
        return [part.get("text", "") for result in results for part in result["content"]]

    @property
    def prompt(self):
        """The last text that the user's side wrote. The returns agent's orders come earlier."""
        texts = [block["text"] for block in self._blocks() if "text" in block]
        return "\n".join(texts) if self.is_returns_agent else texts[-1]

    @property
    def question(self):
        return self.prompt.rpartition("</account>\n" if self.is_returns_agent else "</docs>\n")[2]

    @property
    def passages(self):
        """(title, text) pairs: those of the latest tool result, else those of the prompt."""
        shown = (self.tool_results or [self.prompt])[-1]
        return re.findall(r"^\[(.*?)\] (.*)$", shown.partition("</docs>")[0], re.MULTILINE)

    def _blocks(self):
        return [b for m in self.body["messages"] if m["role"] == "user" for b in m["content"]]


@dataclass
class UseTool:
    name: str
    arguments: dict = field(default_factory=dict)
    text: str = ""
    """What the model says before the call."""
    stop: str = "tool_use"
    """Or "max_tokens", or "stall" to go silent once the call has started."""


@dataclass
class Fault:
    kind: str
    """At once: a key of ERRORS, or "hang". After `text`: "midstream_throttle", "stall", "cut",
    "guardrail" or "max_tokens"."""
    text: str = ""


def propose_a_return(call):
    """What a sensible returns agent would do for a customer with one order of one item."""
    order = re.search(r"\[Order (\S+)\]", call.prompt)
    reason = call.question if "Waits for a reason" in call.prompt else ""
    items = [{"item": 1, "quantity": 1}]
    return UseTool(
        "propose_return", {"order": order[1] if order else "", "items": items, "reason": reason}
    )


def answer_from_passages(call):
    """What a sensible model would do: the two sentences that best fit the question."""
    if call.system.startswith("Classify"):
        return "question"
    if call.is_judge:
        return "\n".join(f"{number} OK P1" for number in json.loads(call.prompt)["sentences"])

    def words(text):
        return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}

    asked = words(re.sub(r"(?i)how much", "price costs", call.question))
    asked -= words("what does have with that this about your which")
    # The first passage may be a price card, so the second counts as much.
    ranked = [
        (
            len(asked & words(sentence)) + len(asked & words(title)) / 4 - max(rank - 1, 0) / 2,
            sentence,
        )
        for rank, (title, text) in enumerate(call.passages)
        for sentence in re.split(r"(?<=[.!?]) ", text)
        if not sentence.endswith("?")
    ]
    ranked.sort(key=lambda pair: -pair[0])
    if not ranked or ranked[0][0] < len(asked) / 4:
        return "I don't know."
    return " ".join(sentence.rstrip(".") + "." for _, sentence in ranked[:2])


def refusal(body):
    """Why Bedrock would answer this request with a ValidationException, if it would."""
    messages = body.get("messages", [])
    roles = [message["role"] for message in messages]
    blocks = [block for message in messages for block in message["content"]]
    results = [block["toolResult"] for block in blocks if "toolResult" in block]
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    texts = [*blocks, *body.get("system", []), *(p for r in results for p in r["content"])]
    rules = {
        "A conversation must start with a user message.": roles[:1] != ["user"],
        "Roles must alternate.": any(a == b for a, b in pairwise(roles)),
        "A message has no content.": not all(message["content"] for message in messages),
        "A text field is blank.": any(not block.get("text", "x").strip() for block in texts),
        "toolConfig must be defined with tool blocks.": (uses or results)
        and "toolConfig" not in body,
        "Each toolUse needs its toolResult.": sorted(use["toolUseId"] for use in uses)
        != sorted(result["toolUseId"] for result in results),
        "Forced toolChoice is refused.": body.get("toolConfig", {}).get("toolChoice", {}).keys()
        - {"auto"},
    }
    return next((message for message, broken in rules.items() if broken), None)


def frame(name, payload, kind="event"):
    """One message of AWS's binary event stream."""
    headers = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    head = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in headers.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))


class Bedrock:
    def __init__(self, script=answer_from_passages, *, start_delay=0.0, word_delay=0.0, port=0):
        self.script = script
        self.start_delay = start_delay
        self.word_delay = word_delay
        self.calls = []
        self.refused = []
        self.url = ""
        self._port = port
        self._queued = deque()
        self._stopping = asyncio.Event()

    @property
    def env(self):
        return {
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def queue(self, *replies):
        self._queued.extend(replies)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/model/{model}/{operation:converse(-stream)?}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=512).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self._stopping.set()
        await self._runner.cleanup()

    async def _handle(self, request):
        raw = await request.read()
        streamed = request.match_info["operation"] == "converse-stream"
        call = Call(request.match_info["model"], json.loads(raw), len(raw), streamed)
        self.calls.append(call)
        if "Authorization" not in request.headers:
            return _error(*ERRORS["denied"])
        if problem := refusal(call.body):
            self.refused.append(problem)
            return _error(400, "ValidationException", problem)
        reply = self._queued.popleft() if self._queued else self.script(call)
        if inspect.isawaitable(reply):
            reply = await reply
        fault = reply.kind if isinstance(reply, Fault) else ""
        if fault in ERRORS:
            return _error(*ERRORS[fault])
        if fault == "hang":
            await self._stopping.wait()
        await asyncio.sleep(self.start_delay)
        text, uses = self._content(reply)
        stop = getattr(reply, "stop", "tool_use") if uses else STOPS.get(fault, "end_turn")
        used = {"inputTokens": call.size // 4, "outputTokens": len(text) // 4 + 1}
        totals = {"usage": {**used, "totalTokens": sum(used.values())}, "metrics": {"latencyMs": 1}}
        if streamed:
            return await self._stream(request, text, uses, fault, stop, totals)
        if fault and fault not in STOPS:
            return _error(*ERRORS["throttle"])
        await asyncio.sleep(self.word_delay * len(text.split()))
        content = ([{"text": text}] if text else []) + [{"toolUse": use} for use in uses]
        message = {"role": "assistant", "content": content}
        return web.json_response({"output": {"message": message}, "stopReason": stop, **totals})

    def _content(self, reply):
        if isinstance(reply, str | Fault):
            return getattr(reply, "text", reply), []
        uses = reply if isinstance(reply, list) else [reply]
        return uses[0].text, [
            {"toolUseId": f"tooluse_{len(self.calls)}_{n}", "name": u.name, "input": u.arguments}
            for n, u in enumerate(uses)
        ]

    async def _stream(self, request, text, uses, fault, stop, totals):
        response = web.StreamResponse()
        response.content_type = "application/vnd.amazon.eventstream"
        try:
            await response.prepare(request)
            await response.write(frame("messageStart", {"role": "assistant"}))
            clock = asyncio.get_running_loop().time
            began = clock()
            for count, word in enumerate(re.findall(r"\s*\S+|\s+", text), 1):
                if self.word_delay:
                    await asyncio.sleep(began + count * self.word_delay - clock())
                await response.write(_block("Delta", 0, delta={"text": word}))
            if stop == "stall":
                start = {"toolUseId": uses[0]["toolUseId"], "name": uses[0]["name"]}
                await response.write(_block("Start", 1, start={"toolUse": start}))
            if "stall" in (fault, stop):
                await self._stopping.wait()
            await response.write_eof(_ending(text, uses, fault, stop, totals))
        except ConnectionError:
            pass  # the client gave up, as it may
        return response


def _ending(text, uses, fault, stop, totals):
    if fault == "midstream_throttle":
        return frame("throttlingException", {"message": "Too many tokens."}, "exception")
    if fault in ("cut", "stall"):
        return b""
    frames = [_block("Stop", 0)] if text else []
    for index, use in enumerate(uses, len(frames)):
        start = {"toolUseId": use["toolUseId"], "name": use["name"]}
        arguments = json.dumps(use["input"])
        frames.append(_block("Start", index, start={"toolUse": start}))
        for part in (arguments[:5], arguments[5:]):
            frames.append(_block("Delta", index, delta={"toolUse": {"input": part}}))
        frames.append(_block("Stop", index))
    return b"".join(
        [*frames, frame("messageStop", {"stopReason": stop}), frame("metadata", totals)]
    )


def _block(event, index, **fields):
    return frame(f"contentBlock{event}", {"contentBlockIndex": index, **fields})


def _error(status, code, message):
    return web.json_response(
        {"message": message}, status=status, headers={"x-amzn-ErrorType": code}
    )
