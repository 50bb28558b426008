# Section 3.2, for which the paper has no table: 5 examples a type from CoNLL-2003, on the sample of table4.yaml.
name: ner-few-shot
seeds: [0, 1, 2, 3, 4]
report: {F1: entities.f1}
paths: {conll: null} # The folder of train.txt and test.txt.
every:
  data: {loader: "token_is_a_mask.sets:columns", test: "${conll}/test.txt", ontology: "${here}/conll-types.yaml"}
  data.test_size: 400
  data.pool: ${conll}/train.txt
  data.k: 5
  train: {recipe: paper, encoder.backbone: google-bert/bert-base-cased, fit.runtime: auto}
  baseline: "token_is_a_mask.in_memory:fit"
rows:
  fillers: {train: {entities.words: fillers, fit: {tuned_layers: 0, epochs: 0}}}
  fine-tuned: {train.fit.epochs: 5}
