# P4E's table 7: sentences with no event join training and test, so many for each that has one.
# The paper draws 10 examples a type: add data.k=10.
name: p4e-maven-null
seeds: [0, 1, 2]
report: {Id: identification.f1, F1: events.f1}
paths: {maven: null}
every:
  data: {pool: "${maven}/train-10.jsonl", test: "${maven}/test-natural.jsonl", k: 5}
  data.empty_pool: ${maven}/unlabelled.jsonl
  data.ontology: ${here}/maven-types.yaml
  train: {recipe: paper, encoder.backbone: google/bert_uncased_L-2_H-128_A-2}
  train.fit: {tuned_layers: 2, backbone_rate: 1e-3, head_rate: 1e-3}
  evaluate: {runtime: fp32, more: "p4e.stage:identification"}
columns:
  20%: {data.empty: 0.2}
  50%: {data.empty: 0.5}
  100%: {data.empty: 1}
rows:
  P4E: {}
  classifier: {train.events: {identifier: cls, loss: cross_entropy}}
