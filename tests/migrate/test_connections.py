"""Servers, users, grants and secrets, and what the command prints on the way."""

import os
import pty
import ssl
import subprocess
import sys

import pytest

from driving import LACKING, Command, call
from listening import PASSWORD, free_port
from relay import Relay
from writing import audience, parquet
from zetasketch_migrate import cli
from zetasketch_migrate.base.errors import MigrationError, QueryError
from zetasketch_migrate.base.progress import Lines
from zetasketch_migrate.clickhouse.embedded import embedded
from zetasketch_migrate.clickhouse.server import Address
from zetasketch_migrate.clickhouse.server import server as connected


@pytest.fixture(autouse=True)
def _export_and_password(export, monkeypatch):
    parquet(export / "a", audience())
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)


def test_the_server_has_no_udf(server):
    assert (
        server.rows("SELECT name FROM system.functions WHERE origin = 'ExecutableUserDefined'")
        == []
    )


def test_the_documented_grants_suffice_and_the_password_shows_nowhere(migrate, db):
    migrate = migrate.into(db.url_for("migrator"))
    for arguments in (["run", "--dry-run"], ["run"], ["plan"], ["verify"], ["verify", "--json"]):
        result = migrate.attempt(*arguments)
        assert result.status == 0, result.err
        assert PASSWORD[:6] not in result.out + result.err


@pytest.mark.parametrize("user", LACKING, ids=LACKING.values())
def test_a_missing_grant_is_refused_before_anything_is_made(migrate, db, user):
    migrate.into(db.url_for(user)).refuses(f"ask for: GRANT .*{LACKING[user]}.* TO `{user}`")
    assert db.tables() == []


def test_a_read_only_user_can_verify_but_not_run(migrate, db):
    migrate.into(db.url_for("migrator")).run()
    assert "PASSED" in migrate.into(db.url_for("auditor")).verify()
    migrate.into(db.url_for("auditor")).refuses("lacks a grant")


def test_a_users_own_settings_change_nothing(migrate, db):
    migrate.into(db.url_for("eccentric")).run_and_verify()
    db.run("ALTER TABLE t_history DROP PARTITION 20260303")
    migrate.into(db.url_for("eccentric")).refuses("2026-03-03: 2 rows", name="verify")


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ("limited", "cuts this user's results short"),
        ("widely_limited", "cuts this user's results short"),
        ("held", "holds this user to read_overflow_mode = 'break'"),
        ("held_reader", "holds this user to read_overflow_mode = 'break'"),
        ("cached_reader", "holds this user to use_query_cache = '1'"),
    ],
)
def test_a_user_who_is_held_to_other_results_is_refused(migrate, db, user, message):
    for command in ("run", "verify"):
        migrate.into(db.url_for(user)).refuses(message, name=command)


@pytest.mark.parametrize("name", ["a+b c", "a%20b", "é#='", "a&b", "a?b"])
def test_the_temporary_folder_may_have_any_name_or_is_refused(migrate, db, tmp_path, name):
    (tmp_path / name).mkdir()
    migrate = migrate.into(db.url_for("migrator"))
    with migrate.start(env=os.environ | {"TMPDIR": str(tmp_path / name)}) as process:
        out, err = process.communicate()
    assert "set TMPDIR to another" in err if set(name) & set("&?") else "3 published" in out, err


def test_a_missing_database_is_made_by_run_only(migrate, db):
    db.run(f"DROP DATABASE {db.name}")
    migrate = migrate.into(db.url_for("eccentric"))
    migrate.refuses("has no migrated table", name="verify")
    migrate.run()
    assert len(db.partitions()) == 3


@pytest.fixture
def tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext "
        "subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, str(certificate)


def test_https_needs_a_certificate_that_is_trusted(migrate, db, tls, monkeypatch):
    with Relay(db, tls=tls[0]) as relay:
        migrate = migrate.into(relay.url.replace("://", "://migrator@"))
        migrate.refuses("certificate verify failed")
        monkeypatch.setenv("CLICKHOUSE_CA_CERT", tls[1])
        migrate.run_and_verify()


def test_a_statement_whose_answer_is_garbled_is_not_sent_again(db, tls, monkeypatch):
    sent = []

    def garble(data):
        if b"INSERT" in data:
            sent.append(data)
            relay.garble()

    db.run("CREATE TABLE once (n Int8) ENGINE = Memory")
    monkeypatch.setenv("CLICKHOUSE_CA_CERT", tls[1])
    with (
        Relay(db, garble, tls[0]) as relay,
        connected(Address.parse(relay.url.replace("://", "://migrator@"))) as session,
        pytest.raises(MigrationError, match="no answer from ClickHouse"),
    ):
        session.run(f"INSERT INTO {db.name}.once SELECT 1")
    assert len(sent) == 1


def test_an_embedded_error_that_quotes_a_binary_value_keeps_its_text(tmp_path):
    with embedded(tmp_path) as session, pytest.raises(QueryError, match="A\ufffdB") as caught:
        session.run("SELECT throwIf(1, unhex('41ff42'))")
    assert caught.value.name == "FUNCTION_THROW_IF_VALUE_IS_NON_ZERO"


def test_a_wrong_password_is_named(migrate, db, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", "guess")
    migrate.into(db.url_for("migrator")).refuses("did not accept the user or the password")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("http://127.0.0.1:{closed}/db", "no answer from ClickHouse at .*refused"),
        ("https://127.0.0.1:{http}/db", "no answer from ClickHouse at https"),
        ("http://127.0.0.1:{tcp}/db", "its HTTP port"),
        ("http://u:hunter2@127.0.0.1:{http}/db", "put a password in CLICKHOUSE_PASSWORD"),
        ("http://u:hunter2/x@127.0.0.1:{http}/db", "not of the form"),
        ("http://127.0.0.1:{http}/db?password=hunter2", "put a password in CLICKHOUSE_PASSWORD"),
        ("clickhouse://127.0.0.1:{tcp}/db", "not of the form"),
        ("127.0.0.1:{http}/db", "a target is http"),
    ],
)
def test_a_target_that_is_mistyped_or_out_of_reach_is_refused(migrate, server, target, message):
    to = target.format(closed=free_port(), http=server.port, tcp=server.tcp_port)
    assert "hunter2" not in migrate.into(to).refuses(message)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("exprot", "there is no file, folder or staging table exprot"),
        ("./exprot", "there is no file or folder ./exprot"),
        ("plan.toml", "plan.toml: No such file"),
        ("s3://key:hunter2@bucket/path", "put its keys in"),
        ("https://key:hunter2@127.0.0.1/path", "starts with s3:// or gs://"),
    ],
)
def test_a_mistyped_source_is_refused(migrate, db, source, message):
    assert "hunter2" not in migrate.of(source).into(db.url_for("migrator")).refuses(message)


def test_a_mistyped_option_is_a_usage_error(migrate):
    for options in (["--day", "03/01/2026"], ["--repl"], ["--delimiter", "ab"]):
        assert migrate.attempt("run", *options).status == 2
    assert call(cli.main).status == 2


def test_a_terminal_gets_bars_and_a_log_plain_lines(export, tmp_path):
    migrate = Command(export, tmp_path / "database")
    assert migrate.attempt("run").err.splitlines()[-1] == "Converting, checking and publishing"
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "zetasketch_migrate", *migrate.arguments("verify")]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stderr=theirs, stdout=subprocess.PIPE, check=True, env=environment)
    assert "━" in os.read(ours, 1 << 16).decode(errors="replace")


def test_a_log_is_told_the_time_left():
    lines = []
    with Lines(lines.append, interval=0).step("Work") as watch:
        watch(0.25)
    assert lines == ["Work", "Work: 25%, 0:00:00 left"]
