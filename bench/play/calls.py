"""Keeps every call to the shop's model, and counts its tokens in one way for any bot."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

import structlog
from langchain_core.callbacks import BaseCallbackHandler

CACHED_PRICE = 0.1


@dataclass
class ShopCall:
    purpose: str
    ok: bool = False
    by_button: bool = False  # a click or a form caused it
    tokens_in: int = 0  # as the provider reports them, cached or not
    cached: int = 0  # of those, before a cache point that an earlier call had too
    cached_with_history: int = 0  # the same, had there been cache points after the last messages
    text: str = ""
    tools: list[dict] = field(default_factory=list)  # each with its name and args

    @property
    def charged(self):
        return self.tokens_in - self.cached * (1 - CACHED_PRICE)

    @property
    def charged_with_history(self):
        return self.tokens_in - self.cached_with_history * (1 - CACHED_PRICE)


def purpose_of(system_prompt):
    """Enough to tell an answer from its check, so that a replay notices when it strays."""
    return system_prompt[:24]


def current_conversation():
    """Each bot puts it in the log's context."""
    return structlog.contextvars.get_contextvars().get("thread", "")


class CallLog(BaseCallbackHandler):
    """A relay reports no cache reads, so they are worked out from the prompts."""

    run_inline = raise_error = True

    def __init__(self):
        self._calls, self._open = defaultdict(list), {}
        self._cache, self._cache_with_history = set(), set()
        self._least_cached = None

    def watch(self, model):
        """Takes an `agent.models.model.Model`."""
        model.chat.callbacks = [self]
        self._least_cached = model.least_cached_tokens

    def of(self, conversation):
        return self._calls[conversation]

    def on_chat_model_start(self, serialized, messages, *, run_id, invocation_params, **_):
        [prompt] = messages
        call = ShopCall(purpose_of(prompt[0].text))
        self.of(current_conversation()).append(call)
        self._open[run_id] = call, invocation_params.get("tools"), prompt

    def on_llm_end(self, response, *, run_id, **_):
        call, tools, prompt = self._open.pop(run_id)
        reply = response.generations[0][0].message
        call.ok, call.text = True, str(reply.text)
        call.tools = [{"name": use["name"], "args": use["args"]} for use in reply.tool_calls]
        call.tokens_in = (reply.usage_metadata or {}).get("input_tokens", 0)
        if self._least_cached is not None:
            prefixes, points, ends = _prefixes(tools, prompt)
            call.cached = self._read(self._cache, prefixes, points, call.tokens_in)
            # Where LangChain's caching middleware would add them.
            more = [*points, ends[0], *ends[-2:]]
            call.cached_with_history = self._read(
                self._cache_with_history, prefixes, more, call.tokens_in
            )

    def _read(self, cache, prefixes, points, tokens):
        """The tokens of the longest prefix that is in the cache. Then the new ones are put in."""

        def size(prefix):
            return tokens * len(prefix) // len(prefixes[-1])

        reach = prefixes[: max(points, default=-1) + 1]
        found = max((size(prefix) for prefix in reach if hash(prefix) in cache), default=0)
        cache.update(
            hash(prefixes[at]) for at in points if size(prefixes[at]) >= self._least_cached
        )
        return found


def _prefixes(tools, prompt):
    """The prompt up to each of its blocks, and which of them end at a cache point or a message."""
    blocks, points, ends = [json.dumps(tools, default=str)], [], []
    for message in prompt:
        content = message.content
        for block in [{"text": content}] if isinstance(content, str) else content:
            if "cachePoint" in block:
                points.append(len(blocks) - 1)
            elif "text" in block:
                blocks.append(json.dumps([message.type, block["text"]]))
        blocks += [json.dumps(use) for use in getattr(message, "tool_calls", ())]
        ends.append(len(blocks) - 1)
    return list(accumulate(blocks)), points, ends
