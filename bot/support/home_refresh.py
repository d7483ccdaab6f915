"""Asks for someone's App Home to be drawn again after a click there."""

from bot.queue.lanes import Batch


def refresh_home(batch: Batch, click_id: str, user: str, surface: str) -> None:
    if surface == "home":
        batch.append(f"home:{user}", f"home:{click_id}", {"user": user})
