# Settings of jobs/annotate_corpus.py. Any of them can follow the script as key=value; docs/settings.md
# lists all. Relative paths start from the folder where `ray start` ran. With --working-dir, the input
# and the output must be absolute paths or URLs.

input: samples/news.jsonl
output: out/news

# Left out, the model is the one that the output folder was last tagged with, else the starter.
# model: models:/news@champion

# Left out, these are as the output folder remembers them.
# text_field: [title, body]
# id_field: url
# date_field: published

# Remove the documents that have left the input.
# prune: true

# After a change of model or retag=true, tag at most this many old documents a night.
# retag_limit: 500000
