import asyncio

import pytest

from tests.kb.shops import Shop, sample_files


@pytest.fixture(scope="session")
def vector_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture
def shop_with(tmp_path, vector_cache, embedder):
    return lambda files, **options: Shop(tmp_path, vector_cache, embedder, files, **options)


@pytest.fixture(scope="session", params=["search alone", "reranked"])
def sample_library(request, tmp_path_factory, vector_cache, embedder):
    reranker = request.getfixturevalue("reranker") if request.param == "reranked" else None
    folder = tmp_path_factory.mktemp("sample")
    shop = Shop(folder, vector_cache, embedder, sample_files(), reranker=reranker)
    return asyncio.run(shop.library())
