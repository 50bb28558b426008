# Chooses the small backbone's learning rate for each method. Both sides come from the training file.
name: p4e-maven-rates
report: {F1: events.f1}
paths: {maven: null}
every:
  data: {pool: "${maven}/train-10.jsonl", ontology: "${here}/maven-types.yaml", k: 5}
  train: {recipe: paper, encoder.backbone: google/bert_uncased_L-2_H-128_A-2}
  train.fit.tuned_layers: 2 # Both layers, but not the embeddings, whose update is half of the cost.
  evaluate.runtime: fp32
columns:
  "1e-3": {train.fit: {backbone_rate: 1e-3, head_rate: 1e-3}}
  "2e-3": {train.fit: {backbone_rate: 2e-3, head_rate: 2e-3}}
rows:
  P4E: {}
  BERT-CRF: {baseline: "p4e.bert_crf:fit"}
  PA-CRF adapted: {baseline: "p4e.pa_crf:fit", options.samples: 1}
