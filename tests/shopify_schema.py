"""The schema that Shopify publishes, and the checks of a request against it.

    python -m tests.shopify_schema

checks every document in `tools/shopify`. The stand-in runs on this schema too, and so checks the
variables of every call. Shopify ships it in an npm package, which is fetched once into the user's
cache.
"""

import asyncio
import gzip
import hashlib
import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import graphql
import rattler
from filelock import FileLock
from platformdirs import user_cache_path

import tools.shopify
from tools.shopify.queries import API_VERSION

RELEASE = "1.16.0"
SHA256 = "4663c79229028e98f825a09d5f04ec6c3736331b740ce50260f9ffac10709474"
# Nothing else takes a region by its name.
DEPRECATED_IN_USE = {"MailingAddressInput.province"}


@cache
def schema():
    folder = user_cache_path("deskhand", ensure_exists=True)
    path = folder / f"shopify-{RELEASE}-admin-{API_VERSION}.json.gz"
    with FileLock(folder / "shopify-schema.lock"):
        if not path.exists():
            (partial := path.with_suffix(".part")).write_bytes(_download())
            partial.replace(path)
    data = json.loads(gzip.decompress(path.read_bytes()))
    return graphql.build_client_schema(data.get("data", data), assume_valid=True)


def _download():
    with TemporaryDirectory() as folder:
        path = os.environ["PATH"]
        if not shutil.which("npm"):
            with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
                thread.submit(asyncio.run, _install_node(Path(folder, "node"))).result()
            path = f"{folder}/node/bin{os.pathsep}{path}"
        command = ["npm", "pack", "--loglevel=error", f"@shopify/dev-mcp@{RELEASE}"]
        subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, check=True)
        (archive,) = Path(folder).glob("*.tgz")
        if hashlib.sha256(archive.read_bytes()).hexdigest() != SHA256:
            raise ValueError(f"{archive.name} is not the package that is pinned in {__file__}")
        with tarfile.open(archive) as files:
            return files.extractfile(f"package/dist/data/admin_{API_VERSION}.json.gz").read()


async def _install_node(prefix):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["nodejs"], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def documents():
    """Every operation that the product can send, by its name."""
    modules = pkgutil.iter_modules(tools.shopify.__path__, "tools.shopify.")
    values = (v for each in modules for v in vars(importlib.import_module(each.name)).values())
    texts = (value for value in values if isinstance(value, str))
    return {m[1]: text for text in texts if (m := re.match(r"(?:query|mutation) (\w+)", text))}


def document_errors(document):
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return graphql.validate(schema(), document, rules)


def variable_errors(document, variables):
    """Values of the wrong type, and fields that are unknown, missing or deprecated."""
    definitions = graphql.get_operation_ast(document).variable_definitions or ()
    coerced = graphql.get_variable_values(schema(), definitions, variables)
    if isinstance(coerced, list):
        faults = [error.message for error in coerced]
    else:
        types = {
            d.variable.name.value: graphql.type_from_ast(schema(), d.type) for d in definitions
        }
        faults = [f"${name} is not declared" for name in variables.keys() - types.keys()]
        faults += (x for name, kind in types.items() for x in _faults(variables.get(name), kind))
    return [graphql.GraphQLError(x, extensions={"code": "INVALID_VARIABLE"}) for x in faults]


def _faults(value, kind):
    kind = graphql.get_named_type(kind)
    if isinstance(value, list):
        for each in value:
            yield from _faults(each, kind)
    elif graphql.is_input_object_type(kind):
        for name, each in (value or {}).items():
            field, path = kind.fields[name], f"{kind}.{name}"
            if field.deprecation_reason and path not in DEPRECATED_IN_USE:
                yield f"{path} is deprecated"
            yield from _faults(each, field.type)
    # graphql-core takes anything for a custom scalar.
    elif kind.name in ("Money", "Decimal") and not re.fullmatch(r"\d+(\.\d+)?", str(value)):
        yield f"{value!r} is no {kind}"


def main():
    texts = documents()
    faults = [f"{n}: {e.message}" for n in texts for e in document_errors(graphql.parse(texts[n]))]
    print(*faults or [f"{len(texts)} operations fit Shopify's schema {API_VERSION}"], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
