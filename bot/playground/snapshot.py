"""Everything that one persona sees, as the JSON that the page draws."""

from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from rich.emoji import Emoji

from bot.playground.state import Playground
from bot.standin.content import Json
from bot.standin.model import Channel, Message, User, View

MOST_MESSAGES = 200


def snapshot(playground: Playground, persona: str) -> Json:
    slack, user = playground.slack, playground.personas[persona].user
    panes = {"support": playground.support, "managers": playground.managers, "dm": slack.dm(user)}
    modal = slack.modal(user) or slack.modal(playground.actor(persona, playground.managers))
    home = slack.home(user)
    return {
        "persona": persona,
        "shop": slack.name,
        "model": playground.model,
        "slack_url": slack.url,
        "names": {id: known.name for id, known in (slack.users | slack.channels).items()},
        "personas": [
            {
                "key": p.key,
                "id": p.user.id,
                "role": p.role,
                "profile_email": p.profile_email,
                "email_shown": bool(p.user.email),
            }
            for p in playground.personas.values()
        ],
        "channels": {
            pane: _channel(playground, channel, playground.actor(persona, channel))
            for pane, channel in panes.items()
        },
        "modal": modal and _view(modal),
        "home": home and _view(home),
        "tour": [vars(step) | {"do": step.do is not None} for step in playground.tour],
        "mail": vars(playground.mail.mails[-1]) if playground.mail.mails else None,
        "last_turn": playground.last_turns.get(user.id),
    }


def _channel(playground: Playground, channel: Channel, viewer: User) -> Json:
    def with_thread(parent: Message) -> Json:
        thread = playground.slack.thread(channel, parent.ts, viewer)
        return _message(playground, parent) | {
            "replies": [_message(playground, reply) for reply in thread[1:][-MOST_MESSAGES:]],
            "status": playground.slack.status(channel, parent.ts),
        }

    messages = playground.slack.history(channel, viewer)[-MOST_MESSAGES:]
    return {
        "id": channel.id,
        "name": channel.name,
        "kind": channel.kind,
        "viewer": viewer.id,
        "messages": [with_thread(message) for message in messages],
    }


def _message(playground: Playground, message: Message) -> Json:
    return {
        "channel": message.channel.id,
        "ts": message.ts,
        "user": message.user.id,
        "from_bot": message.from_bot,
        "text": Emoji.replace(message.text),
        "blocks": _drawable(message.blocks),
        "files": [file.to_wire() for file in message.files],
        "ephemeral": message.ephemeral,
        "streaming": message.streaming,
        "permalink": playground.slack.permalink(message),
    }


def _view(view: View) -> Json:
    shown = {"id": view.id, "hash": view.hash, "user": view.user.id, "errors": view.errors}
    return view.definition | shown | {"blocks": _drawable(view.blocks)}


def _drawable(tree: Any) -> Any:
    """A copy with emoji spelt out, and with each Markdown block as HTML."""
    if isinstance(tree, list):
        return [_drawable(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    node = {key: _drawable(value) for key, value in tree.items()}
    match node.get("type"):
        case "mrkdwn" | "plain_text" if node.get("emoji", True):
            node["text"] = Emoji.replace(node["text"])
        case "emoji":
            node["text"] = Emoji.replace(f":{node['name']}:")
        case "markdown":
            node["html"] = _markdown().render(Emoji.replace(node["text"]))
    return node


@cache
def _markdown() -> MarkdownIt:
    # This preset escapes raw HTML and refuses script links.
    return MarkdownIt("js-default", {"breaks": True}).disable("image")
