"""The peers' side of records.py: `python record_peers.py PEER JOB LIST DATA [FIELD]`.

Each job writes its result to standard output. It runs in the environment that has the peers, and
imports only the one that it needs, since start-up is timed too.
"""

import csv
import os
import sys

JOIN_TYPES = {"semi": "semi", "anti": "anti", "label": "inner"}


def run_polars(job: str, list_path: str, data_path: str, field: str = "") -> None:
    import polars as pl

    output = sys.stdout.buffer
    keys = pl.scan_csv(list_path, has_header=list_path.endswith(".csv"), infer_schema=False)
    key = keys.collect_schema().names()[0]
    if job == "replace":
        pairs = keys.collect()
        lines = pl.scan_lines(data_path)
        replaced = pl.first().str.replace_many(pairs["old"], pairs["new"], leftmost=True)
        lines.select(replaced).sink_csv(output, include_header=False, quote_style="never")
    elif job == "json":
        email = pl.col("user").struct.field("email")
        pl.scan_ndjson(data_path).join(keys, left_on=email, right_on=key, how="semi").sink_ndjson(
            output
        )
    else:
        table = pl.scan_csv(data_path, infer_schema=False)
        table.join(keys, left_on=field, right_on=key, how=JOIN_TYPES[job]).sink_csv(output)


def run_duckdb(job: str, list_path: str, data_path: str, field: str = "") -> None:
    import duckdb

    connection = duckdb.connect(config={"threads": os.environ["POLARS_MAX_THREADS"]})
    connection.execute("SET enable_progress_bar = false")
    keys = f"read_csv($list, header={job == 'label'}, all_varchar=true, names=['key'])"
    if job == "json":
        data, column, output_format = "read_ndjson($data)", "data.user.email", "json"
    else:
        data, column, output_format = "read_csv($data, all_varchar=true)", f"data.{field}", "csv"
    selected = "data.*, segment" if job == "label" else "data.*"
    connection.execute(
        f"COPY (SELECT {selected} FROM {data} data {JOIN_TYPES.get(job, 'semi')} JOIN {keys} keys"
        f" ON {column} = keys.key) TO '/dev/stdout' (FORMAT {output_format}, USE_TMP_FILE false)",
        {"list": list_path, "data": data_path},
    )


def run_pyahocorasick(_job: str, list_path: str, data_path: str) -> None:
    import ahocorasick

    automaton = ahocorasick.Automaton()
    with open(list_path, newline="") as pairs:
        for row in csv.DictReader(pairs):
            automaton.add_word(row["old"], (len(row["old"]), row["new"]))
    automaton.make_automaton()
    with open(data_path) as data:
        while text := "".join(data.readlines(1 << 20)):
            parts, position = [], 0
            for last_index, (length, replacement) in automaton.iter_long(text):
                parts += [text[position : last_index + 1 - length], replacement]
                position = last_index + 1
            sys.stdout.write("".join(parts) + text[position:])


if __name__ == "__main__":
    peers = {"Polars": run_polars, "DuckDB": run_duckdb, "pyahocorasick": run_pyahocorasick}
    peers[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
