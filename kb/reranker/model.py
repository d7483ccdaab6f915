"""Flan-T5 reads a text beside a question, or says yes or no to a prompt."""

import shutil
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from kb.embedding import Vectors, model_directory, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession  # type: ignore[import-untyped]
    from tokenizers import CompiledTokenizer

_WEIGHTS, _TOKENIZER, _CONVERTED = "model.safetensors", "tokenizer.json", "model.onnx"
_INSTRUCTION = "Does the text above answer this question? yes or no"
_MOST_TOKENS = 384


class PretrainedModel(NamedTuple):
    name: str
    revision: str
    conversion: str
    """Its folder's name. Another conversion needs another."""
    verdict: tuple[str, ...]
    """The two words that its decoder weighs. Without them, only the encoder is kept."""
    download_gb: float
    room_gb: int
    """The download, its conversion, and some to spare for a Redis on the same disk."""

    @property
    def folder(self) -> Path:
        """It exists only once it is complete."""
        return model_directory() / self.conversion


FOR_PROMPTS = PretrainedModel(
    "google/flan-t5-base",
    "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "flan-t5-base-2",
    ("yes", "no"),
    download_gb=1.0,
    room_gb=2,
)
FOR_ANSWERS = PretrainedModel(
    "google/flan-t5-large",
    "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    "flan-t5-large-encoder",
    (),
    download_gb=3.1,
    room_gb=5,
)
MODELS = FOR_PROMPTS, FOR_ANSWERS


class AnswerReader:
    """Safe to share between threads."""

    def __init__(self) -> None:
        """Blocks, the first time for the downloads."""
        self._for_prompts, self._for_answers = map(_session, MODELS)
        self._tokenizer = _tokenizer(FOR_PROMPTS.folder)  # both have the same
        self.read = lru_cache(maxsize=4096)(self._read)

    def _read(self, question: str, text: str) -> Vectors:
        """The mean state of the question's words beside this text.

        It says more than a verdict, which is also "no" where the text's answer is no. Blocks for
        two milliseconds a word.
        """
        question = question.strip()
        question = question[:1].upper() + question[1:] + "?" * (question[-1:] not in "?.!")
        asking = f"Question: {question}\n{_INSTRUCTION}"
        states = self._run(self._for_answers, f"{text}\n\n{asking}")
        start, end = (-len(self._tokenizer.encode(each).ids) for each in (asking, _INSTRUCTION))
        return np.asarray(states[start:end].mean(axis=0))

    def ask(self, prompt: str) -> Vectors:
        """The log-odds of "yes" to a question that ends the prompt, then the state behind them."""
        return np.asarray(self._run(self._for_prompts, prompt)[0])

    def _run(self, session: "InferenceSession", prompt: str) -> Vectors:
        tokens = self._tokenizer.encode(prompt).ids
        if len(tokens) > _MOST_TOKENS:  # the question is at the end
            tokens = [*tokens[: _MOST_TOKENS // 2], *tokens[-_MOST_TOKENS // 2 :]]
        return np.array(session.run(None, {"tokens": np.array(tokens, np.int64)})[0], np.float32)


def _session(model: PretrainedModel) -> "InferenceSession":
    try:
        return _open(model.folder)
    except Exception:  # missing or damaged; each library has errors of its own
        _download(model, model.folder)
        return _open(model.folder)


def _open(folder: Path) -> "InferenceSession":
    Tokenizer.from_file(folder / _TOKENIZER)  # it can be damaged too
    return open_session(folder / _CONVERTED)


def _tokenizer(folder: Path) -> "CompiledTokenizer":
    return Tokenizer.from_file(folder / _TOKENIZER).compile()


@cache  # if a fresh copy does not open either, another would not help
def _download(model: PretrainedModel, target: Path) -> None:
    """Replicas that share a cache do it once. A file that arrived whole is not fetched again."""
    from huggingface_hub import hf_hub_download

    from kb.reranker.convert import convert

    work = target.with_suffix(".partial")
    model_directory().mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        with suppress(Exception):
            _open(target)
            return
        _make_room(work, model.room_gb)
        for name in (_TOKENIZER, _WEIGHTS):
            hf_hub_download(model.name, name, revision=model.revision, local_dir=work)
        verdict = [_tokenizer(work).encode(word).ids[0] for word in model.verdict]
        convert(work / _WEIGHTS, work / _CONVERTED, verdict)
        (work / _WEIGHTS).unlink()
        shutil.rmtree(work / ".cache")
        shutil.rmtree(target, ignore_errors=True)
        work.rename(target)


def _make_room(work: Path, gigabytes: int) -> None:
    for killed in work.rglob("*.incomplete"):  # the hub's client neither resumes nor removes these
        killed.unlink()
    fetched = sum(file.stat().st_size for file in work.glob("*"))
    if shutil.disk_usage(model_directory()).free + fetched < gigabytes * 10**9:
        raise OSError(f"its download needs {gigabytes} GB of free disk space")
