# Where the paper's zero-shot figure comes from: the steps of the authors' notebook, added one by one.
name: ner-notebook
report: {F1: entities.f1}
paths: {conll: null} # The folder of train.txt and test.txt.
every:
  data: {loader: "token_is_a_mask.sets:columns", test: "${conll}/test.txt", ontology: "${here}/conll-types.yaml"}
  data.test_size: 400
  train.recipe: paper
  baseline: "token_is_a_mask.notebook:Notebook"
rows:
  as written: {}
  + tokens: {evaluate.options.steps: [tokens]}
  + capitals: {evaluate.options.steps: [tokens, capitals]}
  + separator: {evaluate.options.steps: [tokens, capitals, separator]}
  + words: {evaluate.options.steps: [tokens, capitals, separator, words]}
  + an: {evaluate.options.steps: [tokens, capitals, separator, words, an]}
