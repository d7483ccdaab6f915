import pytest

from kb.errors import KnowledgeError
from kb.reading.front_matter import split_front_matter


def test_questions_may_stand_unquoted_in_a_list():
    keys, _ = split_front_matter("---\nalso_asked: [Where is it?, has it left?]\n---\nText")
    assert keys == {"also_asked": ["Where is it?", "has it left?"]}


def test_deep_nesting_is_refused():
    with pytest.raises(KnowledgeError, match="nested more than 20 deep"):
        split_front_matter(f"---\nproducts: {'[' * 50_000}{']' * 50_000}\n---\nText")
