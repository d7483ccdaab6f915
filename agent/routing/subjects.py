"""Whether a message is about a subject that guidance.md hands over, without a model.

Customers seldom use the owner's words: "we'd like to stock your range" is about "wholesale". So
the owner's phrases are looked up among the common subjects in `examples/subjects/`. Each file there
has a subject's names on its first line, and then messages that bring it up.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.routing.instructions import InstructionReader, is_example, phrases_in
from agent.routing.router import EXAMPLES
from agent.routing.subject_match import HOPELESS, SubjectMatch, prompt_for
from agent.text.classifier import load_vectors, read_examples
from kb.embedding import Embedder, Vectors
from kb.search.words import keywords, terms

# Cosines, chosen on the development set in bench/shops.
_SAME_SUBJECT = 0.55
_NEARLY_AS_NEAR = 0.1
_HAS_THE_NAME = 0.2
_SAME_MESSAGE = 0.7
_ABOUT = 0.6
_NEAR = 0.3
_BARE_PHRASE = 0.08

_MOST_ABOUT = 6
_NEIGHBOURS = 3
_WORDS_READ_WHOLE = 40


class _HandedOver(NamedTuple):
    examples: Vectors  # the owner's phrases, and the messages of the common subjects that they name
    own_phrases: Vectors  # those that name none
    own_terms: list[set[str]]
    everyday: Vectors  # messages that are about none of them
    by_names: dict[tuple[str, ...], Vectors]  # `examples` for each phrase and its common subjects


class Subjects:
    def __init__(self, embedder: Embedder, everyday: Vectors, cache_dir: Path) -> None:
        """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
        self._embedder, self._everyday = embedder, everyday
        self._reader = InstructionReader(embedder, cache_dir)
        intents, names, examples = read_examples(EXAMPLES), [], []
        self._intent_terms: dict[str, set[str]] = {}
        self._titles: dict[str, str] = {}
        for label, (heading, *messages) in read_examples(EXAMPLES / "subjects").items():
            whole = heading.split("; ")
            self._titles[label] = whole[0]
            names += [(label, name) for name in whole]
            if label in intents:
                self._intent_terms[label] = terms(heading)
            # A subject that is also one of the router's, such as a lost parcel, has its examples.
            examples += [(label, text) for text in (*whole, *messages, *intents.get(label, ()))]
        self._names = load_vectors(embedder, [name for _, name in names], cache_dir)
        self._name_labels = np.array([label for label, _ in names])
        self._usual_terms = [terms(text) for texts in intents.values() for text in texts]
        self._name_words = [_singulars(name) for _, name in names]
        self._examples = load_vectors(embedder, [text for _, text in examples], cache_dir)
        self._example_labels = np.array([label for label, _ in examples])
        self._handed_over = lru_cache(maxsize=2)(self._prepare)

    def named_in(self, guidance: str) -> dict[str, list[str]]:
        """Each of the owner's phrases, with the common subjects that it names."""
        phrases = (p for said in self._reader.handed_over(guidance) for p in phrases_in(said))
        return {phrase: [] if is_example(phrase) else self._common(phrase) for phrase in phrases}

    def nearest(self, parts: Sequence[str], guidance: str) -> SubjectMatch | None:
        """`parts` begins with the whole message."""
        if not (parts and (subjects := self._handed_over(guidance))):
            return None
        lead, part = max((self._lead(part, subjects), part) for part in parts)
        if lead < HOPELESS:
            return None
        text = parts[0] if len(parts[0].split()) <= _WORDS_READ_WHOLE else part
        vector, by_names = self._embedder.embed_query(part), subjects.by_names
        names = max(
            by_names, key=lambda each: np.sort(by_names[each] @ vector)[-_NEIGHBOURS:].mean()
        )
        return SubjectMatch(lead, prompt_for(text, names))

    def _lead(self, text: str, subjects: _HandedOver) -> float:
        """By how much it is nearer to a subject than to everyday messages."""
        vector, said = self._embedder.embed_query(text), terms(text)
        # "Kiln wiring" is near to every question about a kiln, so one phrase alone proves less.
        own = (subjects.own_phrases @ vector).max(initial=0) - _BARE_PHRASE
        own += _HAS_THE_NAME * any(each <= said for each in subjects.own_terms)
        nearness = max(_nearness(subjects.examples, vector), own)
        return nearness - _nearness(subjects.everyday, vector) if nearness >= _NEAR else -1

    def _common(self, phrase: str) -> list[str]:
        said, written = terms(phrase), _singulars(phrase)
        has_name = np.array([bool(name) and name <= written for name in self._name_words])
        nearness = self._names @ self._embedder.embed_query(phrase)
        # The bot's own work is given up only if named plainly: not for "refunds over $500".
        wider = [label for label, own in self._intent_terms.items() if not said <= own]
        nearness = (nearness + _HAS_THE_NAME * has_name) * ~np.isin(self._name_labels, wider)
        is_best = has_name | (nearness >= nearness.max() - _NEARLY_AS_NEAR)
        is_same = is_best & (nearness >= _SAME_SUBJECT)
        return sorted(set(self._name_labels[is_same].tolist()))

    def _is_telling(self, name: set[str]) -> bool:
        """Whether these words are rare enough in a shop's messages to stand for a subject."""
        return sum(name <= said for said in self._usual_terms) < _NEIGHBOURS

    def _prepare(self, guidance: str) -> _HandedOver | None:
        if not (named := self.named_in(guidance)):
            return None
        labels = [label for common in named.values() for label in common]
        examples = self._examples[np.isin(self._example_labels, labels)]
        phrases = self._embedder.embed(list(named))
        # "Do you do wholesale?" is an everyday message, except where wholesale is handed over.
        is_near = self._everyday @ phrases.T >= _ABOUT
        is_about = is_near[:, is_near.sum(axis=0) <= _MOST_ABOUT].any(axis=1)
        is_about |= (self._everyday @ examples.T >= _SAME_MESSAGE).any(axis=1)
        own = [phrase for phrase, common in named.items() if not common]
        return _HandedOver(
            examples=np.vstack([examples, phrases]),
            own_phrases=phrases[[phrase in own for phrase in named]],
            own_terms=list(filter(self._is_telling, map(terms, own))),
            everyday=self._everyday[~is_about],
            by_names={
                (phrase, *map(self._titles.__getitem__, common)): np.vstack(
                    [self._examples[np.isin(self._example_labels, common)], vector]
                )
                for (phrase, common), vector in zip(named.items(), phrases, strict=True)
            },
        )


def _singulars(text: str) -> set[str]:
    """Stems would take "instalments" for "installation"."""
    return {word.removesuffix("s") for word in keywords(text)}


def _nearness(examples: Vectors, vector: Vectors) -> float:
    """To the nearest few, since a single one may merely share a word."""
    return float(np.sort(examples @ vector)[-_NEIGHBOURS:].sum()) / _NEIGHBOURS
