# Zero-shot on all of CoNLL-2003's test set, through a saved model.
name: ner-headline
report: {P: entities.precision, R: entities.recall, F1: entities.f1, candidates: entities.candidate_recall}
paths: {conll: null} # The folder of train.txt and test.txt.
every:
  data: {loader: "token_is_a_mask.sets:columns", test: "${conll}/test.txt", ontology: "${here}/conll-types.yaml"}
  train.recipe: paper
  evaluate.runtime: int8
rows:
  T1: {train.entities.templates: [T1]}
  T14: {train.entities.templates: [T14]}
