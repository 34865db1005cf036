"""Each language over TLS."""

import json
import signal

import grpc
import pytest

from tests.support.arena import Server
from tests.support.certificates import write_certificate
from tests.support.clients import BUILD_TIMEOUT_S, LANGUAGES
from tests.support.command import ninefold, wait_until
from tests.support.scripted_arena import BotProcess, ScriptedArena

pytestmark = pytest.mark.timeout(BUILD_TIMEOUT_S)

SETTINGS = """
[tls]
certificate = "arena.pem"
key = "arena.key"

[[ladder]]
name = "uttt"
clock = "30s"
house = ["random"]
"""


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls"))[0]


@pytest.fixture(scope="module")
def server(certificate):
    with Server(certificate.parent, SETTINGS) as server:
        yield server


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_plays_over_tls(starters, language, server, certificate, tmp_path):
    program = starters.built(language) / "bot"
    token = server.add_bot(language, tls_ca=certificate)
    trust = {"NINEFOLD_TLS_CA": str(certificate)}

    def games():
        done = ninefold("export", "--bot", language, "--server", server.address, env=trust)
        return [json.loads(line) for line in done.stdout.splitlines()]

    with BotProcess([program], tmp_path, server.address, token, trust) as bot:
        wait_until(games)
        bot.signal(signal.SIGINT)
        assert bot.wait() == 0
    assert {game["reason"] for game in games()} == {"rules"}


@pytest.mark.parametrize("language", ["go", "java", "typescript", "rust", "cpp"])
@pytest.mark.parametrize("fault", ["unknown authority", "other address"])
def test_a_certificate_is_really_checked(starters, language, fault, tmp_path):
    program = starters.built(language) / "bot"
    if fault == "other address":
        pem, key = write_certificate(tmp_path, ip="127.0.0.2")
        trust = {"NINEFOLD_TLS_CA": str(pem)}
    else:
        pem, key = write_certificate(tmp_path)
        trust = {"NINEFOLD_TLS": "true"}
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), pem.read_bytes())])
    with (
        ScriptedArena(credentials=credentials) as arena,
        BotProcess([program], tmp_path, arena.address, env=trust) as bot,
    ):
        bot.says("trying until it answers")
        assert bot.output.startswith(f"ninefold: no stream to {arena.address}")
        assert any(word in bot.output for word in ("certificate", "TLS"))
        assert arena.calls.empty()


@pytest.mark.parametrize("language", ["go", "java", "typescript", "rust", "cpp"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_saved_on_windows_is_read(
    starters, language, encoding, server, certificate, tmp_path
):
    program, saved = starters.built(language) / "bot", tmp_path / "saved.pem"
    saved.write_text(certificate.read_text(), encoding, newline="\r\n")
    trust = {"NINEFOLD_TLS_CA": str(saved)}
    with BotProcess([program], tmp_path, server.address, "unknown", trust) as bot:
        assert bot.wait() == 1
        assert "unauthenticated" in bot.output.lower()
