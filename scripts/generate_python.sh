#!/usr/bin/env bash
# Generates the Python protobuf code into the folder given, with the pinned grpcio-tools.
set -euo pipefail
python=$1 out=$2
"$python" -m grpc_tools.protoc -I proto --python_out="$out" --pyi_out="$out" proto/ninefold/v1/*.proto
"$python" -m grpc_tools.protoc -I proto --grpc_python_out="$out" $(grep -l '^service ' proto/ninefold/v1/*.proto)
