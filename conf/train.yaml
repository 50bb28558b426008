# Settings of jobs/train_models.py. Any of them can follow the script as key=value; docs/settings.md
# lists all. Relative paths start from the job's folder: where `ray start` ran, or --working-dir.

# The starter model's types and examples. Put your own here.
ontology: pipeline/clozetag/model/starter_data/ontology.yaml
examples: pipeline/clozetag/model/starter_data/examples.jsonl

# With --working-dir, this must be an absolute path or a URL.
output: models/news
