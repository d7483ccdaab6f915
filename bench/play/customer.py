"""The model that plays the customer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from botocore.config import Config
from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage

STOP, CLICK = "###STOP###", "CLICK "
INSTRUCTIONS = f"""\
You play a customer who writes to a shop's support bot in Slack. You get your brief and the chat so
far. Reply with your next move and nothing else. A move is one of:
- a chat message, in your own words and as short as people type them;
- `{CLICK}label`, to press one of the [buttons] under the shop's messages;
- while a form is open, a `label: value` line for each field that you fill in;
- `{STOP}`, once every part of your brief is done, refused or left with staff. Send no thanks first.
Follow the brief, with its conditions and its order. Give details when they are needed, and never
invent an order number, an item or a personal detail. Read a summary before you confirm it, and
correct it if it is not what you want. No person will join the chat: what the bot cannot do itself
counts as not possible, so go on with what your brief says for that case. A request that has gone to
a manager counts as done."""


class CustomerModel:
    def __init__(self, model, deadline, at_once):
        options = {}
        if model.startswith("bedrock"):
            options["config"] = Config(read_timeout=deadline, max_pool_connections=at_once)
        self._chat, self._deadline = init_chat_model(model, **options), deadline
        # Bedrock's client blocks, and the loop's own executor has only a few threads.
        self._threads = ThreadPoolExecutor(at_once)

    async def move(self, brief, lines):
        said = [f"{'You' if line.who == 'customer' else 'Shop'}: {line.text}" for line in lines]
        prompt = f"Your brief: {brief}\n\nThe chat:\n" + ("\n".join(said) or "(you write first)")
        messages = [SystemMessage(INSTRUCTIONS), HumanMessage(prompt)]
        call = asyncio.wrap_future(self._threads.submit(self._chat.invoke, messages))
        return (await asyncio.wait_for(call, self._deadline)).text.strip().strip("`")
