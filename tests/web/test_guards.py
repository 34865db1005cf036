"""Who may do what on the site, and what it does with bad requests."""

import socket
import ssl
from contextlib import ExitStack

import httpx
import pytest

from ninefold_server.web.application import ENDPOINTS
from ninefold_server.web.routing import EndpointKind
from tests.support.arena import QUIET_LADDER
from tests.support.certificates import write_certificate
from tests.support.command import wait_until
from tests.support.site import MARKUP, Site, words_of

CHANGES = [each for each in ENDPOINTS if each.sort in (EndpointKind.FORM, EndpointKind.FILE)]
OPEN_TO_ALL = ("/play", "/games/", "/sign-", "/competitions/{name}/join")


@pytest.fixture(scope="module")
def owner(site):
    """Of the bot `it`; there is also a competition `it`."""
    token = site.add_account("owner")
    with site.client(token) as own, site.client() as organiser:
        own.create_bot("it")
        organiser.create_competition('name = "it"')
    return token


def path_of(endpoint):
    return endpoint.path.format(name="it", id="0" * 16, bot="it")


def change(visitor, endpoint):
    fields = {"name": "it", "bot": "it", "do": "start", "reason": "why", "terms": 'name = "it"'}
    if endpoint.sort is EndpointKind.FILE:
        return visitor.send_file(path_of(endpoint), b"name\nAda\n", **fields)
    return visitor.send_form(path_of(endpoint), **fields)


def test_every_change_needs_the_sites_own_form(site, owner):
    organiser, other = site.visitor(site.organiser_token), site.visitor()
    for endpoint in CHANGES:
        for headers in (
            {},
            {"x-csrf-token": other.csrf()},
            {"x-csrf-token": organiser.csrf(), "origin": "http://127.0.0.1:1"},
            {"x-csrf-token": organiser.csrf(), "origin": "null"},
        ):
            response = organiser.post(path_of(endpoint), headers=headers)
            assert response.status_code == 403, (endpoint.path, headers)
            assert "The form" in words_of(response)


def test_the_public_and_other_entrants_change_nothing(site, owner):
    public, stranger = site.visitor(), site.visitor(site.add_account("stranger"))
    for endpoint in CHANGES:
        if not endpoint.path.startswith(OPEN_TO_ALL):
            assert change(public, endpoint).status_code == 401, endpoint.path
            if endpoint.path not in ("/account/rotate", "/account/submit-token"):
                assert change(stranger, endpoint).status_code in (403, 404, 409), endpoint.path
    for path in "/account/bots/it", "/organise", "/organise/competitions/it", "/games/0/logs/it":
        assert (public.get(path).status_code, stranger.get(path).status_code) == (401, 403), path
    assert "It has a token" in site.visitor(owner).words("/account/bots/it")


def test_an_entrant_cannot_replace_anothers_token(site, owner):
    thief = site.visitor(site.add_account("thief"))
    assert thief.send_form("/organise/accounts", name="owner", do="rotate").status_code == 403


def test_cookies_hold_no_token_and_scripts_cannot_read_them(site, owner):
    response = site.visitor().send_form("/sign-in", token=owner)
    (cookie,) = response.headers.get_list("set-cookie")
    assert owner not in cookie
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie


def test_a_session_ends_with_its_token_or_a_sign_out(site):
    token = site.add_account("fickle")
    here, elsewhere = site.visitor(token), site.visitor(token)
    new_token = next(
        w for w in words_of(here.confirm_form("/account/rotate")).split() if "nf_" in w
    )
    assert (here.get("/account").status_code, elsewhere.get("/account").status_code) == (200, 401)
    copied = site.visitor(cookies=dict(here.cookies))
    here.send_form("/sign-out")
    assert copied.get("/account").status_code == 401
    assert "fickle" in site.visitor(f"{site.url}/sign-in#{new_token} ").words("/account")


def test_only_an_accounts_token_signs_in(site):
    for token, cause in ("nf_wrong", "not known"), (site.add_bot("no-person"), "A bot's token"):
        response = site.visitor().send_form("/sign-in", token=token)
        assert response.status_code in (401, 403)
        assert cause in words_of(response)
        assert token not in response.text


@pytest.mark.parametrize("path", ["/", "/nowhere", "/api/ladders", "/static/x/site.js"])
def test_every_answer_has_a_strict_policy(site, path):
    headers = site.visitor().get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


def test_a_site_on_loopback_answers_to_no_other_name(site):
    visitor = site.visitor()
    assert visitor.get("/", headers={"host": "localhost:1"}).status_code == 200
    for host in "arena.example", "[", "127.0.0.1.example":
        assert visitor.get("/api/ladders", headers={"host": host}).status_code == 403


def test_odd_addresses_are_refused_in_words_and_never_echoed_as_markup(site, owner):
    visitor = site.visitor(site.organiser_token)
    names = "ladder bot version kind opponent outcome reason competition stage rules"
    for endpoint in ENDPOINTS:
        # test_api.py tries those that take a bearer token.
        is_by_token = endpoint.sort is EndpointKind.TOKEN_JSON
        if endpoint.method == "POST" or is_by_token or endpoint.path == "/live":
            continue
        # The competition has no entries, and so no sources.
        usual = 409 if endpoint.path.endswith("sources.zip") else 200
        if endpoint.path == "/editor" and "cannot host" in words_of(visitor.get("/editor")):
            usual = 409
        for odd in MARKUP.replace("/", ""), "\0", "-1", "9" * 30, "²":
            for name in *names.split(), "page_token", "page_size":
                response = visitor.get(path_of(endpoint), params={name: odd})
                assert response.status_code in (usual, 400, 404), (endpoint.path, name, odd)
                assert endpoint.sort is EndpointKind.JSON or "<img src=x" not in response.text
        odd_path = endpoint.path.format(name="%00%ff<b>", id="%00%ff<b>", bot="it")
        assert visitor.get(odd_path).status_code == (usual if odd_path == endpoint.path else 404)


def test_oversized_forms_and_files_are_refused_by_name(site, owner):
    organiser = site.visitor(site.organiser_token)
    form = organiser.send_form("/organise/competitions", terms="#" * 300_000)
    roster = organiser.send_file("/organise/competitions/it/roster", b"x" * 4_100_000)
    for response in form, roster:
        assert (response.status_code, "over the limit" in words_of(response)) == (400, True)


def test_only_its_player_moves_in_a_persons_game(site):
    player, other = site.visitor(), site.visitor()
    game = player.send_form("/play", rules="tictactoe", bot="house:perfect").headers["location"]
    assert other.send_form(f"{game}/move", ply=0, row=1, column=1).status_code == 409
    assert other.send_form(f"{game}/resign").status_code == 409
    assert "off the board" in words_of(player.send_form(f"{game}/move", ply=0, row=3, column=1))
    assert "not your turn" in words_of(player.send_form(f"{game}/move", ply=2, row=1, column=1))
    assert player.send_form(f"{game}/move", ply=0, row=1, column=1).status_code == 204
    assert player.confirm_form(f"{game}/resign").status_code == 204


def test_spectators_and_peoples_games_are_limited(tmp_path):
    limits = "limits = { spectators = 2, person_games = 2 }\n"
    with Site(tmp_path, limits + QUIET_LADDER) as site, ExitStack() as watching:
        player = site.visitor()
        game = player.send_form("/play", bot="house:random").headers["location"]
        assert "wait a minute" in words_of(site.visitor().send_form("/play", bot="house:random"))
        for path in "/live", f"{game}/live":
            watching.enter_context(site.visitor().events(path))
        assert "2 spectators, which is the limit" in words_of(site.visitor().get("/live"))
        with player.events(f"{game}/live") as events:
            assert next(events)["moves"] == []
        watching.close()

        def has_room():
            with site.visitor().stream("GET", "/live") as response:
                return response.status_code == 200

        wait_until(has_room)


def test_a_spectator_who_never_reads_delays_neither_games_nor_the_stop(tmp_path):
    with Site(tmp_path, '[[ladder]]\nclock = "30s"\nhouse = "random"') as site:
        address = httpx.URL(site.url)
        with socket.create_connection((address.host, address.port)) as deaf:
            deaf.sendall(b"GET /live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            token = site.add_bot("ada")
            played = site.run("connect", "house:random", "--games", 20, token=token)
            assert played.returncode == 0
            assert {g["reason"] for g in site.visitor().get("/api/games").json()} == {"rules"}
            assert site.stop() == 0
    assert "Traceback" not in site.log.read_text()


def test_with_tls_the_site_and_its_cookies_are_secure(tmp_path):
    certificate, key = write_certificate(tmp_path)
    config = f'tls = {{ certificate = "{certificate}", key = "{key}" }}\n{QUIET_LADDER}'
    with Site(tmp_path, config) as site:
        visitor = site.visitor(verify=ssl.create_default_context(cafile=certificate))
        cookie = visitor.send_form("/sign-in", token=site.organiser_token).headers["set-cookie"]
        assert cookie.startswith("__Host-") and "Secure" in cookie
        assert f"NINEFOLD_SERVER={site.address} NINEFOLD_TLS=1" in visitor.words("/")
