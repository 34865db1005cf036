# A remote bot from `ninefold new python my-bot`. From the top of the checkout:
#   docker build -f docker/bot.Dockerfile --build-context ninefold=. -t my-bot my-bot
#   docker run --restart on-failure -e NINEFOLD_SERVER -e NINEFOLD_TOKEN -e NINEFOLD_TLS my-bot

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY --from=ninefold constraints.txt /opt/constraints.txt
# Add the bot's own packages to the SDK's two.
RUN python3 -m venv /opt/python \
    && /opt/python/bin/pip install --no-cache-dir --constraint /opt/constraints.txt grpcio protobuf
COPY --from=ninefold clients/python/ninefold /opt/sdk/ninefold
COPY . /bot
ENV PYTHONPATH=/opt/sdk PYTHONUNBUFFERED=1
WORKDIR /bot
USER nobody
CMD ["/opt/python/bin/python", "bot.py"]
