"""Exports in a real S3 server, SeaweedFS, on loopback."""

import gzip
import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.fs
import pytest

from driving import at_step
from engine import ROOT
from listening import free_port
from writing import audience, csv_text, parquet

pytestmark = pytest.mark.slow

KEY, SECRET = "migrator", "hunter2/secret+key"


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {
        "name": "m",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"-{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [
        *(ROOT / "build/seaweedfs/bin/weed", "server", "-s3", f"-dir={folder}"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=16", "-volume.max=100", f"-s3.config={folder}/s3.json"),
        *(f"{name}={port}" for name, port in ports.items()),
    ]
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stderr=log, stdout=log) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        try:
            store = pa.fs.S3FileSystem(
                endpoint_override=endpoint, region="us-east-1", allow_bucket_creation=True
            )
            for _ in range(120):
                with suppress(OSError):
                    store.create_dir("exports")
                    break
                time.sleep(0.5)

            def put(key, data):
                with store.open_output_stream(f"exports/{key}", compression=None) as out:
                    out.write(data)

            yield put
        finally:
            process.kill()


def test_hive_folders_in_a_bucket_load(bucket, migrate, db, tmp_path):
    for number in (1, 2, 3):
        rows = [{k: v for k, v in row.items() if k != "dte"} for row in audience(days=[number])]
        data = parquet(tmp_path / "a", rows).read_bytes()
        bucket(f"it's audience/dt=2026-03-0{number}/shop=a%20b/000000000000.parquet", data)
        bucket(f"it's audience/dt=2026-03-0{number}/shop=a%20b/000000000001.parquet", b"")
        bucket(f"it's audience_old/dt=2026-03-0{number}/shop=c/000000000000.parquet", data)
    bucket("it's audience/_SUCCESS", b"")
    migrate.of("s3://exports/it's audience/dt=2026-03-01/").run()
    migrate = migrate.of("s3://exports/it's audience")
    assert "hunter2" not in migrate.run("--dry-run") + migrate.succeeds("plan")
    assert "2 published, 0 replaced, 1 already there" in migrate.run_and_verify()
    assert db.rows("SELECT count(), toString(sum(spend)), any(shop) FROM t") == [
        (6, "38733.48", "a b")
    ]


def test_a_glob_of_gzipped_csv_loads_from_a_gs_address(bucket, migrate, db):
    for number in (0, 1):
        text = csv_text(audience(days=[number + 1]))
        bucket(f"csv/part-{number:012}.csv.gz", gzip.compress(text.encode()))
    bucket("csv/notes.txt", b"not part of it")
    migrate.of("gs://exports/csv/part-*.csv.gz").run_and_verify()
    assert db.partitions() == {"20260301": 2, "20260302": 2}


def test_an_empty_object_is_no_gap(bucket, migrate, db):
    for number, rows in enumerate([[], audience(days=[1]), [], audience(days=[2])]):
        bucket(f"gaps/part-{number:012}.csv", csv_text(rows).encode() if rows else b"")
    migrate.of("s3://exports/gaps").run()
    assert db.partitions() == {"20260301": 2, "20260302": 2}


def test_an_object_that_is_rewritten_after_it_was_listed_is_refused(bucket, migrate, monkeypatch):
    text = csv_text(audience()).encode()
    bucket("changing/a.csv", text)
    at_step(
        monkeypatch,
        "Checking the source",
        lambda: bucket("changing/a.csv", text.replace(b",DE,", b",FR,")),
    )
    migrate.of("s3://exports/changing").refuses("a.csv was changed while it was being read")


def test_a_delta_table_in_a_bucket_is_read_by_its_log(bucket, migrate, db):
    folder = ROOT / "fixtures" / "exports" / "delta-table"
    for file in filter(Path.is_file, folder.rglob("*")):
        bucket(f"delta/{file.relative_to(folder)}", file.read_bytes())
    migrate.of("s3://exports/delta").run_and_verify()
    assert db.column("SELECT n FROM t") == [20]


def test_a_damaged_object_a_wrong_path_and_a_wrong_key_are_named(bucket, migrate, tmp_path):
    bucket("cut/a.parquet", parquet(tmp_path / "a", audience()).read_bytes()[:-50])
    migrate.of("s3://exports/cut").refuses("s3://exports/cut/a.parquet cannot be read")
    migrate.of("s3://exports/nothing").refuses("there is no file at s3://exports/nothing")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2-wrong")
        _, err = migrate.of("s3://exports/cut").start().communicate()
    assert "cannot list s3://exports/cut" in err
    assert "hunter2" not in err
