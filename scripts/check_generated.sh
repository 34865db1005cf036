#!/usr/bin/env bash
# Fails if the committed Python protobuf code is not what the protos give.
set -euo pipefail
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
scripts/generate_python.sh "$1" "$fresh"
diff -r -x __init__.py -x __pycache__ "$fresh/ninefold/v1" clients/python/ninefold/v1 ||
    { echo "The generated code is stale: run make proto." >&2; exit 1; }
