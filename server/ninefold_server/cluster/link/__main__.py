from ninefold_server.cluster.calls import run_as_child
from ninefold_server.cluster.link.link import run_link

run_as_child(run_link)
