"""Checks every Shopify query, and the stand-in's schema, against the one Shopify publishes.

    python -m tests.shopify_schema [admin_VERSION.json.gz]

Shopify ships the schema in an npm package. Without a path, `npm pack` fetches that into the
user's cache, once. Run this after changing a query, the API version or the stand-in's schema.
"""

import gzip
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from graphql import NoDeprecatedCustomRule, build_client_schema, parse, specified_rules, validate
from platformdirs import user_cache_path

from tests.standins import shopify
from tools.shopify import queries

RELEASE = "1.16.0"


def fetch():
    archive = user_cache_path("deskhand", ensure_exists=True) / f"shopify-dev-mcp-{RELEASE}.tgz"
    if not archive.exists():
        if not shutil.which("npm"):
            sys.exit("Install npm, or give the path of the schema.")
        package = f"@shopify/dev-mcp@{RELEASE}"
        subprocess.run(["npm", "pack", "--silent", package], cwd=archive.parent, check=True)
    with tarfile.open(archive) as files:
        return files.extractfile(f"package/dist/data/admin_{queries.API_VERSION}.json.gz").read()


def differences(ours, theirs):
    """Where the stand-in has something that Shopify has not."""

    def signatures(kind):
        yield from getattr(kind, "values", ())
        for name, field in getattr(kind, "fields", {}).items():
            yield f"{name}: {field.type}"
            yield from (f"{name}({n}: {a.type})" for n, a in getattr(field, "args", {}).items())

    for name, kind in ours.type_map.items():
        extra = set(signatures(kind)) - set(signatures(theirs.get_type(name)))
        yield from (f"the stand-in's {name} has {x}" for x in extra if not name.startswith("__"))


def main():
    data = json.loads(gzip.decompress(Path(sys.argv[1]).read_bytes() if sys.argv[1:] else fetch()))
    published = build_client_schema(data.get("data", data), assume_valid=True)
    rules = [*specified_rules, NoDeprecatedCustomRule]
    faults = [e.message for query in queries.ALL for e in validate(published, parse(query), rules)]
    faults += differences(shopify.schema(), published)
    print(*faults or [f"{len(queries.ALL)} operations and the stand-in fit the schema"], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
