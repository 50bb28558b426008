# Table 2: the language models, and this project's other choices, on the sample of table4.yaml.
name: ner-models
report: {F1: entities.f1}
paths: {conll: null} # The folder of train.txt and test.txt.
every:
  data: {loader: "token_is_a_mask.sets:columns", test: "${conll}/test.txt", ontology: "${here}/conll-types.yaml"}
  train.recipe: paper
  data.test_size: 400
  baseline: "token_is_a_mask.in_memory:fit"
rows:
  RoBERTa-large: {train.encoder.backbone: FacebookAI/roberta-large}
  GPT-2: {train.encoder.backbone: openai-community/gpt2}
  ModernBERT-base: {train.encoder.backbone: answerdotai/ModernBERT-base}
  RoBERTa-base: {train.encoder.backbone: FacebookAI/roberta-base}
  BERT-base: {train.encoder.backbone: &small google-bert/bert-base-cased}
  BERT-base sum: {train.encoder.backbone: *small, train.entities.combine: sum}
  BERT-base similar: {train.encoder.backbone: *small, train.entities.words: similar}
  BERT-base packed: {train.encoder: {backbone: *small, packed: true}}
  BERT-base whole names: {train.encoder.backbone: *small, train.entities.plain_runs: false}
