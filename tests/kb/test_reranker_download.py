"""The reranker's download, from a hub on loopback that never finishes sending the weights."""

import asyncio
import hashlib
import shutil
import sys
from types import SimpleNamespace

import pytest
from aiohttp import test_utils, web

from kb.reranker.model import AnswerReader, folder
from tests.processes import ROOT, environment


@pytest.fixture
async def hub():
    stalled, is_over = asyncio.Queue(), asyncio.Event()

    async def file(request):
        name, commit = request.match_info["name"], request.match_info["commit"]
        etag = hashlib.sha256(name.encode()).hexdigest()
        response = web.StreamResponse(headers={"ETag": etag, "X-Repo-Commit": commit})
        response.content_length = 2 if name == "tokenizer.json" else 1000
        await response.prepare(request)
        if request.method == "GET":
            await response.write(b"{}")
            if name != "tokenizer.json":
                stalled.put_nowait(name)
                await is_over.wait()
        return response

    app = web.Application()
    app.router.add_get("/{owner}/{model}/resolve/{commit}/{name}", file)
    async with test_utils.TestServer(app) as server:
        yield SimpleNamespace(url=str(server.make_url("")), stalled=stalled)
        is_over.set()


async def test_killed_downloads_do_not_pile_up(hub, tmp_path):
    own = {"DESKHAND_CACHE_DIR": str(tmp_path), "HF_ENDPOINT": hub.url, "no_proxy": "127.0.0.1"}
    for _ in range(2):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", "import kb.reranker.model as m; m.AnswerReader()"),
            cwd=ROOT,
            env=environment({}, own),
        )
        try:
            await asyncio.wait_for(hub.stalled.get(), 30)
        finally:
            process.kill()
            await process.wait()
    assert len(list(tmp_path.rglob("*.incomplete"))) == 1


def test_it_does_not_start_a_download_that_would_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKHAND_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("started"))
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=1_100_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(OSError, match="2 GB"):
        AnswerReader()


def test_a_damaged_copy_is_fetched_again(reader, tmp_path, monkeypatch):
    whole = folder()
    monkeypatch.setenv("DESKHAND_CACHE_DIR", str(tmp_path))
    folder().mkdir(parents=True)
    (folder() / "model.onnx").write_bytes(b"cut short")

    def fetch(model, name, revision, local_dir):
        (local_dir / ".cache").mkdir(parents=True, exist_ok=True)
        shutil.copy(whole / "tokenizer.json", local_dir / name)

    def convert(source, target, yes, no):
        for file in whole.glob("model.*"):
            shutil.copy(file, target.parent)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    monkeypatch.setattr("kb.reranker.convert.convert", convert)
    assert AnswerReader().read("How heavy is it?", "It weighs 3 kg.")[0] > 0
