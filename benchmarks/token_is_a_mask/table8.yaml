# Table 8: from CoNLL-2003 to three groups of types that it does not have. +T is with the cloze.
name: ner-new-types
seeds: [0, 1, 2, 3, 4]
report: {F1: entities.f1}
paths:
  music: null # CrossNER's ner_data/music.
  source: null # The folder that source.py wrote.
every:
  data: {loader: "token_is_a_mask.sets:columns", pool: ["${music}/train.txt", "${music}/dev.txt"]}
  data.test: ${music}/test.txt
  data.test_size: 150
  baseline: "token_is_a_mask.in_memory:fit"
  train:
    recipe: paper
    encoder.backbone: google-bert/bert-base-cased
    fit: {tuned_layers: 0, epochs: 0, runtime: auto} # The cloze stays zero-shot, as in the authors' notebook.
    hybrid: {source: "${source}/source.jsonl", tagger: "${source}/tagger", source_epochs: 0}
columns:
  1-shot A: {data.k: 1, data.ontology: "${here}/music-group-a.yaml"}
  1-shot B: {data.k: 1, data.ontology: "${here}/music-group-b.yaml"}
  1-shot C: {data.k: 1, data.ontology: "${here}/music-group-c.yaml"}
  5-shot A: {data.k: 5, data.ontology: "${here}/music-group-a.yaml"}
  5-shot B: {data.k: 5, data.ontology: "${here}/music-group-b.yaml"}
  5-shot C: {data.k: 5, data.ontology: "${here}/music-group-c.yaml"}
rows:
  Fine-tuning: {train.hybrid.method: fine_tuning, evaluate.options.threshold: 1}
  Fine-tuning +T: {train.hybrid.method: fine_tuning}
  StructShot: {train.hybrid.method: structshot, evaluate.options.threshold: 1}
  StructShot +T: {train.hybrid.method: structshot}
