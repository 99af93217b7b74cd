"""Faults around the source and the server get their true cause, and give no secret away."""

import http.server
import os
import subprocess
import sys
import threading

import pytest

from driving import call
from listening import free_port
from writing import audience, parquet, sketch, text_of
from zetasketch_migrate import cli


@pytest.fixture(autouse=True)
def _export(export):
    parquet(export / "a", audience())


@pytest.mark.parametrize("status", [200, 502])
def test_a_page_from_a_gateway_is_not_taken_for_clickhouse(migrate, status):
    class Page(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html>\n<body>Sign in \xa9</body>\n</html>")

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Page) as gateway:
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        try:
            migrate.into(f"http://127.0.0.1:{gateway.server_port}/db").refuses("Check the address")
        finally:
            gateway.shutdown()


def test_a_password_that_is_not_utf_8_is_named(migrate, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", os.fsdecode(b"caf\xe9"))
    migrate.refuses("CLICKHOUSE_PASSWORD is not UTF-8")


@pytest.mark.parametrize(
    "proxy",
    [
        "http://u:hunter2@127.0.0.1:port",
        "http://u:hunter2/x@127.0.0.1:{}",
        "u:hunter2@127.0.0.1:{}",
        "socks9://u:hunter2@127.0.0.1:{}",
        "http://u:hunter2@127.0.0.1:{}",
    ],
)
def test_a_proxys_password_is_not_printed(migrate, monkeypatch, proxy):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.format(free_port()))
    assert "hunter2" not in migrate.refuses("http_proxy|no answer")


def test_a_stray_url_does_not_show_its_password(migrate):
    for result in (
        migrate.attempt("run", "https://u:hunter2@127.0.0.1/db"),
        call(cli.main, "https://u:hunter2@127.0.0.1/db"),
        call(cli.main, "recount", "https://u:hunter2@127.0.0.1/db", "--to", migrate.to),
    ):
        assert result.status
        assert "hunter2" not in result.err


def test_a_files_name_cannot_command_the_terminal(migrate, export):
    folder = export / "a\x1b]0;title\x07\x9b2J"
    parquet(folder / "a", audience())
    printed = migrate.of(folder).run() + migrate.of(folder).verify()
    (folder / "b\x1b[2J").write_text("x")
    printed += migrate.of(folder).refuses("is CSV")
    assert not set(printed) & set("\x1b\x07\x9b")


def test_the_totals_query_does_not_name_columns_that_bigquery_lacks(migrate, export, tmp_path):
    (tmp_path / "dt=2026-03-01").mkdir()
    (tmp_path / "dt=2026-03-01" / "a").write_text(f"7,{text_of(1)}\n")
    text = migrate.of(tmp_path / "dt=2026-03-01").succeeds("plan")
    assert "SELECT <BigQuery's column for dt> AS day" in text
    assert "EXTRACT(<BigQuery's column for c2>)" in text
    assert "--use_legacy_sql=false" in text


@pytest.mark.slow
@pytest.mark.parametrize("size", ["16k", "1m"])
def test_a_full_temporary_folder_is_named(migrate, export, tmp_path, size):
    parquet(export / "a", [{"s": sketch(40000, first)} for first in range(0, 4000000, 40000)])
    small = tmp_path / "small"
    small.mkdir()
    script = f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec "$@"'
    command = [sys.executable, "-m", "zetasketch_migrate", *migrate.arguments("run")]
    result = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command],
        env=os.environ | {"TMPDIR": str(small)},
        capture_output=True,
        text=True,
    )
    assert f"there is no space left in {small}; make room, or set TMPDIR" in result.stderr
