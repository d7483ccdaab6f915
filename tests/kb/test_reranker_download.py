"""The reranker's download, from a hub on loopback that never finishes sending the weights."""

import asyncio
import hashlib
import shutil
import sys
from types import SimpleNamespace

import pytest
from aiohttp import test_utils, web

from kb.reranker.model import FOR_PROMPTS, MODELS, AnswerReader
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


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_a_damaged_copy_is_fetched_again(reader, tmp_path, monkeypatch, model):
    whole = {each: each.folder for each in MODELS}
    monkeypatch.setenv("DESKHAND_CACHE_DIR", str(tmp_path))
    model.folder.mkdir(parents=True)
    (model.folder / "model.onnx").write_bytes(b"cut short")
    for other in set(MODELS) - {model}:
        shutil.copytree(whole[other], other.folder)

    def fetch(repository, name, revision, local_dir):
        (local_dir / ".cache").mkdir(parents=True, exist_ok=True)
        shutil.copy(whole[FOR_PROMPTS] / "tokenizer.json", local_dir / name)

    def convert(source, target, verdict):
        for file in whole[model].glob("model.*"):
            shutil.copy(file, target.parent)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    monkeypatch.setattr("kb.reranker.convert.convert", convert)
    fresh, asked = AnswerReader(), ("How heavy is it?", "It weighs 3 kg.")
    assert (fresh.read(*asked) == reader.read(*asked)).all()
    assert (fresh.ask(asked[0]) == reader.ask(asked[0])).all()
