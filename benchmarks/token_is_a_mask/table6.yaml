# Table 6: from CoNLL-2003 to 100 sentences of CrossNER's music. +T is with the cloze.
name: ner-adaptation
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
  train.hybrid.labels: {PER: person, LOC: location, ORG: organisation}
  data.ontology: ${here}/music-types.yaml
  data.sentences: 100
rows: # 0.2 is the threshold of the authors' notebook.
  AGG +T: &agg {train.hybrid: {method: agg, tagger: distilbert/distilbert-base-cased, source_epochs: 2}}
  AGG +T at 0.2: {<<: *agg, evaluate.options.threshold: 0.2}
  AGG: {<<: *agg, evaluate.options.threshold: 1}
  Fine-tuning +T: &tuned {train.hybrid: {method: fine_tuning, epochs: 8}}
  Fine-tuning +T at 0.2: {<<: *tuned, evaluate.options.threshold: 0.2}
  Fine-tuning: {<<: *tuned, evaluate.options.threshold: 1}
  StructShot +T: &structshot {train.hybrid.method: structshot}
  StructShot +T at 0.2: {<<: *structshot, evaluate.options.threshold: 0.2}
  StructShot: {<<: *structshot, evaluate.options.threshold: 1}
  In-domain: # All 480 target sentences and no source.
    data.sentences: null
    train.hybrid: {method: fine_tuning, tagger: distilbert/distilbert-base-cased, source: null, epochs: 2}
    train.hybrid.threshold: 1
    train.encoder.backbone: google/bert_uncased_L-2_H-128_A-2 # At that threshold no cloze is heeded.
