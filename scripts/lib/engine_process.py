"""The child that engine.py starts: runs the queries that it is sent in chDB."""

import codecs
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

import chdb


def answer(connection: Any, sql: str, output_format: str) -> bytes | str:
    """The result, or the text of the error."""
    try:
        return bytes(connection.query(sql, output_format).bytes())
    except RuntimeError as error:
        text = str(error)
    # Older chDB puts what a failed query had written before the next query's result.
    connection.query("SELECT 1")
    return text.partition("Stack trace (when copying")[0]


def connect(target: str) -> Any:
    connection = chdb.connect(target)
    # The default database of older chDB is not Atomic, as a server's is.
    connection.query("CREATE DATABASE IF NOT EXISTS main ENGINE = Atomic")
    connection.query("USE main")
    connection.query("SET output_format_json_quote_64bit_integers = 0")
    return connection


def main(descriptor: int, target: str) -> None:
    # A message may quote a binary value, and Debian 12's Python would then drop all of its text.
    codecs.register_error("strict", codecs.replace_errors)
    os.set_inheritable(descriptor, False)
    channel = Connection(descriptor)

    def answer_apart(sql: str, output_format: str) -> bytes | str:
        with closing(connect(target)) as own:
            return answer(own, sql, output_format)

    with closing(connect(target)) as session, suppress(EOFError, KeyboardInterrupt):
        while True:
            queries, output_format = channel.recv()
            if len(queries) == 1:
                channel.send([answer(session, queries[0], output_format)])
                continue
            with ThreadPoolExecutor(len(queries)) as pool:
                channel.send(list(pool.map(answer_apart, queries, [output_format] * len(queries))))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
