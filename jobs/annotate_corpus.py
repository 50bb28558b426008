#!/usr/bin/env python
"""Tag a corpus as a Ray job. Settings come from conf/annotate.yaml, then from key=value arguments.

ray job submit jobs/annotate_corpus.py input=s3://news/raw output=s3://news/tags
"""

import sys

from clozetag.annotate.settings import AnnotateSettings
from clozetag.cli.annotate import annotate_and_report
from clozetag.cli.arguments import job_settings
from clozetag.cli.exits import run_command


def main() -> int:
    return annotate_and_report(job_settings(AnnotateSettings, "annotate.yaml", sys.argv[1:]))


if __name__ == "__main__":
    run_command(main)
