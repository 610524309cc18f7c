"""The driver's steps, from options to a complete result."""

import operator
import tempfile
from functools import partial
from pathlib import Path

from pyspark import SparkContext, SparkFiles

from .distribution import distribute, stage_search
from .errors import JobError, decode_task_errors
from .options import Options
from .result import create_result
from .splits import plan_tasks
from .storage import parse_location
from .tally import format_summary
from .task import count_entries, has_field, write_lines


def run_job(spark: SparkContext, options: Options) -> None:
    # Spark serves distributed files without copying them, so they must outlive the job.
    directory = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()))
    search = stage_search(options, directory)
    plan = plan_tasks(search.options, search.program)
    with create_result(parse_location(options.output)) as result, decode_task_errors():
        distribution = distribute(spark, search, directory)
        tasks = spark.parallelize(plan, len(plan))
        for field in options.fields:
            # This usually reads only the first task's splits.
            if tasks.filter(partial(has_field, distribution, field)).isEmpty():
                raise JobError(f'no record has the field "{field}"')
        if options.summary:
            rows = tasks.flatMap(partial(count_entries, distribution))
            sums = rows.reduceByKey(operator.add, min(len(plan), spark.defaultParallelism))
            # Unlike collect(), this applies spark.driver.maxResultSize to each partition.
            counts = dict(sums.toLocalIterator())
            part_names = [result.write_temporary_part("summary", format_summary(search, counts))]
        else:
            part_names = tasks.map(partial(write_lines, distribution, result)).collect()
        result.commit(part_names)
