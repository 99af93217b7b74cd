"""Columns of every type, each with its extreme values as SQL, and constants to put beside them."""


def _integers(name, least, most):
    return name, [f"to{name}('{own}')" for own in dict.fromkeys([least, most, 0, 1, least and -1])]


def _decimals(digits, scale, bits):
    """ClickHouse stores whatever fits in the bits, also beyond the type's digits."""
    kind = f"Decimal({digits}, {scale})"
    ends = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 0, 1, -1)
    return kind, [f"reinterpret(toInt{bits}('{own}'), '{kind}')" for own in ends]


def _times(scale, zone=""):
    kind = f"DateTime64({scale}{zone})"
    most = min(2**63 - 1, 10413791999 * 10**scale)
    ends = (-2208988800 * 10**scale, most, 0, 1772323200 * 10**scale, -1, 2**63 - 1, -(2**63))
    quoted = kind.replace("'", "''")
    return kind, [f"reinterpret(toInt64('{own}'), '{quoted}')" for own in ends]


_TEXTS = [
    "''",
    "unhex('ff00fe80')",
    "repeat('9', 400)",
    "'-9223372036854775809'",
    "'1e999'",
    "'nan'",
    "'9999-99-99 99:99:99'",
    "'9999-12-31 23:59:59.999999999'",
    "'0000-00-00'",
    "'2026-03-01 02:00:00'",
    '\'{"a": 1e999, "b": [}\'',
    "repeat('[', 5000)",
    "'http://[::/%zz?a=%'",
    "'(*\\\\'",
    "'zzzzzzzz-zzzz-zzzz-zzzz-zzzzzzzzzzzz'",
]
_FLOATS = ["nan", "inf", "-inf", "0", "1.7e308", "-1.7e308", "5e-324", "-1.5"]

COLUMNS = dict(
    [
        *(
            _integers(f"Int{n}", -(2 ** (n - 1)), 2 ** (n - 1) - 1)
            for n in (8, 16, 32, 64, 128, 256)
        ),
        *(_integers(f"UInt{n}", 0, 2**n - 1) for n in (8, 16, 32, 64, 128, 256)),
        ("Bool", ["true", "false"]),
        ("Float32", [f"toFloat32({own!r})" for own in _FLOATS]),
        ("Float64", [f"toFloat64({own!r})" for own in _FLOATS]),
        _decimals(9, 2, 32),
        _decimals(12, 2, 64),
        _decimals(18, 9, 64),
        _decimals(38, 9, 128),
        _decimals(76, 38, 256),
        ("String", _TEXTS),
        ("LowCardinality(Nullable(String))", [*_TEXTS[:4], "NULL"]),
        ("Nullable(Int64)", ["NULL", "toInt64('-9223372036854775808')", "toInt64(0)"]),
        (
            "FixedString(3)",
            [f"toFixedString(unhex('{own}'), 3)" for own in ("00", "ff00fe", "393939")],
        ),
        ("Date", ["toDate(0)", "toDate(65535)", "toDate('2026-03-01')"]),
        ("Date32", ["toDate32('1900-01-01')", "toDate32('2299-12-31')", "toDate32('2026-03-01')"]),
        ("DateTime", ["toDateTime(0)", "toDateTime(4294967295)", "toDateTime(1772323200)"]),
        ("DateTime('Asia/Tokyo')", ["toDateTime(0)", "toDateTime(4294967295)"]),
        _times(0, ", 'UTC'"),
        _times(3),
        _times(9, ", 'UTC'"),
        ("UUID", ["toUUID('00000000-0000-0000-0000-000000000000')", f"toUUID('{'f' * 32}')"]),
        ("Enum8('a' = -128, '7' = 127)", ["'a'", "'7'"]),
        ("IPv4", ["toIPv4('0.0.0.0')", "toIPv4('255.255.255.255')"]),
        ("IPv6", ["toIPv6('::')", "toIPv6('ffff::ffff')"]),
        ("Array(String)", ["emptyArrayString()", "['', 'a']"]),
        ("Array(Int64)", ["emptyArrayInt64()", "[toInt64('-9223372036854775808')]"]),
        ("Map(String, String)", ["map('', '')", "map('a', 'b')"]),
        ("Tuple(a String, b Int64)", ["('', 0)"]),
    ]
)

CONSTANTS = [
    "2",
    "9",
    "-1",
    "255",
    "4294967295",
    "18446744073709551615",
    "0.5",
    "NULL",
    "'a'",
    "'7'",
    "'Int8'",
    "'Float32'",
    "'Bool'",
    "'America/New_York'",
    "'2026-03-01'",
    "toDate('2149-06-06')",
    "toDate32('2299-12-31')",
    "toDateTime(4294967295, 'UTC')",
    "toDecimal64('0.000000001', 9)",
]
