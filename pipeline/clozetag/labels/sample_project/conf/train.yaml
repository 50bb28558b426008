# Settings of `clozetag train --config conf/train.yaml`, and of `clozetag check`. Any of them can follow the
# command as key=value. Paths start from the folder where you run it: this project's.

ontology: ontology.yaml

# Five mentions of each type are a good start. `clozetag import` makes this file from other tools' labels.
# With no labels yet, delete this line: the ontology alone will do.
examples: examples.jsonl

# Raw text like what you will tag. It teaches the model what is none of your types.
corpus: corpus

output: models/business

# A labelled sample of running text, to set the thresholds on.
# dev: dev.jsonl

# The fields that hold the text, if they are not called `text`.
# text_field: [title, body]
