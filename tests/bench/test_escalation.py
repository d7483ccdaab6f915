from bench.escalation import measure


class Always:
    def concern(self, text, guidance):
        return "anger"


def test_a_label_that_is_not_urgent_counts_as_a_false_alarm(tmp_path):
    (file := tmp_path / "cases.csv").write_text(
        'label,text\ndanger,"Ow, it burns"\nsize,Is it big?\n'
    )
    assert {line.strip(): holds for line, holds, _ in measure(Always(), file, "")} == {
        "urgent, escalated": True,
        "danger": True,
        "danger, with emergency advice": False,
        "not urgent, escalated": True,
    }
