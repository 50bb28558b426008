# Table 4: the templates, zero-shot on a sample of CoNLL-2003's test set.
name: ner-templates
report: {F1: entities.f1}
paths: {conll: null} # The folder of train.txt and test.txt.
every:
  data: {loader: "token_is_a_mask.sets:columns", test: "${conll}/test.txt", ontology: "${here}/conll-types.yaml"}
  train.recipe: paper
  data.test_size: 400
  baseline: "token_is_a_mask.in_memory:fit"
rows:
  T1: {train.entities.templates: [T1]}
  T2: {train.entities.templates: [T2]}
  T3: {train.entities.templates: [T3]}
  T4: {train.entities.templates: [T4]}
  T5: {train.entities.templates: [T5]}
  T6: {train.entities.templates: [T6]}
  T7: {train.entities.templates: [T7]}
  T8: {train.entities.templates: [T8]}
  T9: {train.entities.templates: [T9]}
  T10: {train.entities.templates: [T10]}
  T11: {train.entities.templates: [T11]}
  T12: {train.entities.templates: [T12]}
  T13: {train.entities.templates: [T13]}
  T14: {train.entities.templates: [T14]}
  T15: {train.entities.templates: [T15]}
