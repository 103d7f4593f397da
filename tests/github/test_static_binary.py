"""The binary in an otherwise empty root: host names, TLS and each distribution's CA store."""

import shutil
import socket
import ssl
import struct
import subprocess
import threading

import pytest
from fake_github import FakeGitHub
from namespaces import run_without_network, unshare
from runner import KREPLAY, Job
from tiny_captures import write_capture

HOST = "api.github.test"


def make_certificate(folder, host):
    key, certificate = folder / f"{host}.key", folder / f"{host}.pem"
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "1",
    ]
    names = ["-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host}"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run(command + names + files, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate.read_text()


class EmptyRoot:
    def __init__(self, folder, certified_host=HOST):
        context, self.certificate = make_certificate(folder, certified_host)
        self.github = FakeGitHub(tls=context)
        for server in (self.github.api, self.github.storage):
            server.url = server.url.replace("127.0.0.1", HOST)
        self.root = folder / "root"
        self.root.mkdir()
        self.job = Job(self.github, self.root)
        shutil.copy(KREPLAY, self.root / "kreplay")
        self.github.add_run(write_capture(folder / "old.jsonl", {"scale": 1}))
        write_capture(self.root / "new.jsonl", {"scale": 2})

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def ci(self, **env):
        inside = {name: value.replace(str(self.root), "") for name, value in self.job.env.items()}
        command = [*unshare(), f"--root={self.root}", "/kreplay", "ci", "--capture", "/new.jsonl"]
        command += ["--launch", "none"]  # the executor needs a dynamic loader
        try:
            return self.job.run(command, inside | env)
        finally:
            self.github.close()


@pytest.fixture
def root(tmp_path):
    root = EmptyRoot(tmp_path)
    root.write("etc/hosts", f"127.0.0.1 {HOST}\n")
    return root


def test_the_binary_names_no_loader_and_no_library():
    headers = subprocess.check_output(["readelf", "--program-headers", KREPLAY], text=True)
    assert "LOAD" in headers and "INTERP" not in headers and "DYNAMIC" not in headers


@pytest.mark.parametrize(
    "bundle",
    [
        "etc/ssl/certs/ca-certificates.crt",
        "etc/pki/tls/certs/ca-bundle.crt",
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/ssl/ca-bundle.pem",
        "etc/ssl/cert.pem",
    ],
)
def test_a_verdict_over_tls_with_each_distributions_store(root, bundle):
    root.write(bundle, root.certificate)
    step = root.ci()
    assert step.result == (1, "fail"), step


def test_ssl_cert_file_wins(root, tmp_path):
    root.write("etc/ssl/cert.pem", make_certificate(tmp_path, "other.test")[1])
    root.write("company.pem", root.certificate)
    assert root.ci(SSL_CERT_FILE="/company.pem").result == (1, "fail")


@pytest.mark.parametrize("store", ["absent", "another authority"])
def test_an_untrusted_server_gets_no_request(root, tmp_path, store):
    if store != "absent":
        root.write("etc/ssl/cert.pem", make_certificate(tmp_path, "other.test")[1])
    step = root.ci()
    assert step.result == (2, "error")
    assert "SSL_CERT_FILE" in step.text("error")
    assert not root.github.requests


def test_a_certificate_for_another_host_is_refused(tmp_path):
    root = EmptyRoot(tmp_path, certified_host="other.test")
    root.write("etc/hosts", f"127.0.0.1 {HOST}\n")
    root.write("etc/ssl/cert.pem", root.certificate)
    assert root.ci().result == (2, "error")
    assert not root.github.requests


def answer_dns(server):
    """RFC 1035: every A question gets 127.0.0.1, and any other no answer."""
    while True:
        query, client = server.recvfrom(512)
        question = query[12 : query.index(b"\0", 12) + 5]
        wants_address = question[-4:-2] == b"\0\1"
        header = query[:2] + struct.pack(">5H", 0x8180, 1, wants_address, 0, 0)
        record = struct.pack(">3HIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1)
        server.sendto(header + question + record * wants_address, client)


def resolve_through_dns(folder):
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.bind(("127.0.0.53", 53))
    threading.Thread(target=answer_dns, args=(server,), daemon=True).start()
    root = EmptyRoot(folder)
    root.write("etc/resolv.conf", "nameserver 127.0.0.53\n")
    root.write("etc/ssl/cert.pem", root.certificate)
    step = root.ci()
    assert step.result == (1, "fail"), step


def test_host_names_resolve_through_dns(tmp_path):
    run_without_network(resolve_through_dns, tmp_path)
