"""Flan-T5 says whether a text answers a question."""

import shutil
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from kb.embedding import Vectors, model_directory, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession  # type: ignore[import-untyped]
    from tokenizers import CompiledTokenizer

MODEL, _REVISION = "google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
_WEIGHTS, _TOKENIZER, _CONVERTED = "model.safetensors", "tokenizer.json", "model.onnx"
_INSTRUCTION = "Does the text above answer this question? yes or no"
_MOST_TOKENS = 384
_ROOM_GB = 2
"""The download, its conversion, and some to spare for a Redis on the same disk."""


def folder() -> Path:
    """It exists only once it is complete. Another conversion needs another name."""
    return model_directory() / "flan-t5-base-2"


class AnswerReader:
    """Safe to share between threads."""

    def __init__(self) -> None:
        """Blocks, the first time for a download of 990 MB, of which 240 MB are kept."""
        try:
            self._session, self._tokenizer = _open()
        except Exception:  # missing or damaged; each library has errors of its own
            _download(folder())
            self._session, self._tokenizer = _open()
        self.read = lru_cache(maxsize=4096)(self._read)

    def _read(self, question: str, text: str) -> Vectors:
        """The log-odds of "yes", then the mean state of the question's words beside this text.

        Blocks for a millisecond a word.
        """
        question = question.strip()
        question = question[:1].upper() + question[1:] + "?" * (question[-1:] not in "?.!")
        asking = f"Question: {question}\n{_INSTRUCTION}"
        reading, states = self._run(f"{text}\n\n{asking}")
        start, end = (-len(self._tokenizer.encode(each).ids) for each in (asking, _INSTRUCTION))
        return np.concatenate([reading[:1], states[start:end].mean(axis=0)])

    def ask(self, prompt: str) -> Vectors:
        """The log-odds of "yes" to a question that ends the prompt, then the state behind them."""
        return self._run(prompt)[0]

    def _run(self, prompt: str) -> tuple[Vectors, Vectors]:
        """What `ask` gives, and each token's state."""
        tokens = self._tokenizer.encode(prompt).ids
        if len(tokens) > _MOST_TOKENS:  # the question is at the end
            tokens = [*tokens[: _MOST_TOKENS // 2], *tokens[-_MOST_TOKENS // 2 :]]
        rows, states = self._session.run(None, {"tokens": np.array(tokens, np.int64)})
        return np.array(rows[0], np.float32), states


def _open() -> tuple["InferenceSession", "CompiledTokenizer"]:
    return open_session(folder() / _CONVERTED), Tokenizer.from_file(folder() / _TOKENIZER).compile()


@cache  # if a fresh copy does not open either, another would not help
def _download(target: Path) -> None:
    """Replicas that share a cache do it once. A file that arrived whole is not fetched again."""
    from huggingface_hub import hf_hub_download

    from kb.reranker.convert import convert

    work = target.with_suffix(".partial")
    model_directory().mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        with suppress(Exception):
            _open()
            return
        _make_room(work)
        for name in (_TOKENIZER, _WEIGHTS):
            hf_hub_download(MODEL, name, revision=_REVISION, local_dir=work)
        tokenizer = Tokenizer.from_file(work / _TOKENIZER).compile()
        yes, no = (tokenizer.encode(word).ids[0] for word in ("yes", "no"))
        convert(work / _WEIGHTS, work / _CONVERTED, yes, no)
        (work / _WEIGHTS).unlink()
        shutil.rmtree(work / ".cache")
        shutil.rmtree(target, ignore_errors=True)
        work.rename(target)


def _make_room(work: Path) -> None:
    for killed in work.rglob("*.incomplete"):  # the hub's client neither resumes nor removes these
        killed.unlink()
    fetched = sum(file.stat().st_size for file in work.glob("*"))
    if shutil.disk_usage(model_directory()).free + fetched < _ROOM_GB * 10**9:
        raise OSError(f"its download needs {_ROOM_GB} GB of free disk space")
