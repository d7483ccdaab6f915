"""Every setting, from the environment, then the shop's .env, then its deskhand.toml."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from babel.numbers import is_currency
from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    DotEnvSettingsSource,
    EnvSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from bot.errors import SetupError
from bot.hours import Hours
from kb.settings import DocumentSettings
from tools.ledger.quote import Kind
from tools.mail import Mailer, MailServer, sender_address
from tools.orders.settings import OrderSettings, ServiceSettings

SETTINGS_FILE = "deskhand.toml"
_PREFIX = "DESKHAND_"
_UNPREFIXED = ("slack_", "redis_", "shopify_", "stripe_")


def variable(field: str) -> str:
    """The environment variable of a setting."""
    return (field if field.startswith(_UNPREFIXED) else _PREFIX + field).upper()


def _as_names(value: object) -> object:
    if isinstance(value, str):
        if value.rstrip().endswith(","):
            # In a .env file, " #vip" starts a comment, which would silently drop that channel.
            raise ValueError("the list ends with a comma; write channel names without #")
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def _known_currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError("give a currency code such as USD or EUR")
    return code.upper()


def _known_kinds(names: tuple[str, ...]) -> tuple[str, ...]:
    kinds = tuple(kind.lower().replace("-", "_") for name in names for kind in name.split())
    if kinds in (("all",), ("none",)):
        return get_args(Kind) if kinds == ("all",) else ()
    if unknown := [kind for kind in kinds if kind not in get_args(Kind)]:
        raise ValueError(
            f"there is no {unknown[0]}; give none, or some of {', '.join(get_args(Kind))}"
        )
    return kinds


def _readable_hours(text: str) -> str:
    if text:
        Hours.parse(text)
    return text


def _mail_server(url: SecretStr) -> SecretStr:
    if url:
        MailServer.parse(url.get_secret_value())
    return url


def _mail_sender(sender: str) -> str:
    if sender:
        sender_address(sender)
    return sender


def _unprefixed(name: str, default: object) -> Any:
    return Field(default, validation_alias=AliasChoices(name))


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_as_names)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, extra="ignore", hide_input_in_errors=True
    )

    shop: Path = Path()
    state_dir: Path | None = None
    name: str = "the shop"
    timezone: ZoneInfo = ZoneInfo("UTC")
    currency: Annotated[str, AfterValidator(_known_currency)] = "USD"
    language: str = Field("en", pattern=r"^[a-z]{2,3}$")
    hours: Annotated[str, AfterValidator(_readable_hours)] = ""
    policy: str = "returns-policy.md"
    actions: Annotated[Names, AfterValidator(_known_kinds)] = get_args(Kind)
    delivery_days: PositiveInt = 14
    documents: dict[str, DocumentSettings] = Field(default_factory=dict)
    orders: OrderSettings = OrderSettings()
    messages: dict[str, dict[str, str]] = Field(default_factory=dict)

    slack_bot_token: SecretStr = _unprefixed("slack_bot_token", SecretStr(""))
    slack_app_token: SecretStr = _unprefixed("slack_app_token", SecretStr(""))
    slack_signing_secret: SecretStr = _unprefixed("slack_signing_secret", SecretStr(""))
    slack_api_url: str = _unprefixed("slack_api_url", "https://slack.com/api/")
    support_channels: Names = ()
    customer_channels: Names = ()
    managers_channel: str = ""
    managers: Names = ()
    admins: Names = ()
    staff: Names = ()
    remind_after_minutes: PositiveFloat = 240
    remind_urgent_after_minutes: PositiveFloat = 15
    messages_per_hour: PositiveInt = 300

    redis_url: SecretStr = _unprefixed("redis_url", SecretStr(""))
    namespace: str = Field("deskhand", pattern=r"^[A-Za-z0-9_-]+$")

    smtp_url: Annotated[SecretStr, AfterValidator(_mail_server)] = SecretStr("")
    mail_from: Annotated[str, AfterValidator(_mail_sender)] = ""

    model: str = ""
    router_model: str = ""
    suggestion_model: str = ""
    model_options: dict[str, Any] = Field(default_factory=dict, repr=False)
    model_deadline: PositiveFloat = 8
    tokens_per_day: PositiveInt = 20_000_000
    rerank: bool = True
    knowledge_base_id: str = Field("", pattern=r"^((arn:\S+/)?[0-9a-zA-Z]{10})?$")

    payout: Literal["manual", "shopify", "stripe"] = "manual"
    shopify_shop: str = _unprefixed("shopify_shop", "")
    shopify_client_id: str = _unprefixed("shopify_client_id", "")
    shopify_client_secret: SecretStr = _unprefixed("shopify_client_secret", SecretStr(""))
    shopify_access_token: SecretStr = _unprefixed("shopify_access_token", SecretStr(""))
    shopify_api_url: str = _unprefixed("shopify_api_url", "")
    stripe_api_key: SecretStr = _unprefixed("stripe_api_key", SecretStr(""))
    stripe_api_url: str = _unprefixed("stripe_api_url", "")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        *args: PydanticBaseSettingsSource,
        **kwargs: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # Where the files are depends on the shop, so load_settings reads the sources.
        return (init_settings,)

    @model_validator(mode="after")
    def _mail_has_a_sender(self) -> Self:
        if self.smtp_url and not self.mail_from:
            raise ValueError("DESKHAND_MAIL_FROM: give the address that codes are sent from")
        return self

    @property
    def mailer(self) -> Mailer | None:
        url = self.smtp_url.get_secret_value()
        return Mailer(MailServer.parse(url), self.mail_from) if url else None

    @property
    def is_named(self) -> bool:
        return "name" in self.model_fields_set

    @property
    def state(self) -> Path:
        """Where Deskhand writes: caches, and the private Redis."""
        return self.state_dir or self.shop / ".deskhand"

    @property
    def services(self) -> ServiceSettings:
        return ServiceSettings(**self.model_dump(include=set(ServiceSettings.model_fields)))


def load_settings(shop: Path, **overrides: Any) -> Settings:
    """Raises SetupError with one line that names the setting at fault."""
    if not shop.is_dir():
        raise SetupError(f"--shop: {shop} is not a folder; `deskhand init DIR` makes a shop.")
    try:
        values = {
            **_from_toml(shop / SETTINGS_FILE),
            **DotEnvSettingsSource(Settings, shop / ".env", env_file_encoding="utf-8-sig")(),
            **EnvSettingsSource(Settings)(),
            **overrides,
            "shop": shop.resolve(),
        }
        settings = Settings(**values)
        _ = settings.services
    except ValidationError as error:
        raise SetupError(_explain(error)) from None
    except (ValueError, OSError) as error:
        raise SetupError(f"{shop / '.env'} or the environment: {error}") from None
    return settings


def _from_toml(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (ValueError, OSError) as error:
        raise SetupError(f"{path}: {error}") from None
    values = {key.lower().removeprefix(_PREFIX.lower()): value for key, value in written.items()}
    if unknown := sorted(values.keys() - (Settings.model_fields.keys() - {"shop"})):
        close = get_close_matches(unknown[0], Settings.model_fields, n=1)
        hint = f"; did you mean {close[0]}?" if close else "."
        raise SetupError(f"{path}: there is no setting {unknown[0]}{hint}")
    return values


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    path, cause = [str(part) for part in first["loc"]], first["msg"].removeprefix("Value error, ")
    if first["type"] == "zoneinfo_str":
        cause = "give a time zone such as America/New_York"
    if len(path) == 1:
        return f"{variable(path[0])} (`{path[0]}` in {SETTINGS_FILE}): {cause}."
    return f"{'.'.join(path)} in {SETTINGS_FILE}: {cause}." if path else f"{cause}."
