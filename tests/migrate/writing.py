"""Exports as users have them. A row is a dict."""

import csv
import io
import json
import struct
from base64 import b64encode
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

import formats
from worker import reply_to

NUMERIC = pa.decimal128(38, 9)


def day(number):
    """From 1, the days of March 2026."""
    return date(2026, 3, 1) + timedelta(number - 1)


def sketch_of(ids, precision=15):
    """HLL_COUNT.INIT of integers or of bytes."""
    if not ids:
        return None
    kind = "string" if isinstance(ids[0], bytes) else "int64"
    encode = formats.string if kind == "string" else struct.Struct("<q").pack
    request = b"1\n" + formats.varint(len(ids)) + b"".join(map(encode, ids)) + bytes([precision])
    reply = reply_to(request, "--function", f"zetasketch_init_{kind}")
    return reply[formats.read_varint(reply, 1)[1] :]


@cache
def sketch(count, first=0, precision=15, kind="int64"):
    """Of `count` integers, or of their text."""
    ids = range(first, first + count)
    return sketch_of([b"%d" % number for number in ids] if kind == "string" else ids, precision)


def text_of(count, **options):
    return b64encode(sketch(count, **options)).decode()


def audience(days=(1, 2, 3), campaigns=(1, 2)):
    """Two sketch columns, a count and a NUMERIC. Campaign c has 10c users, and campaign 2 has a
    LARGE state of sessions."""
    return [
        {
            "dte": day(number),
            "campaign_id": campaign,
            "country": "DE" if campaign % 2 else None,
            "users": sketch(10 * campaign, 1000 * campaign),
            "sessions": sketch(3000 if campaign == 2 else 25, number, kind="string"),
            "impressions": 100 * number + campaign,
            "spend": Decimal("6455.58"),
        }
        for number in days
        for campaign in campaigns
    ]


def parquet(path, rows, **types):
    """Columns have BigQuery's types for their values, unless `types` has theirs."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for name, values in columns.items():
        if any(isinstance(value, Decimal) for value in values):
            types.setdefault(name, NUMERIC)
        if all(value is None for value in values):
            types.setdefault(name, pa.string())
    arrays = {name: pa.array(values, types.get(name)) for name, values in columns.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(arrays), path, store_schema=False, row_group_size=5000)
    return path


def avro(path, rows, **types):
    fields = [{"name": name, "type": ["null", kind]} for name, kind in types.items()]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Root", "fields": fields}, rows, "deflate")


def as_text(value):
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def csv_text(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([None if v is None else as_text(v) for v in row.values()] for row in rows)
    return out.getvalue()


def json_text(rows):
    """A NULL has no key."""
    objects = ({name: v for name, v in row.items() if v is not None} for row in rows)
    return "".join(json.dumps(own, default=as_text) + "\n" for own in objects)
