import pytest

from kb.errors import KnowledgeError
from kb.reading.front_matter import split_front_matter


def test_questions_may_stand_unquoted_in_a_list():
    keys, _ = split_front_matter("---\nalso_asked: [Where is it?, has it left?]\n---\nText")
    assert keys == {"also_asked": ["Where is it?", "has it left?"]}


@pytest.mark.parametrize("depth", [30, 50_000])
def test_deep_nesting_is_refused(depth):
    # Some builds of libyaml stop at a depth of their own.
    with pytest.raises(KnowledgeError, match=r"nested more than 20 deep|maximum nesting depth"):
        split_front_matter(f"---\nproducts: {'[' * depth}{']' * depth}\n---\nText")
