# Do spaCy's dependency trees help on all of Multi30k English-German? Needs the spacy extra and en_core_web_sm.
#   python -m sweeps.run benchmarks/real/dependency-graphs.yaml --data $SEMNMT_REFERENCE_DATA/multi30k
extends: ../../search_spaces/multi30k.yaml
name: dependency-graphs
train: {max_updates: 600, validations: 1}
model: {dropout: 0.05}
arms:
  baseline: {}
  dependency:
    graph: {source: dependency, width: 64}
confirm: {seeds: 0}
