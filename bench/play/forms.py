"""A Slack form as text for the customer's model, and its "label: value" lines as answers."""

_MULTIPLE = ("checkboxes", "multi_static_select")


def describe_form(form):
    fields = map(_describe_field, _inputs(form))
    head = '(a form is open; fill it in with one "label: value" line for each field that you set)'
    return "\n".join([head, form.visible_text, "Fields:", *fields, *form.errors.values()])


def read_answers(form, words):
    """By block id. Empty if the words fill in nothing, and so are a chat message."""
    blocks, answers = _inputs(form), {}
    for line in words.splitlines():
        line = line.lstrip("- ")
        for block in blocks:
            start = f"{_label(block)}:"
            if line.lower().startswith(start.lower()):
                answers[block["block_id"]] = _value(block, line[len(start) :])
    if not answers and len(blocks) == 1:
        return {blocks[0]["block_id"]: _value(blocks[0], words)}
    return answers


def _inputs(form):
    return [block for block in form.blocks if block["type"] == "input"]


def _label(block):
    return block["label"]["text"].rstrip(":")


def _value(block, text):
    if block["element"]["type"] in _MULTIPLE:
        return [choice.strip() for choice in text.split("|") if choice.strip()]
    return text.strip()


def _describe_field(block):
    element, notes = block["element"], ["optional" if block.get("optional") else "required"]
    if options := element.get("options"):
        many = "any" if element["type"] in _MULTIPLE else "one"
        notes.append(f"{many} of {' | '.join(option['text']['text'] for option in options)}")
    if initial := element.get("initial_value"):
        notes.append(f'holds "{initial}" unless you set it')
    return f"- {_label(block)}: ({'; '.join(notes)})"
