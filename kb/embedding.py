"""Sentences as vectors, from a small model that runs in-process."""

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
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]
HalfVectors = NDArray[np.float16]

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_LONGEST_TEXT = 1000


def model_directory() -> Path:
    return cache_directory() / "models"


def unit(rows: Vectors) -> Vectors:
    """A vector, or each row, scaled to length 1. Zeros stay zeros."""
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9), np.float32)


def likeness(meanings: Vectors, examples: Vectors, sharpness: float) -> Vectors:
    """To each example: 1 for the same meaning, and falling off the faster the sharper it is."""
    return np.asarray(np.exp(sharpness * (meanings @ examples.T - 1)), np.float32)


class Embedder:
    """Safe to share between threads."""

    def __init__(self, model: "TextEmbedding") -> None:
        self._model = model
        self._recent = lru_cache(maxsize=512)(lambda text: self.embed([text])[0])
        self.embed_word = lru_cache(maxsize=8192)(lambda word: self.embed([word])[0])

    @classmethod
    def load(cls, progress: bool = False) -> Self:
        """Load the model, downloading it (23 MB) the first time. Blocks."""
        # numpy's threads would spin after every small product, at more cost than the product.
        threadpool_limits(1, "blas")
        _register_model()
        try:
            return cls(_open_model(download=False))
        except Exception:  # not in the cache yet; fastembed has no error type for that
            return cls(_download_model(progress))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        # One at a time: the model quantises each batch as a whole, so a text's vector
        # would depend on its neighbours.
        rows = self._model.embed([text[:_LONGEST_TEXT] for text in texts], batch_size=1)
        return np.array(list(rows), dtype=np.float32).reshape(len(texts), DIMENSIONS)

    def embed_query(self, text: str) -> Vectors:
        """One vector, remembered for a while, since the router and the search both want it."""
        text = text[:_LONGEST_TEXT]
        # The model is blind to case, and the check asks about the message in lower case.
        vector: Vectors = self._recent(text.lower() if text.isascii() else text)
        return vector

    def knows(self, word: str) -> bool:
        """The word is common enough in English to be one piece of the model's vocabulary."""
        tokenizer = self._model.model.tokenizer  # type: ignore[attr-defined]
        return tokenizer.token_to_id(word) is not None


def _register_model() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")  # it reports an empty cache as an error
    if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            model=MODEL,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=MODEL),
            dim=DIMENSIONS,
            model_file="onnx/model_quantized.onnx",
        )


def _open_model(*, download: bool) -> "TextEmbedding":
    from fastembed import TextEmbedding

    # A second thread only spins on texts this short, and takes a core from the replies.
    return TextEmbedding(
        MODEL, cache_dir=str(model_directory()), threads=1, local_files_only=not download
    )


def _download_model(progress: bool) -> "TextEmbedding":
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
