"""Sentences as vectors, from a small model that runs in-process."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from kb.cache import cache_directory
from kb.errors import KnowledgeError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession  # type: ignore[import-untyped]
    from tokenizers import CompiledTokenizer

Vectors = NDArray[np.float32]
HalfVectors = NDArray[np.float16]

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_LONGEST_TEXT = 1000
_MOST_TOKENS = 512


def model_directory() -> Path:
    return cache_directory() / "models"


def unit(rows: Vectors) -> Vectors:
    """A vector, or each row, scaled to length 1. Zeros stay zeros."""
    return np.asarray(rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + 1e-9), np.float32)


class Embedder:
    """Safe to share between threads."""

    def __init__(self, tokenizer: "CompiledTokenizer", model: "InferenceSession") -> None:
        self._tokenizer, self._model = tokenizer, model
        self._recent = lru_cache(maxsize=512)(self._vector)
        self.embed_word = lru_cache(maxsize=8192)(self._vector)

    @classmethod
    def load(cls, progress: bool = False) -> Self:
        """Load the model, downloading it (23 MB) the first time. Blocks."""
        # numpy's threads would spin after every small product, at more cost than the product.
        threadpool_limits(1, "blas")
        try:
            return cls(*_open_model(download=False))
        except Exception:  # not in the cache yet; each library has errors of its own
            return cls(*_download_model(progress))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        # One at a time: the model quantises each batch as a whole, so a text's vector
        # would depend on its neighbours.
        return np.array(list(map(self._vector, texts)), dtype=np.float32).reshape(
            len(texts), DIMENSIONS
        )

    def embed_query(self, text: str) -> Vectors:
        """One vector, remembered for a while, since the router and the search both want it."""
        text = text[:_LONGEST_TEXT]
        # The model is blind to case, and the check asks about the message in lower case.
        vector: Vectors = self._recent(text.lower() if text.isascii() else text)
        return vector

    def knows(self, word: str) -> bool:
        """The word is common enough in English to be one piece of the model's vocabulary."""
        return self._tokenizer.token_to_id(word) is not None

    def _vector(self, text: str) -> Vectors:
        """The mean of its tokens' vectors."""
        ids = np.array([self._tokenizer.encode(text[:_LONGEST_TEXT]).ids], np.int64)
        mask = np.ones_like(ids)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": mask - 1}
        return unit(self._model.run(None, inputs)[0][0].sum(axis=0))


def open_session(model: Path | str) -> "InferenceSession":
    # Unless told so before its import, onnxruntime sends usage data to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    # A second thread only spins on texts this short, and takes a core from the replies.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep what the longest text ever needed
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _open_model(*, download: bool) -> tuple["CompiledTokenizer", "InferenceSession"]:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    vocabulary, weights = (
        hf_hub_download(MODEL, name, cache_dir=model_directory(), local_files_only=not download)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    )
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
    return tokenizer.compile(), open_session(weights)


def _download_model(progress: bool) -> tuple["CompiledTokenizer", "InferenceSession"]:
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not progress:
        disable_progress_bars()
    try:
        return _open_model(download=True)
    except Exception as error:
        raise KnowledgeError(
            f"Could not download the search model {MODEL} (23 MB) into {model_directory()}. "
            "Check that this machine reaches huggingface.co (or set HF_ENDPOINT to a mirror) and "
            "that the folder can be written (or set DESKHAND_CACHE_DIR), then try again."
        ) from error
