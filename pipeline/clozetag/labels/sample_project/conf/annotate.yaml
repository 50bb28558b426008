# Settings of `clozetag annotate --config conf/annotate.yaml`. Any of them can follow the command as
# key=value. Paths start from the folder where you run it: this project's.

# Files, folders, globs or URLs: JSON Lines, CSV, TSV, Parquet or .txt. A run tags what is new or changed.
input: corpus

output: out/business

# A folder, a URL, or a registered model such as models:/business@champion.
model: models/business

# The fields of a document, if they are not called `text` and `id`.
# text_field: [title, body]
# id_field: url
# date_field: published

# Remove the documents that have left the input.
# prune: true
