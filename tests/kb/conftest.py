import asyncio

import pytest

from tests.kb.shops import Shop, sample_files


@pytest.fixture(scope="session")
def vector_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture
def shop_with(tmp_path, vector_cache, embedder):
    return lambda files, **options: Shop(tmp_path, vector_cache, embedder, files, **options)


@pytest.fixture(scope="session")
def sample_library(tmp_path_factory, vector_cache, embedder):
    shop = Shop(tmp_path_factory.mktemp("sample"), vector_cache, embedder, sample_files())
    return asyncio.run(shop.library())
