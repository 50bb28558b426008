# P4E's table 2 and figure 4 on FewEvent: K examples of each test type train, and the other sentences test.
name: p4e-fewevent
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
report: {Id: identification.f1, F1: events.f1, one trigger: one_trigger.f1, one event: one_event.f1}
paths: {fewevent: null} # meta_test_dataset.json
every:
  data: {loader: "p4e.sets:fewevent", pool: "${fewevent}", ontology: "${here}/fewevent-types.yaml"}
  train.recipe: paper
  evaluate: {runtime: fp32, more: "p4e.stage:identification"}
columns:
  K=5: {data.k: 5}
  K=10: {data.k: 10}
rows:
  P4E: {}
  P4E, unseen sentences: {data.unseen: true}
  P4E, one mention: {evaluate.more: "p4e.one_event:scores"}
  P4E, no keywords: {train.events.condition: verbalizer}
  Prompt+QA: {train.events.localizer: qa}
  BERT-CRF: {baseline: "p4e.bert_crf:fit"}
  PA-CRF adapted: {baseline: "p4e.pa_crf:fit"}
