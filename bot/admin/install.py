"""Connects the admin features to the Bolt app and the workers."""

from slack_bolt.async_app import AsyncApp

from bot.slack.clicks import Clicks


def install(app: AsyncApp, clicks: Clicks) -> None:
    """Register the listeners, lane handlers, chores and the recorder."""
