"""An action's pydantic model as a Slack form, and back."""

from pydantic import BaseModel, ValidationError

from agent.wording import Voice
from bot.slack import blocks
from bot.slack.api import Json
from tools.text import mask_cards

_LONGEST = 300


def form_fields(form: type[BaseModel], voice: Voice, answers: Json) -> list[Json]:
    return [
        blocks.text_input(
            name,
            voice(f"field_{name}"),
            optional=not facts.is_required(),
            max_length=_longest(form, name),
            value=answers.get(name, ""),
        )
        for name, facts in form.model_fields.items()
    ]


def read_form(
    form: type[BaseModel], view: Json, voice: Voice
) -> tuple[dict[str, str], dict[str, str]]:
    """What was entered, and what is wrong with it, by field."""
    typed = {name: mask_cards(blocks.typed(view, name)) for name in form.model_fields}
    answers = {name: text for name, text in typed.items() if text}
    try:
        form.model_validate(answers)
    except ValidationError as error:
        return answers, {str(fault["loc"][0]): voice("field_invalid") for fault in error.errors()}
    return answers, {}


def _longest(form: type[BaseModel], name: str) -> int:
    return int(form.model_json_schema()["properties"][name].get("maxLength", _LONGEST))
