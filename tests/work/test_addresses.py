"""Names resolve through a fake resolver here, and the only connections go to the test's own loopback servers."""

import datetime
import socket
import ssl
import threading
import time
from contextlib import suppress

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from citewell.errors import InvalidRequest
from citewell.webhooks.courier import Courier
from citewell.webhooks.state import Delivery, Webhook, new_secret
from citewell.work.addresses import Guard
from tests.webhooks.receiver import Receiver

PUBLIC = "93.184.215.14"


def resolving_to(*addresses):
    return lambda host, port: list(addresses)


def send(url, guard, **options):
    webhook = Webhook(id="whk_1", url=url, subscribed={}, secret=new_secret(), created_at=0, updated_at=0)
    delivery = Delivery(id="dlv_1", webhook_id="whk_1", body='{"events": []}', give_up_at=0, created_at=0)
    return Courier(guard, **options).send(webhook, delivery)


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 198.18.0.1 224.0.0.1 "  # noqa: SIM905
    "255.255.255.255 ::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 "
    "2002:a00:1:: 2001:db8::1".split(),
)
def test_a_name_with_any_address_that_is_not_public_is_refused(address):
    with pytest.raises(InvalidRequest, match="public address"):
        Guard(False, resolving_to(PUBLIC, address)).admit("https://hooks.test/")


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f:cb07::1", "64:ff9b::5db8:d70e"])
def test_a_public_address_is_admitted(address):
    guard = Guard(False, resolving_to(address))
    target = guard.target("HTTPS://Bücher.test/é?token=a%20b#part")
    assert target == (True, "xn--bcher-kva.test", 443, "/%C3%A9?token=a%20b")
    assert guard.addresses(target) == [address]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://hooks.test/", "HTTPS"),
        ("ftp://hooks.test/", "whole URL"),
        ("hooks.test/path", "whole URL"),
        ("https:///path", "whole URL"),
        ("https://hooks.test/a\r\nb: c", "whole URL"),
        ("https://user:secret@hooks.test/", "password"),
        ("https://hooks.test:99999/", "port"),
        ("https://[oops/", "host"),
        ("https://hooks..test/", "host"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause(url, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Guard(False, resolving_to(PUBLIC)).admit(url)


def test_a_name_that_does_not_resolve_is_refused():
    def unknown(host, port):
        raise socket.gaierror

    with pytest.raises(InvalidRequest, match="does not resolve"):
        Guard(False, unknown).admit("https://hooks.test/")


def test_a_name_that_turns_private_after_it_was_saved_gets_no_connection():
    answers = [[PUBLIC], ["127.0.0.1"]]
    guard = Guard(False, lambda host, port: answers.pop(0))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"https://hooks.test:{server.getsockname()[1]}/"
        guard.admit(url)
        assert "public address" in send(url, guard).error
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server context with a certificate for hooks.test, which this process trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=hooks.test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), False)
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_the_request_goes_to_the_checked_address_and_tls_checks_the_name(tls):
    guard = Guard(True, resolving_to("127.0.0.1"))
    with Receiver(tls) as receiver:
        assert send(f"https://hooks.test:{receiver.port}/a?b=c", guard).status_code == 204
        assert "certificate" in send(f"https://other.test:{receiver.port}/", guard).error
    [request] = receiver.requests
    assert (request.path, request.headers["host"]) == ("/a?b=c", f"hooks.test:{receiver.port}")


@pytest.mark.parametrize(
    ("reply", "cause"), [([b"HTTP/1.1 200 OK\r\n", *[b"x"] * 400], "No reply within"), ([b"hello\r\n"], "not HTTP")]
)
def test_a_reply_that_trickles_or_is_not_http_is_a_failed_attempt(reply, cause):
    def serve():
        with server.accept()[0] as connection, suppress(OSError):
            connection.recv(65536)
            for piece in reply:
                connection.sendall(piece)
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        attempt = send(
            f"http://hooks.test:{server.getsockname()[1]}/", Guard(True, resolving_to("127.0.0.1")), timeout=0.4
        )
    assert cause in attempt.error
    assert attempt.seconds < 15
