"""The workspace as the settings name it: its channels, and who may do what."""

import asyncio
import contextlib
import re
import time
from collections import defaultdict
from collections.abc import Sequence

from cachetools import TTLCache

from bot.errors import SetupError
from bot.settings import Settings
from bot.slack.api import Json, SlackApi, SlackRefused, SlackUnreachable

_USER_ID = re.compile(r"[UW][A-Z0-9_]{2,}")
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9_]{2,}")
_PROFILE_SECONDS = 60
_STAFF_SECONDS = 2
_PRIVACY_PATIENCE_SECONDS = 2
MANAGERS_CHANNEL_SECONDS = 5


class Workspace:
    """Also the directory that tools/ asks."""

    def __init__(self, api: SlackApi) -> None:
        self.api = api
        self.bot_user = self.bot_id = self.team = self.url = self.managers_channel = ""
        self.support_channels: frozenset[str] = frozenset()
        self.customer_channels: frozenset[str] = frozenset()
        # Those that were private and not shared outside when they were last checked.
        self.private_customer_channels: set[str] = set()
        self._managers: frozenset[str] = frozenset()
        self._admins: frozenset[str] = frozenset()
        self._staff: frozenset[str] = frozenset()
        self._profiles: TTLCache[str, Json] = TTLCache(5000, _PROFILE_SECONDS)
        self._members: frozenset[str] = frozenset()
        self._members_read = float("-inf")
        self._reading_members = asyncio.Lock()
        self._closed: dict[str, tuple[float, bool]] = {}
        self._reading_channel: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def connect(self, settings: Settings) -> None:
        """Look up everything that the settings name, or raise SetupError."""
        try:
            me = await self.api.read("auth.test")
            self.bot_user, self.bot_id = me["user_id"], me.get("bot_id", "")
            self.team, self.url = me["team_id"], me.get("url", "https://slack.com/")
            await self._find_channels(settings)
            self._managers = await self.find_users("DESKHAND_MANAGERS", settings.managers)
            self._admins = await self.find_users("DESKHAND_ADMINS", settings.admins)
            self._staff = await self.find_users("DESKHAND_STAFF", settings.staff)
        except SlackRefused as refusal:
            fix = "copy the app's Bot User OAuth Token"
            if refusal.error == "missing_scope":
                fix = "update the app from `deskhand manifest` and reinstall it"
            raise SetupError(f"SLACK_BOT_TOKEN: Slack answered {refusal}; {fix}.") from None
        except SlackUnreachable as trouble:
            raise SetupError(f"SLACK_API_URL: Slack cannot be reached ({trouble}).") from None

    def link(self, channel: str, ts: str) -> str:
        return f"{self.url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"

    async def email_of(self, user: str) -> str | None:
        with contextlib.suppress(SlackRefused, SlackUnreachable):
            profile = await self.profile(user)
            # Another organisation can put any address on its members' profiles.
            if self._is_ours(profile) and profile.get("is_email_confirmed", True):
                return profile.get("profile", {}).get("email") or None
        return None

    async def name_of(self, user: str) -> str:
        with contextlib.suppress(SlackRefused, SlackUnreachable):
            return next(filter(None, _names(await self.profile(user))), user)
        return user

    async def is_manager(self, user: str) -> bool:
        """Asks Slack every time: this is the check behind a click that moves money."""
        if self._managers:
            return user in self._managers
        closed, members = await asyncio.gather(
            self._is_closed(self.managers_channel, 0), self._managers_channel_members(0)
        )
        return closed and user in members

    async def managers_channel_is_closed(self) -> bool:
        return await self._is_closed(self.managers_channel, MANAGERS_CHANNEL_SECONDS)

    async def check_privacy(self, channel: str) -> None:
        """A customer channel can be shared at any time, and may be public on the other side."""
        if channel not in self.customer_channels:
            return
        with contextlib.suppress(SlackRefused, SlackUnreachable, TimeoutError):
            async with asyncio.timeout(_PRIVACY_PATIENCE_SECONDS):
                if await self._is_closed(channel, 0):
                    self.private_customer_channels.add(channel)
                    return
        self.private_customer_channels.discard(channel)

    async def is_admin(self, user: str) -> bool:
        if self._admins:
            return user in self._admins
        try:
            return self._is_owner(await self.profile(user))
        except SlackRefused:
            return False

    async def is_staff(self, user: str) -> bool:
        if user in self._staff or user in self._managers:
            return True
        with contextlib.suppress(SlackRefused, SlackUnreachable):
            if not self._managers:
                await self._managers_channel_members(_STAFF_SECONDS)
            return user in self._members or await self.is_admin(user)
        return user in self._members

    async def admins(self) -> list[str]:
        if self._admins:
            return sorted(self._admins)
        everyone = self.api.pages("users.list", "members")
        return [profile["id"] async for profile in everyone if self._is_owner(profile)]

    async def profile(self, user: str) -> Json:
        if (profile := self._profiles.get(user)) is None:
            profile = self._profiles[user] = (await self.api.read("users.info", user=user))["user"]
        return profile

    def forget_profiles(self) -> None:
        self._profiles.clear()

    def _is_ours(self, profile: Json) -> bool:
        # On Enterprise Grid, `team_id` is only one of a member's workspaces.
        grid = profile.get("enterprise_user", {}).get("teams", ())
        return self.team in (profile.get("team_id", self.team), *grid) and not profile.get(
            "is_stranger"
        )

    def _is_owner(self, profile: Json) -> bool:
        owner = profile.get("is_owner") or profile.get("is_primary_owner")
        return bool(owner) and self._is_ours(profile) and not profile.get("deleted")

    async def _managers_channel_members(self, seconds_old: float) -> frozenset[str]:
        """Callers that wait together share one reading, begun after they asked."""
        oldest = time.monotonic() - seconds_old
        async with self._reading_members:
            if self._members_read < oldest:
                started = time.monotonic()
                members = self.api.pages(
                    "conversations.members", "members", channel=self.managers_channel
                )
                self._members = frozenset([member async for member in members])
                self._members_read = started
        return self._members

    async def _is_closed(self, channel: str, seconds_old: float) -> bool:
        oldest = time.monotonic() - seconds_old
        async with self._reading_channel[channel]:
            if channel not in self._closed or self._closed[channel][0] < oldest:
                self._closed[channel] = time.monotonic(), is_closed(await self._channel(channel))
        return self._closed[channel][1]

    async def _channel(self, channel_id: str) -> Json:
        channel: Json = (await self.api.read("conversations.info", channel=channel_id))["channel"]
        return channel

    async def _find_channels(self, settings: Settings) -> None:
        named = [settings.managers_channel, *settings.support_channels, *settings.customer_channels]
        known: dict[str, Json] = {}
        if not all(map(_CHANNEL_ID.fullmatch, named)):
            for_bot = self.api.pages(
                "conversations.list",
                "channels",
                types="public_channel,private_channel",
                exclude_archived=True,
            )
            async for channel in for_bot:
                known[channel["id"]] = known[channel["name"]] = channel

        async def find(setting: str, name: str) -> Json:
            channel = known.get(name) or known.get(name.removeprefix("#").lower())
            if channel is None and _CHANNEL_ID.fullmatch(name):
                with contextlib.suppress(SlackRefused):
                    channel = await self._channel(name)
            if channel is None or not channel.get("is_member", True):
                raise SetupError(
                    f"{setting}: the bot is in no channel {name}; check the name, and /invite it."
                )
            return channel

        managers = await find("DESKHAND_MANAGERS_CHANNEL", settings.managers_channel)
        if not is_closed(managers):
            raise SetupError(
                f"DESKHAND_MANAGERS_CHANNEL: {settings.managers_channel} must be private and not "
                "shared outside, since its members see orders and approve refunds."
            )
        own = [await find("DESKHAND_CUSTOMER_CHANNELS", n) for n in settings.customer_channels]
        if exposed := [channel["name"] for channel in own if not channel.get("is_private")]:
            raise SetupError(
                f"DESKHAND_CUSTOMER_CHANNELS: #{exposed[0]} must be private, since order details "
                "are posted there."
            )
        support = [await find("DESKHAND_SUPPORT_CHANNELS", n) for n in settings.support_channels]
        self.managers_channel = managers["id"]
        self.customer_channels = frozenset(channel["id"] for channel in own)
        self.support_channels = frozenset(channel["id"] for channel in (*support, *own))
        if self.managers_channel in self.support_channels:
            raise SetupError("DESKHAND_MANAGERS_CHANNEL: it cannot also be a support channel.")

    async def find_users(self, setting: str, names: Sequence[str]) -> frozenset[str]:
        found = {name for name in names if _USER_ID.fullmatch(name)}
        if wanted := [name for name in names if name not in found]:
            everyone = [
                profile
                async for profile in self.api.pages("users.list", "members")
                if self._is_ours(profile) and not profile.get("deleted")
            ]
            found.update(_the_one(setting, name, everyone) for name in wanted)
        return frozenset(found)


def _the_one(setting: str, name: str, everyone: list[Json]) -> str:
    def goes_by(profile: Json) -> set[str]:
        # Anyone can change the name that they show, so a guest's never grants a role.
        shown = () if profile.get("is_restricted") else _names(profile)
        unique = (profile.get("name", ""), profile.get("profile", {}).get("email", ""))
        return {known.casefold() for known in (*shown, *unique)}

    ids = [p["id"] for p in everyone if name.removeprefix("@").casefold() in goes_by(p)]
    if len(ids) != 1:
        who = "several people are" if ids else "nobody is"
        raise SetupError(f"{setting}: {who} called {name}; give the member id from the profile.")
    return str(ids[0])


def _names(profile: Json) -> tuple[str, ...]:
    details = profile.get("profile", {})
    return (details.get("display_name", ""), details.get("real_name", ""))


def is_closed(channel: Json) -> bool:
    outside = channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")
    return bool(channel.get("is_private")) and not outside
