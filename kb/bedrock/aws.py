"""AWS clients, and their errors as one line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError
from botocore.loaders import Loader

from kb.errors import KnowledgeError


def aws_client(
    service: str, *, timeout: float = 30, attempts: int = 4, connections: int = 10, region: str = ""
) -> Any:
    config = Config(
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=connections,
    )
    # A session of its own, since sessions are not safe to share between threads.
    session = botocore.session.get_session()
    session.register_component("data_loader", _service_models())
    # AWS_REGION first, as the chat models have it. botocore alone reads only AWS_DEFAULT_REGION.
    return session.create_client(
        service, region or os.environ.get("AWS_REGION") or None, config=config
    )


@cache
def _service_models() -> Loader:
    """Shared, because reading them takes a new session some hundred milliseconds."""
    return Loader()


@contextmanager
def aws_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except NoRegionError as error:
        raise KnowledgeError(f"Could not {doing}: set AWS_REGION.") from error
    except NoCredentialsError as error:
        raise KnowledgeError(
            f"Could not {doing}: no AWS credentials. "
            "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
    except (BotoCoreError, ClientError) as error:
        raise KnowledgeError(f"Could not {doing}: {' '.join(str(error).split())}") from error


def paged(client: Any, operation: str, key: str, **arguments: Any) -> list[Any]:
    pages = client.get_paginator(operation).paginate(**arguments)
    return [entry for page in pages for entry in page.get(key, [])]


def checked_id(knowledge_base_id: str) -> str:
    """The ten-character id, also of a Knowledge Base that is named by its ARN."""
    short = knowledge_base_id.rpartition(":knowledge-base/")[2]
    if not (len(short) == 10 and short.isascii() and short.isalnum()):
        raise KnowledgeError(
            "DESKHAND_KNOWLEDGE_BASE_ID must be a Knowledge Base's id of ten letters and digits, "
            f"not {knowledge_base_id!r}."
        )
    return short
