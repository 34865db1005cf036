# What the two compose files share.
services:
  unprivileged:
    build: &build
      context: ..
      dockerfile: docker/Dockerfile
      target: arena
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges=true]
    logging:
      driver: local

  sandbox:
    extends: unprivileged
    build:
      <<: *build
      target: worker
    # Only until the entry point has given the user ninefold a cgroup and become that user.
    user: root
    cap_add: [CHOWN, SETUID, SETGID]
    cgroup: private
    security_opt:
      - writable-cgroups=true # each bot's limits; Docker Engine 28 or later
      - seccomp=unconfined # bubblewrap makes namespaces; bots get a filter of their own
      - apparmor=unconfined # it mounts in them
      - systempaths=unconfined # among other things, a new /proc
