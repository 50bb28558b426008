# P4E's tables 2, 6, 8, 9, 15 and 16 and figure 4 on MAVEN, with a small backbone. Its rates are those that
# maven-rates.yaml chose. benchmarks/RESULTS.md has the overrides for MAVEN's own files and the paper's backbone.
name: p4e-maven
seeds: [0, 1, 2]
report: {Id: identification.f1, P: events.precision, R: events.recall, F1: events.f1}
paths: {maven: null}
every:
  data: {pool: "${maven}/train-10.jsonl", test: "${maven}/test.jsonl", empty: 0}
  data.ontology: ${here}/maven-types.yaml
  train: {recipe: paper, encoder.backbone: google/bert_uncased_L-2_H-128_A-2}
  train.fit: {tuned_layers: 2, backbone_rate: 1e-3, head_rate: 1e-3}
  evaluate: {runtime: fp32, more: "p4e.stage:identification"}
columns:
  K=2: {data.k: 2}
  K=5: {data.k: 5}
  K=10: {data.k: 10}
rows:
  # Table 2 and figure 4
  P4E: {}
  BERT-CRF: {baseline: "p4e.bert_crf:fit"}
  PA-CRF adapted: {baseline: "p4e.pa_crf:fit", options.samples: 1}
  QA: {train.events.localizer: qa}
  # Table 6
  automatic: {train.events.verbalizers: automatic}
  # Table 8
  classifier: {train.events: {identifier: cls, loss: cross_entropy}}
  margin loss: {train.events.loss: margin}
  gold types: {evaluate: {gold_types: true, more: null}}
  # Table 9
  plain CRF: {train.events.localizer: crf}
  span classifier: {train.events.localizer: span}
  enumerate: {train.events.identifier: enumerate, evaluate.more: null}
  # Table 15
  verbalizer alone: {train.events.condition: verbalizer}
  description: {train.events.condition: description}
  # Table 16
  three by mean: {data.ontology: "${here}/maven-types-3.yaml", train.events.combine: mean}
  three by max: {data.ontology: "${here}/maven-types-3.yaml", train.events.combine: max}
  three by logsumexp: {data.ontology: "${here}/maven-types-3.yaml", train.events.combine: logsumexp}
  three by weights: {data.ontology: "${here}/maven-types-3.yaml", train.events.combine: weighted}
