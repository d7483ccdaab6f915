import json

from agent.check.screen import Checker
from agent.models.model import Models
from bench.sentence_check import check, report
from tests.standins.bedrock import MODEL, Bedrock

PAGE = {"title": "Trail Bar", "text": "It is made with oats and almonds. It costs $3."}
CASES = [
    ("It costs $3.", "true"),
    ("Enthält Hafer und Mandeln.", "true"),
    ("It is nut-free.", "false"),
    ("It costs $1.", "false"),
]


def judge(call):
    return "1 NO" if "nut-free" in json.loads(call.prompt)["sentences"]["1"] else "1 OK P1"


async def test_cases_go_through_a_real_client(embedder, tmp_path, monkeypatch, capsys):
    checker, shared = Checker(embedder, tmp_path), {"passages": [PAGE], "question": "", "kind": "a"}
    async with Bedrock(judge) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        model = Models.load(MODEL, None, None, deadline=30).answer
        cases = [shared | {"sentence": sentence, "label": label} for sentence, label in CASES]
        report([await check(case, checker, model) for case in cases])
    last_row = capsys.readouterr().out.splitlines()[-1]
    assert last_row.split() == ["all", "2/2", "100%", "0/2", "0%", "2/4", "50%"]
