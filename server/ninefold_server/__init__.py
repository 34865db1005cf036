"""The Ninefold arena and its command line."""

import os

# gRPC reads these when it is first imported. Its fork handlers kill launched bots at random.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
