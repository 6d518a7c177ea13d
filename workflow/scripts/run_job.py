"""Every rule's command: run the job on the warm server if there is one, and otherwise here."""

import sys

from lawsmith.research.pipeline.warm_start import submit

status = submit(sys.argv[1:])
if status is None:
    from lawsmith.research.pipeline.jobs import run_job

    status = run_job(sys.argv[1:])
sys.exit(status)
