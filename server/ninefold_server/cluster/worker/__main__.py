from ninefold_server.cluster.calls import run_as_child
from ninefold_server.cluster.worker.agent import run_agent

run_as_child(run_agent)
