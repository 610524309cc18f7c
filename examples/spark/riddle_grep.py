"""Runs `riddle grep` over a data set on Spark. Give it to spark-submit; see docs/spark.md."""

import sys

from pyspark import SparkConf, SparkContext
from riddle_spark.errors import JobError
from riddle_spark.job import run_job
from riddle_spark.options import parse_options


def main() -> int:
    options = parse_options(sys.argv[1:])
    with SparkContext(conf=SparkConf().setIfMissing("spark.app.name", "riddle grep")) as spark:
        try:
            run_job(spark, options)
        except (JobError, OSError) as error:
            print(f"riddle_grep.py: {error}", file=sys.stderr)
            return 2
    # The status is 0 even without a match, because a scheduler treats any other as a failure.
    return 0


if __name__ == "__main__":
    sys.exit(main())
